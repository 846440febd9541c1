"""Any team as a model: `/v1/models` and `/v1/chat/completions`."""
