"""bayesd beside its peers, in one run on one machine. docs/performance.md says how to read the tables."""
