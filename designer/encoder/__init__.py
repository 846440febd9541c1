"""The studio's one encoder: which it is, and fetching the built-in one."""
