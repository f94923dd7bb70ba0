"""Kinds of target: how each is checked and encoded, and which loss it takes."""
