"""Using a stored model on new samples."""
