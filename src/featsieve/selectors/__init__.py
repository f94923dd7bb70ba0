"""Estimators: each validates its input, assembles engine parts and exposes the results."""
