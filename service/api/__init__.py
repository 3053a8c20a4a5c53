"""One blueprint per resource. A view checks, calls the store and returns."""
