"""The signature analysis."""
