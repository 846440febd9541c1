"""How a turn acts on a model with or without native tools, and how its reply is read."""
