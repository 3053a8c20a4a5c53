"""Learning from rows with gaps, which are taken to be missing at random."""
