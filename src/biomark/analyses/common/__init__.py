"""What the analyses share: their folds, their summary and the export of a model."""
