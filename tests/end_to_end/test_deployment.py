"""The compose file's own commands, Redis over TLS, and the administrator's commands."""

import os
import shlex
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from service.launcher import local_redis
from tests.end_to_end.test_launcher import store_things
from tests.support import EXAMPLES
from tests.support.processes import ADMIN_TOKEN, Api, Launched, bayesd, eventually, free_port, serve

COMPOSE = EXAMPLES.parent / "docker-compose.yml"
SECRETS = {"REDIS_PASSWORD": "s3cret", "BAYESD_ADMIN_TOKEN": ADMIN_TOKEN}


def command(folder, *arguments):
    with bayesd(folder, *arguments) as launched:
        return launched.process.wait(60), launched.output.strip()


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")
def test_the_compose_file_is_valid():
    assert (
        subprocess.run(
            ["docker-compose", "-f", COMPOSE, "config", "--quiet"], env=os.environ | SECRETS
        ).returncode
        == 0
    )


def test_the_compose_files_commands_make_a_healthy_service(tmp_path):
    """Only the addresses differ: everything is on loopback, on ports that are free."""
    redis_port, api_port = free_port(), free_port()
    text = (
        COMPOSE.read_text().replace("redis:6379", f"127.0.0.1:{redis_port}").replace("0.0.0.0", "127.0.0.1")
    )
    services = yaml.safe_load(text.replace("8000", str(api_port)))["services"]
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def in_shell(name, line):
        settings = "".join(
            f'export {key}="{value}"; ' for key, value in services[name]["environment"].items()
        )
        return ["sh", "-c", f"{settings}exec {line}"]

    own_redis = services["redis"]["command"].replace(
        "redis-server", shlex.quote(local_redis.server_binary()), 1
    )
    with (
        Launched(in_shell("redis", f"{own_redis} --bind 127.0.0.1 --port {redis_port}"), tmp_path, SECRETS),
        Launched(in_shell("api", f"bayesd {services['api']['command']}"), tmp_path, SECRETS | path) as front,
        Launched(in_shell("worker", f"bayesd {services['worker']['command']}"), tmp_path, SECRETS | path),
    ):
        api = Api(front.await_url())
        eventually(lambda: api.get("/readyz").status_code == 200, 240)
        assert len(store_things(api)) == 3
        for name in ("api", "worker"):
            check = in_shell(name, services[name]["healthcheck"]["test"])
            assert subprocess.run(check, env=SECRETS | path).returncode == 0


@pytest.mark.skipif(
    not (shutil.which("openssl") and shutil.which("redis-server")), reason="needs Debian's Redis and openssl"
)
def test_the_service_reaches_redis_over_tls_only_with_a_trusted_certificate(tmp_path):
    port, key, certificate = free_port(), tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    settings = f"--port 0 --bind 127.0.0.1 --tls-port {port} --tls-auth-clients no --requirepass s3cret"
    with Launched(
        ["redis-server", *settings.split(), "--tls-cert-file", certificate, "--tls-key-file", key], tmp_path
    ) as redis:
        redis.await_output("Ready to accept")
        url = f"rediss://:s3cret@localhost:{port}/0"
        assert command(tmp_path, "users", "list", "--redis-url", url)[0] == 1
        with serve(tmp_path, BAYESD_REDIS_URL=f"{url}?ssl_ca_certs={certificate}") as server:
            assert len(store_things(Api(server.await_url()))) == 3
            assert "s3cret" not in server.output


def test_users_are_managed_and_everything_is_moved_from_the_command_line(tmp_path):
    old, new, file = tmp_path / "old", tmp_path / "new", tmp_path / "backup.zip"
    old.mkdir(), new.mkdir()

    def on(folder, *arguments):
        return command(folder, *arguments, "--data-dir", folder / "data")

    assert "Start `bayesd serve`" in on(old, "backup", file)[1]
    with serve(old) as server:
        url, (_, token) = server.await_url(), on(old, "users", "create", "ann")
        stored = store_things(Api(url, token))
        reader = on(old, "users", "token", "ann", "--read-only", "--label", "wall")[1]
        assert "queued_jobs=5\n" in on(old, "users", "limits", "ann", "queued_jobs=5")[1]
        assert on(old, "users", "limits", "ann", "queued=5") == (
            1,
            'Error: There is no field "queued". Did you mean "queued_jobs"?',
        )
        assert on(old, "backup", file) == (0, "Backed up 3 records.")
        on(old, "users", "disable", "ann")
        assert Api(url, token).get("/v1/me").status_code == 401
        assert token not in server.output
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with serve(new) as server:
        url = server.await_url()
        assert on(new, "restore", file) == (0, "Restored 3 records.")
        assert {path: Api(url, reader).get(path).json() for path in stored} == stored
        (line,) = [line for line in on(new, "users", "list")[1].splitlines() if "read-only" in line]
        on(new, "users", "revoke", "ann", line.split()[0])
        assert [Api(url, own).get("/v1/me").status_code for own in (reader, token)] == [401, 200]
