"""Celery carries wake-ups and nothing else. A message names no job, so losing or repeating one does no harm."""

import base64
import logging
import ssl
import uuid
from urllib.parse import parse_qs, urlsplit

import orjson
from celery import Celery

from workers.store.queue import Lane

TASK = "bayesd.wake"

logger = logging.getLogger(__name__)


def create_celery(redis_url: str) -> Celery:
    app = Celery("bayesd", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=_broker_url(redis_url),
        broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if redis_url.startswith("rediss:") else False,
        # Publishing fails at once when Redis is away; consuming waits for it for ever.
        broker_transport_options={"max_retries": 0, "ack_emulation": False},
        task_publish_retry=False,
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


def wake(app: Celery, lane: Lane) -> None:
    try:
        app.send_task(TASK, queue=lane.wake_ups)
    except Exception as error:  # whatever the cause, the reaper sends another within a second
        logger.warning("A wake-up for the %s lane was not sent: %s", lane, error)


def wake_up(lane: Lane) -> bytes:
    """The message itself, in version 2 of Celery's protocol, for the reaper to put in the queue."""
    identity, body = str(uuid.uuid4()), base64.b64encode(b"[[], {}, {}]").decode()
    delivery = {"exchange": "", "routing_key": lane.wake_ups}
    return orjson.dumps(
        {
            "body": body,
            "content-type": "application/json",
            "content-encoding": "utf-8",
            "headers": {"task": TASK, "id": identity},
            "properties": {"body_encoding": "base64", "delivery_tag": identity, "delivery_info": delivery},
        }
    )


def _broker_url(redis_url: str) -> str:
    """kombu spells a unix socket in its own way."""
    parts = urlsplit(redis_url)
    if parts.scheme != "unix":
        return redis_url
    database = parse_qs(parts.query).get("db", ["0"])[0]
    return f"redis+socket://{parts.netloc}{parts.path}?virtual_host={database}"
