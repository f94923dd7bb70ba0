"""The sieve: train a network, drop the inputs it needs least, and train on."""
