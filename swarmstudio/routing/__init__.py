"""Which route a message should take, by the examples of each. It is behind the engine's `match` port."""
