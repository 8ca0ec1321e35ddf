"""The analyses. Each lists its stages in `stages.py`, and keeps its prose in templates."""
