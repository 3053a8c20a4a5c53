"""Real bayesd processes on loopback, and a client for them."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid

import httpx
import psutil

from service.launcher import local_redis

ADMIN_TOKEN = "test-administrator"
START_SECONDS = 240


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return outcome


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Api(httpx.Client):
    def __init__(self, url, token=ADMIN_TOKEN, **options):
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=url, headers=headers, timeout=90, trust_env=False, **options)

    def upload(self, collection, content, **options):
        body = {"json": content} if isinstance(content, dict) else {"content": content}
        response = self.post(f"/v1/{collection}", params=options, **body)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def submit(self, kind, **request):
        response = self.post(f"/v1/jobs/{kind}", json=request)
        assert response.status_code in (200, 202), response.text
        return response.json()["id"]

    def job(self, job_id, wait=0):
        return self.get(f"/v1/jobs/{job_id}", params={"wait": wait}).raise_for_status().json()

    def result(self, kind, **request):
        job = self.job(self.submit(kind, **request), wait=60)
        assert job["status"] == "succeeded", job
        return job["result"]


class Launched:
    """A command in a session of its own. Everything that it starts carries a mark in its environment."""

    def __init__(self, command, folder, environment=None):
        self.mark = uuid.uuid4().hex
        self._log = folder / f"{self.mark}.log"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("BAYESD_")}
        # Redis overwrites its own environment, so processes are also remembered as they are seen.
        self._seen = set()
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=inherited | {"TEST_MARK": self.mark} | (environment or {}),
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @property
    def output(self):
        return self._log.read_text()

    def await_output(self, pattern):
        def found():
            ended, match = self.process.poll() is not None, re.search(pattern, self.output)
            assert match or not ended, self.output
            return match

        return eventually(found, START_SECONDS)

    def await_url(self):
        url = self.await_output(r"ready at (http://\S+)")[1]
        self.family()
        return url

    def family(self):
        """The live processes that descend from the command, orphans included."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("TEST_MARK") == self.mark:
                    self._seen.update([process, *process.children()])
        living = []
        for process in self._seen:
            with contextlib.suppress(psutil.Error):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    living.append(process)
        return living

    def lane_processes(self, lane):
        """The lane's Celery process, and its pool."""
        found = [
            p
            for p in self.family()
            if lane in p.cmdline() and p.cmdline()[1:4] == ["-P", "-m", "workers.lane"]
        ]
        (parent,) = [process for process in found if process.parent() not in found]
        return parent, [process for process in found if process != parent]

    def interrupt(self):
        """As Ctrl-C does."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.interrupt()
        for process in self.family():
            with contextlib.suppress(psutil.Error):
                process.kill()


def bayesd(folder, *arguments, token=ADMIN_TOKEN, **environment):
    command = [sys.executable, "-m", "bayesd", *map(str, arguments)]
    return Launched(command, folder, {"BAYESD_ADMIN_TOKEN": token, **environment})


def serve(folder, *arguments, **options):
    return bayesd(folder, "serve", "--port", 0, "--data-dir", folder / "data", *arguments, **options)


@contextlib.contextmanager
def outside_redis(folder, *options, port=None):
    """The URL of a Redis with a password, such as a team would bring."""
    port = port or free_port()
    settings = f"--port {port} --bind 127.0.0.1 --requirepass s3cret --appendonly yes".split()
    with Launched([local_redis.server_binary(), *settings, *options], folder) as server:
        server.await_output("Ready to accept")
        yield f"redis://:s3cret@127.0.0.1:{port}/2"
