"""The HTTP side, and the launcher of local processes."""
