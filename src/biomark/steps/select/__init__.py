"""Steps that choose probes."""
