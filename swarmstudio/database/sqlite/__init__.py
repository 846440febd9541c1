"""Django's SQLite backend, with the transactions of one process taking turns."""
