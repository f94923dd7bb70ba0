"""Held-out predictions, and the scores, intervals and verdict that come from them."""
