"""From observations and a model to the weight of a family: a variable with a set of parents."""
