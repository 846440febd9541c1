"""One store for large texts and files. Each is kept once, under its hash, for as long as a row refers to it."""
