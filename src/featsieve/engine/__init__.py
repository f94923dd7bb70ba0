"""The numerical parts of every method, written once on the array API."""
