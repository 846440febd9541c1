"""Writing runs: the lease, appends, and the summary that goes with them."""
