"""Probabilities from a network. Each method is a module with an `infer(network, query, control)`."""
