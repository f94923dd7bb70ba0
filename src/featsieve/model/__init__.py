"""A panel with its preprocessing and its predictor, and how it is saved."""
