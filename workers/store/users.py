"""Who holds which token. Only a digest of each token is stored."""

import hashlib
import secrets
from datetime import UTC, datetime
from typing import NamedTuple

import orjson

from engine.errors import quoted
from workers.store.connection import PREFIX, Connection
from workers.store.errors import Conflict
from workers.store.records import timestamp


class User(NamedTuple):
    id: str  # what keys are made of, so that a name never is
    name: str


ADMINISTRATOR = User("admin", "admin")


def new_token() -> str:
    return f"bayesd_{secrets.token_urlsafe(32)}"


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Users:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def create(self, name: str) -> str:
        """Returns the new user's token, which cannot be read again."""
        token = new_token()
        user = {"id": f"user_{secrets.token_hex(10)}", "created_at": timestamp(datetime.now(UTC))}
        if name == ADMINISTRATOR.name or not self._connection.run(
            "create_user", name, token_digest(token), orjson.dumps(user)
        ):
            raise Conflict(f"There already is a user {quoted(name)}. Choose another name.", "name_taken")
        return token

    def holding(self, token: str) -> User | None:
        with self._connection.client() as client:
            name = client.hget(f"{PREFIX}tokens", token_digest(token))
            user = name and client.hget(f"{PREFIX}users", name)
        return User(orjson.loads(user)["id"], name.decode()) if user else None
