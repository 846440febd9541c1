"""One folder for each wire format. Its `request.py` writes a `Chat` and reads a stored one, and loads no client."""
