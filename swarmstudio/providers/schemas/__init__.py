"""JSON Schemas in the dialects that servers take. Calls and replies are still checked against the whole."""
