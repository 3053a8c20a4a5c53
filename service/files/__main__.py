"""A process that does file tasks until its input closes. Each message is a line of JSON and then a body."""

import logging
import os
import signal
import sys
from typing import NoReturn

import orjson

from engine import limits
from engine.errors import TooLarge
from service.files.tasks import TASKS
from service.problems import Problem
from workers.store import Store


def _out_of_time(*_: object) -> NoReturn:
    raise TooLarge(
        f"Handling the file took more than the limit of {limits.FILE_SECONDS} s.", "Send a smaller one."
    )


def main() -> None:
    logging.basicConfig(format="file process: %(levelname)s %(message)s")
    store = Store.at(os.environ["BAYESD_REDIS_URL"])
    signal.signal(signal.SIGALRM, _out_of_time)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    for line in requests:
        request = orjson.loads(line)
        problem, body = None, requests.read(request["bytes"])
        if len(body) < request["bytes"]:  # the API died part-way, and half a table must not be stored
            return
        try:
            signal.alarm(limits.FILE_SECONDS)
            body = TASKS[request["task"]](store, request["owner"], body, **request["options"])
        except Exception as error:
            problem, body = Problem.of(error).args, b""
        signal.alarm(0)
        replies.write(orjson.dumps({"problem": problem, "bytes": len(body)}) + b"\n" + body)
        replies.flush()


if __name__ == "__main__":
    main()
