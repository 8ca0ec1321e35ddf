"""Steps that put samples on one footing."""
