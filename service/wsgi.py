"""The app as gunicorn loads it, configured by the variables that the launcher sets."""

import os

from flask import Flask

from service.app import create_app
from service.backend import Backend
from service.files.pool import FilePool
from workers import logs
from workers.store import Store


def from_environment() -> Flask:
    redis_url, admin_token = os.environ["BAYESD_REDIS_URL"], os.environ["BAYESD_ADMIN_TOKEN"]
    logs.configure("api")
    origins = os.environ.get("BAYESD_CORS_ORIGINS", "").replace(",", " ").split()
    return create_app(Backend(Store.at(redis_url), admin_token, FilePool().run, origins))
