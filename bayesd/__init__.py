"""A shared HTTP service for discrete Bayesian networks."""
