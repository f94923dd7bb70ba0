"""Solvers move a flat vector of parameters downhill. They know nothing of networks."""
