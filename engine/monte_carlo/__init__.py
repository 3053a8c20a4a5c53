"""What every sampler shares: random streams, standard errors and the rule for stopping."""
