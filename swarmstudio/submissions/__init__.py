"""What every form gets: it acts once, and what was typed outlasts the login."""
