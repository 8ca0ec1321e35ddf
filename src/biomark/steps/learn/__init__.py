"""Steps that turn probes into scores."""
