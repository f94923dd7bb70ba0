"""The two searches of `Sieve`, and how held-out rows choose between them."""
