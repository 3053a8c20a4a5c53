"""Who is asking. Everything under /v1 needs a token, so a new route cannot be left open by mistake."""

import hmac

from flask import g, request

from service.backend import backend
from service.problems import Problem
from workers.store.users import ADMINISTRATOR, User


def authenticate() -> None:
    if not request.path.startswith("/v1"):
        return
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    token = token.strip()
    if scheme.lower() != "bearer" or not token:
        raise Problem(401, "unauthorized", 'Send a token in the header "Authorization: Bearer TOKEN".')
    if hmac.compare_digest(token.encode(), backend().admin_token.encode()):
        g.user = ADMINISTRATOR
        return
    g.user = backend().store.users.holding(token)
    if g.user is None:
        raise Problem(401, "unauthorized", "The token is not valid here. Ask the administrator for one.")


def caller() -> User:
    user: User = g.user
    return user


def require_administrator() -> None:
    if caller() != ADMINISTRATOR:
        raise Problem(403, "forbidden", "Only the administrator may do this.")
