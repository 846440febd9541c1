"""A published team's chat for guests: its page, its bubble, its budgets and the thumbs that it takes."""
