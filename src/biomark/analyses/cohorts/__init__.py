"""A signature of several cohorts, each left out in turn."""
