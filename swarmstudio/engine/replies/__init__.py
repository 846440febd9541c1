"""Reading what a model plainly meant. Nothing here guesses: what could be read in two ways is not read."""
