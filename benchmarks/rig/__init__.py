"""What the run benchmarks share: a model that costs nothing, and a real studio that uses it."""
