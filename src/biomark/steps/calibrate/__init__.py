"""Steps that turn held-out scores into decisions."""
