"""The API's end of the file processes. Under gevent, waiting on their pipes lets other requests run."""

import os
import queue
import shutil
import subprocess
import sys
from typing import IO, Any

import orjson

from service.problems import Problem

PROCESSES = 2
RETIRE_AFTER_BYTES = 32 * 2**20  # a process that has read a large file keeps the memory


class FilePool:
    def __init__(self) -> None:
        self._idle: queue.LifoQueue[subprocess.Popen[bytes] | None] = queue.LifoQueue()
        for _ in range(PROCESSES - 1):
            self._idle.put(None)  # started when first needed
        self._idle.put(_start())

    def run(self, task: str, owner: str, body: IO[bytes], **options: Any) -> bytes:
        size = body.seek(0, os.SEEK_END)
        body.seek(0)
        process, reusable = self._idle.get(), False
        try:
            if process is None or process.poll() is not None:
                process = _start()
            request = {"task": task, "owner": owner, "options": options, "bytes": size}
            problem, reply = _exchange(process, request, body)
            reusable = max(size, len(reply)) < RETIRE_AFTER_BYTES
        finally:
            if process and not reusable:
                process.kill()
                process.wait()
                process = _start()
            self._idle.put(process)
        if problem:
            raise Problem(*problem)
        return reply


def _start() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", "-m", "service.files"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _exchange(
    process: "subprocess.Popen[bytes]", request: dict[str, Any], body: IO[bytes]
) -> tuple[Any, bytes]:
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(orjson.dumps(request) + b"\n")
        shutil.copyfileobj(body, process.stdin)
        process.stdin.flush()
        header = orjson.loads(process.stdout.readline())
        reply = process.stdout.read(header["bytes"])
        if len(reply) == header["bytes"]:
            return header["problem"], reply
    except (BrokenPipeError, orjson.JSONDecodeError):
        pass
    raise Problem(503, "out_of_memory", "The process handling the file died, most likely for want of memory.")
