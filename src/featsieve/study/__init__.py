"""Whole jobs, from a data set to the results that a user keeps."""
