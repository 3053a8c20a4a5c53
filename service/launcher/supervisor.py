"""Keeps programs running under guards, and stops them in order."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from engine.errors import BayesdError

POLL_SECONDS = 0.05
RESTART_SECONDS = 1.0
PASSED_ON = ("BAYESD_LOG_LEVEL", "BAYESD_CORS_ORIGINS")


class LaunchError(BayesdError):
    pass


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[int] = ()  # descriptors that it inherits
    grace_seconds: float = 5
    stops_last: bool = False


class Supervisor:
    """Every program holds the pipe that keeps the `stops_last` ones alive, so those outlive all the others."""

    def __init__(self) -> None:
        self._lifeline, self._lifeline_end = os.pipe()
        self._last_lifeline, self._last_lifeline_end = os.pipe()
        self._guards: list[tuple[Program, subprocess.Popen[bytes]]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lifeline_end)
        os.close(self._last_lifeline_end)
        for _program, guard in reversed(self._guards):
            guard.wait()
            _end_group(guard)

    def start(self, program: Program) -> None:
        self._guards.append((program, self._spawn(program)))

    def wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            for program, guard in self._guards:
                if guard.poll() is not None:
                    raise LaunchError(f"The {program.name} stopped while starting. Its messages are above.")
            time.sleep(POLL_SECONDS)

    def keep_running(self) -> None:
        while True:
            time.sleep(RESTART_SECONDS)
            for index, (program, guard) in enumerate(self._guards):
                if guard.poll() is not None:
                    print(f"The {program.name} stopped. Starting it again.", file=sys.stderr, flush=True)
                    _end_group(guard)
                    self._guards[index] = program, self._spawn(program)

    def _spawn(self, program: Program) -> "subprocess.Popen[bytes]":
        pipes = [self._last_lifeline] if program.stops_last else [self._lifeline, self._last_lifeline_end]
        guard = [sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py"))]
        # Celery and gunicorn would let another application's variables override our settings.
        foreign = ("BAYESD_", "CELERY_", "GUNICORN_")
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name in PASSED_ON or not name.startswith(foreign)
        }
        return subprocess.Popen(
            [*guard, str(pipes[0]), str(program.grace_seconds), *program.command],
            env={"OPENBLAS_NUM_THREADS": "1"} | inherited | dict(program.environment),
            stdin=subprocess.DEVNULL,
            cwd="/",  # or a gunicorn.conf.py or a folder named "engine" where the user stands would be loaded
            pass_fds=[*pipes, *program.files],
            start_new_session=True,
        )


def _end_group(guard: "subprocess.Popen[bytes]") -> None:
    """For when the guard itself was killed."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(guard.pid, signal.SIGKILL)
