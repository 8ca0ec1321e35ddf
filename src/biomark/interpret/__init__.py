"""What the probes mean: their effects, their stability, and what else could explain them."""
