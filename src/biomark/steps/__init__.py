"""The steps that procedures are made of, and the models that they make."""
