"""Training examples: selection, held-out filtering and the dataset directory."""
