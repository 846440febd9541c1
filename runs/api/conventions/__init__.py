"""What every route shares: who is calling, how often, and the shape of bodies, lists and errors."""
