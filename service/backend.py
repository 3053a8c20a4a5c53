"""What the views need from outside, handed to the app once."""

from collections.abc import Callable
from dataclasses import dataclass

from flask import current_app

from workers.store import Store
from workers.store.queue import Lane


@dataclass(frozen=True)
class Backend:
    store: Store
    admin_token: str
    wake: Callable[[Lane], None]
    run_file_task: Callable[..., bytes]  # as FilePool.run


def backend() -> Backend:
    found: Backend = current_app.extensions["bayesd"]
    return found
