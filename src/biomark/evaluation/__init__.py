"""Judging procedures on samples that they have not seen."""
