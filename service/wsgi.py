"""The app as gunicorn loads it, configured by the variables that the launcher sets."""

import functools
import os

from flask import Flask

from service.app import create_app
from service.backend import Backend
from service.files.pool import FilePool
from workers import logs
from workers.store import Store
from workers.wake_ups import create_celery, wake


def from_environment() -> Flask:
    redis_url, admin_token = os.environ["BAYESD_REDIS_URL"], os.environ["BAYESD_ADMIN_TOKEN"]
    logs.configure("api")
    origins = os.environ.get("BAYESD_CORS_ORIGINS", "").replace(",", " ").split()
    waker = functools.partial(wake, create_celery(redis_url))
    return create_app(Backend(Store.at(redis_url), admin_token, waker, FilePool().run, origins))
