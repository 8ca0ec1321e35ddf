"""A first look at a source, and the config that it suggests."""
