"""Celery carries wake-ups and nothing else. A message names no job, so losing or repeating one does no harm."""

import ssl
from urllib.parse import parse_qs, urlsplit

from celery import Celery


def create_celery(redis_url: str) -> Celery:
    app = Celery("bayesd", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=_broker_url(redis_url),
        broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if redis_url.startswith("rediss:") else False,
        broker_transport_options={"max_retries": 0, "ack_emulation": False},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        task_ignore_result=True,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_hijack_root_logger=False,
    )
    return app


def _broker_url(redis_url: str) -> str:
    """kombu spells a unix socket in its own way."""
    parts = urlsplit(redis_url)
    if parts.scheme != "unix":
        return redis_url
    database = parse_qs(parts.query).get("db", ["0"])[0]
    return f"redis+socket://{parts.netloc}{parts.path}?virtual_host={database}"
