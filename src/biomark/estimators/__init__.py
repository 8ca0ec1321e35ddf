"""The steps and procedures as scikit-learn estimators."""
