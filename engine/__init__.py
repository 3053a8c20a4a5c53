"""Mathematics and file formats. Knows nothing of Flask, Celery or Redis."""
