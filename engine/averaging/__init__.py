"""Questions to many models at once, or about many cases: averages over a posterior, effects and predictions."""
