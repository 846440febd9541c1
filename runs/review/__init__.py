"""The history of runs, and their review by admins."""
