"""Reading other frameworks' Python from its syntax tree. It is never imported or run."""
