"""HTTP clients and streams, which the wire formats share."""
