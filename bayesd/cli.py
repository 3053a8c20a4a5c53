"""The command line. The service is imported inside each command, so that `--help` answers at once."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import platformdirs

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _option(name: str, **settings: Any) -> Decorator:
    variable = "BAYESD_" + name.removeprefix("--").replace("-", "_").upper()
    return click.option(name, envvar=variable, show_envvar=True, show_default=True, **settings)


def _count(name: str, default: int | None, help: str, least: int = 1) -> Decorator:
    return _option(name, type=click.IntRange(min=least), default=default, help=help)


def _redis_url(required: bool) -> Decorator:
    return _option(
        "--redis-url", required=required, help="redis://[:PASSWORD@]HOST:PORT, rediss://… or unix://PATH."
    )


_host = _option("--host", default="127.0.0.1", help="The address to listen on.")
_port = _option("--port", type=click.IntRange(0, 65535), default=8000, help="The port; 0 picks a free one.")
_api_processes = _count("--api-processes", 1, "Processes that answer HTTP.")
_data_dir = _option(
    "--data-dir",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=platformdirs.user_data_path("bayesd"),
    help="Where the data and the administrator's token are kept.",
)


def _slots(least: int) -> Decorator:
    quick = _count("--quick-slots", 2, "Jobs of under a second that run at once.", least)
    long = _count("--long-slots", os.cpu_count() or 1, "Longer jobs that run at once.", least)
    return lambda command: quick(long(command))


@contextlib.contextmanager
def _errors_as_one_line() -> Iterator[None]:
    from engine.errors import BayesdError

    try:
        yield
    except BayesdError as error:
        raise click.ClickException(error.detail) from None


def _admin_token() -> str | None:
    """No option sets it, because other users of the machine can read a command line."""
    return os.environ.get("BAYESD_ADMIN_TOKEN", "").strip() or None


@click.group()
@click.version_option(package_name="bayesd")
def main() -> None:
    """A shared HTTP service for discrete Bayesian networks."""


@main.command()
@_host
@_port
@_data_dir
@_redis_url(required=False)
@_count("--redis-megabytes", None, "What the service's own Redis may hold; by default half the memory.")
@_api_processes
@_slots(least=1)
def serve(
    host: str,
    port: int,
    data_dir: Path,
    redis_url: str | None,
    redis_megabytes: int | None,
    api_processes: int,
    quick_slots: int,
    long_slots: int,
) -> None:
    """Run the API, the workers and, unless a URL is given, Redis.

    BAYESD_ADMIN_TOKEN sets the administrator's token. Without it, one is made and kept in the data folder.
    """
    from service import launcher

    http, slots = launcher.Http(host, port, api_processes), {"quick": quick_slots, "long": long_slots}
    with _errors_as_one_line():
        launcher.serve(http, slots, data_dir, redis_url, redis_megabytes, _admin_token())


@main.command()
@_host
@_port
@_redis_url(required=True)
@_api_processes
def api(host: str, port: int, redis_url: str, api_processes: int) -> None:
    """Run the HTTP side alone. BAYESD_ADMIN_TOKEN must hold the administrator's token."""
    from service import launcher

    admin_token = _admin_token()
    if admin_token is None:
        raise click.ClickException(
            "Set BAYESD_ADMIN_TOKEN to a long random secret: the administrator's token."
        )
    with _errors_as_one_line():
        launcher.api(launcher.Http(host, port, api_processes), redis_url, admin_token)


@main.command()
@_redis_url(required=True)
@_slots(least=0)
def worker(redis_url: str, quick_slots: int, long_slots: int) -> None:
    """Run workers alone, on any machine that reaches Redis."""
    from service import launcher

    if not quick_slots + long_slots:
        raise click.UsageError("Give at least one lane a slot.")
    with _errors_as_one_line():
        launcher.worker({"quick": quick_slots, "long": long_slots}, redis_url)


@main.command()
@_redis_url(required=True)
def worker_health(redis_url: str) -> None:
    """Succeed if a worker on this machine is in touch with Redis."""
    from service import launcher

    with _errors_as_one_line():
        launcher.check_workers(redis_url)


@main.command()
@_data_dir
def token(data_dir: Path) -> None:
    """Print the administrator's token."""
    from service.launcher.data_folder import token_file

    file = token_file(data_dir)
    if not _admin_token() and not file.exists():
        raise click.ClickException(f"There is no token in {data_dir}. Run `bayesd serve` first.")
    click.echo(_admin_token() or file.read_text().strip())
