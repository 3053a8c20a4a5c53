"""Starting, stopping and restarting."""

import shutil
import socket
import stat
import subprocess
import sys

import pytest
import redis

from tests.support import EXAMPLES
from tests.support.processes import Api, bayesd, eventually, outside_redis, serve

LAWN = (EXAMPLES / "lawn.json").read_bytes()
CHAIN = (EXAMPLES / "chain.csv").read_bytes()


def store_things(api):
    """What a later start must find, by path."""
    dataset = api.upload("datasets", CHAIN, count_column="count")
    job = api.job(api.submit("learn", dataset=dataset), wait=60)
    paths = [
        f"/v1/datasets/{dataset}",
        f"/v1/jobs/{job['id']}",
        f"/v1/networks/{job['result']['network']}?format=json",
    ]
    return {path: api.get(path).raise_for_status().json() for path in paths}


@pytest.mark.parametrize("stop", ["ctrl-c", "kill -9"])
def test_stopping_leaves_no_process_and_a_restart_finds_everything(tmp_path, stop):
    with serve(tmp_path) as first:
        url = first.await_url()
        token = Api(url).post("/v1/users", json={"name": "ann"}).json()["token"]
        api = Api(url, token)
        stored = store_things(api)
        lawn = api.upload("networks", LAWN)
        unfinished = api.submit("query", network=lawn, method="gibbs", tolerance=1e-7, time_limit=2)
        eventually(lambda: api.job(unfinished)["status"] == "running")
        assert len(first.family()) > 10
        if stop == "ctrl-c":
            assert first.interrupt() == 0
            assert first.family() == []
        else:
            first.process.kill()
            first.process.wait()
        with serve(tmp_path) as second:
            api = Api(second.await_url(), token)
            eventually(lambda: not first.family())
            assert {path: api.get(path).json() for path in stored} == stored
            job = api.job(unfinished, wait=60)
            assert (job["status"], job["attempts"]) == ("succeeded", 1)
            assert "Compiling" not in second.output
    assert "Traceback" not in first.output + second.output


def test_a_second_serve_on_the_same_folder_is_refused(tmp_path):
    with serve(tmp_path, token="") as first:
        url = first.await_url()
        with serve(tmp_path) as second:
            assert second.process.wait(30) == 1
            assert "Another `bayesd serve` is using" in second.output

        token_file = tmp_path / "data/admin-token"
        token = token_file.read_text().strip()
        assert Api(url, token).get("/v1/jobs").status_code == 200
        assert token not in first.output
        assert stat.S_IMODE(token_file.stat().st_mode) == 0o600
        assert stat.S_IMODE((tmp_path / "data/redis").stat().st_mode) == 0o700


def test_a_busy_port_is_reported(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        serve(tmp_path, "--port", busy.getsockname()[1]) as server,
    ):
        assert server.process.wait(30) == 1
        assert "Choose another --host or --port" in server.output


@pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")
def test_a_data_folder_opens_under_redis_and_under_valkey(tmp_path):
    tmp_path = tmp_path / ("a folder too long for the address of a socket " * 3)
    tmp_path.mkdir()
    stored = {}
    for environment, expected in [({}, "redis"), ({"PATH": ""}, "valkey"), ({}, "redis")]:
        with serve(tmp_path, **environment) as server:
            api = Api(server.await_url())
            (process,) = [process for process in server.family() if process.name().endswith("-server")]
            assert process.name() == f"{expected}-server"
            assert {path: api.get(path).json() for path in stored} == stored
            stored |= store_things(api)
            arguments = process.parent().cmdline()
            client = redis.Redis(unix_socket_path=arguments[arguments.index("--unixsocket") + 1])
            client.bgrewriteaof()
            eventually(lambda client=client: not client.info()["aof_rewrite_in_progress"])


def test_the_api_and_workers_run_apart_and_share_only_redis(tmp_path):
    api_folder, worker_folder = tmp_path / "api", tmp_path / "worker"
    api_folder.mkdir(), worker_folder.mkdir()
    with (
        outside_redis(tmp_path) as url,
        bayesd(api_folder, "api", "--port", 0, BAYESD_REDIS_URL=url) as front,
    ):
        api = Api(front.await_url())
        job_id = api.submit("learn", dataset=api.upload("datasets", CHAIN, count_column="count"))
        assert (api.get("/readyz").status_code, api.job(job_id, wait=0.5)["status"]) == (503, "queued")
        redis.Redis.from_url(url).delete("bayesd:wake:quick")  # a lost wake-up must not strand the job
        with bayesd(worker_folder, "worker", "--redis-url", url, token=""):
            eventually(lambda: api.get("/readyz").status_code == 200, 240)
            assert api.job(job_id, wait=60)["result"]["rows_used"] == 200
            assert bayesd(tmp_path, "worker-health", "--redis-url", url).process.wait(30) == 0
        assert api.get("/readyz").status_code == 503
        assert bayesd(tmp_path, "worker-health", "--redis-url", url).process.wait(30) == 1
    assert {path.suffix for folder in (api_folder, worker_folder) for path in folder.iterdir()} == {".log"}


@pytest.mark.parametrize(
    ("options", "password", "complaint"),
    [(["--maxmemory-policy", "allkeys-lru"], "s3cret", "evicts keys"), ([], "wr0ng", "refused the password")],
)
def test_an_unsuitable_redis_is_refused(tmp_path, options, password, complaint):
    with (
        outside_redis(tmp_path, *options) as url,
        serve(tmp_path, "--redis-url", url.replace("s3cret", password)) as server,
    ):
        assert server.process.wait(30) == 1
        assert complaint in server.output
        assert password not in server.output


def test_the_api_alone_needs_an_administrators_token(tmp_path):
    command = [sys.executable, "-m", "bayesd", "api", "--redis-url", f"unix://{tmp_path}/none.sock"]
    refused = subprocess.run(command, env={}, capture_output=True, text=True)
    assert refused.returncode == 1
    assert "Set BAYESD_ADMIN_TOKEN" in refused.stderr
