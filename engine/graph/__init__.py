"""Questions that the edges alone answer."""
