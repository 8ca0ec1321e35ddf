"""What is predicted. An outcome knows how to stratify, permute, contrast and measure."""
