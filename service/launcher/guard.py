"""Runs one program, and ends it with everything it started once a pipe closes: `guard.py FD GRACE COMMAND…`.

The launcher holds the pipe's other end, so this works even when the launcher is killed outright.
The guard leads a process group of its own, and imports only the standard library so that it starts at once.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading


def main(lifeline: str, grace: str, *command: str) -> None:
    os.set_inheritable(int(lifeline), False)
    program = subprocess.Popen(command, close_fds=False)

    def stop(*_: object) -> None:
        program.terminate()
        threading.Timer(float(grace), program.kill).start()

    def stop_when_cut() -> None:
        os.read(int(lifeline), 1)
        stop()

    signal.signal(signal.SIGTERM, stop)
    threading.Thread(target=stop_when_cut, daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        program.wait()
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
