"""Uploads and exports, done in other processes: a large file would hold up every request on gevent's loop."""
