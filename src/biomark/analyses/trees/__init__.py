"""Run renormalisation, filters and predictive clustering trees (Slavkov et al. 2006)."""
