"""Reading files: a large table beside polars, the large BIF files beside pyAgrum, and how costs grow."""

import io
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyagrum
import xlsxwriter

from benchmarks import networks
from benchmarks.harness import Table
from engine.domain import Domain
from engine.formats.network_file import NetworkFile
from engine.formats.networks import WRITERS, read_network
from engine.formats.tables import read_dataset
from engine.network import Network
from tests.support.processes import Api, outside_redis, serve
from workers.drafts import dataset_draft, network_draft
from workers.store import Store

ROWS = 1_000_000


def _afresh(function, *arguments):
    """In a new interpreter, because polars does not survive a fork and freed memory would hide a peak."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _least_seconds(action, *arguments, repeats=3, pause=0):
    times = []
    for _ in range(repeats):
        time.sleep(pause)
        start = time.perf_counter()
        action(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def _stored_dataset(content):
    return dataset_draft(read_dataset(content)[0], None)


def _stored_network(content):
    return network_draft(read_network(content).network, None)


def _alarm(rows):
    network = networks.load("alarm")
    columns = zip(
        network.domain.names, network.domain.states, networks.draws(network, rows, np.random.default_rng(0))
    )
    return pl.DataFrame([pl.Series(name, states).gather(drawn) for name, states, drawn in columns])


def _large_table():
    frame = _alarm(ROWS)
    with_gaps = frame.select(
        pl.when(pl.int_range(ROWS) % 50 != at).then(name) for at, name in enumerate(frame.columns)
    )
    in_polars = partial(pl.read_csv, schema=dict.fromkeys(frame.columns, pl.Categorical))
    print(f"{ROWS:,} rows of {frame.width} columns, with {pl.thread_pool_size()} thread(s) for polars.\n")
    table = Table("CSV", "MB", "polars, s", "into Redis, s", "÷ polars", "over HTTP, s", "÷ polars")
    with (
        tempfile.TemporaryDirectory() as folder,
        outside_redis(Path(folder), "--auto-aof-rewrite-percentage", "0") as url,
        serve(Path(folder), "--redis-url", url) as server,
    ):
        records, api = Store.at(url).records, Api(server.await_url())
        for label, content in {
            "alarm": frame.write_csv().encode(),
            "with gaps, CRLF": with_gaps.write_csv(line_terminator="\r\n").encode(),
        }.items():
            theirs = _least_seconds(in_polars, content)
            stored = _least_seconds(lambda own: records.create("benchmark", _stored_dataset(own)), content)
            sent = _least_seconds(lambda own: api.upload("datasets", io.BytesIO(own)), content, pause=1)
            table.row(label, len(content) / 1e6, theirs, stored, stored / theirs, sent, sent / theirs)


def large_table(_):
    _afresh(_large_table)


def large_bif_files(chosen):
    table = Table("network", "kB", "pyAgrum, ms", "read, ms", "speed-up", "read and profiled, ms")
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(chosen, networks.PUBLIC):
            if len(content := networks.bif(name)) > 100_000:
                (path := Path(folder, f"{name}.bif")).write_bytes(content)
                theirs = _least_seconds(pyagrum.loadBN, str(path))
                ours = _least_seconds(lambda own: read_network(own.read_bytes()), path)
                profiled = _least_seconds(_stored_network, content)
                table.row(
                    name,
                    len(content) / 1e3,
                    1e3 * theirs,
                    1e3 * ours,
                    table.ratio(theirs / ours),
                    1e3 * profiled,
                )
    table.summarise()


def _written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def _measurements(rows, columns=8):
    return pl.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)).round(7))


def _workbook(rows):
    def write(file):
        with xlsxwriter.Workbook(file) as book:
            sheet, frame = book.add_worksheet(), _alarm(rows)
            for at, column in enumerate(frame):
                sheet.write_column(0, at, [column.name, *column])

    return _written(write)


def _chain(file_format, count):
    """Each variable has four states, and the two before it as parents."""
    random, parents = np.random.default_rng(0), [list(range(max(0, v - 2), v)) for v in range(count)]
    domain = Domain([f"V{v}" for v in range(count)], [list("abcd")] * count)
    tables = [random.dirichlet(np.ones(4), 4 ** len(family)) for family in parents]
    return WRITERS[file_format][1](NetworkFile(None, Network(domain, parents, tables)))


GROWING = {  # how a file of a given size is made and read, and the smaller size
    "CSV, rows of states": (lambda rows: _written(_alarm(rows).write_csv), _stored_dataset, 100_000),
    "CSV, rows of measurements": (
        lambda rows: _written(_measurements(rows).write_csv),
        _stored_dataset,
        50_000,
    ),
    "CSV, columns": (lambda count: _written(_measurements(100, count).write_csv), _stored_dataset, 500),
    "Parquet, rows": (lambda rows: _written(_alarm(rows).write_parquet), _stored_dataset, 100_000),
    "JSON, rows": (lambda rows: _written(_alarm(rows).write_json), _stored_dataset, 5_000),
    "xlsx, rows": (_workbook, _stored_dataset, 2_000),
    **{
        f"{kind}, variables": (partial(_chain, kind), _stored_network, 500)
        for kind in ("bif", "xdsl", "net", "uai")
    },
}


def _memory_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _write_files(folder):
    for index, (make, _, size) in enumerate(GROWING.values()):
        for scale in (0.1, 1, 10):
            Path(folder, f"{index} {scale}").write_bytes(make(int(size * scale)))


def _cost(read, path, warm_up):
    """The least seconds, and the most bytes beyond those that the process had before."""
    read(warm_up.read_bytes())
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before = _memory_bytes("VmRSS")
    read(content := path.read_bytes())
    peak = _memory_bytes("VmHWM") - before
    return _least_seconds(read, content, repeats=2), peak


def growth(_):
    table = Table("file", "size", "ms", "MB", "ten times the size: ms", "MB", "time ×", "memory ×")
    with tempfile.TemporaryDirectory() as folder:
        _afresh(_write_files, folder)
        for index, (label, (_, read, size)) in enumerate(GROWING.items()):
            warm_up, *paths = (Path(folder, f"{index} {scale}") for scale in (0.1, 1, 10))
            (seconds, peak), (more_seconds, more) = (_afresh(_cost, read, path, warm_up) for path in paths)
            costs = 1e3 * seconds, peak / 1e6, 1e3 * more_seconds, more / 1e6
            table.row(label, f"{size:,}", *costs, more_seconds / seconds, more / peak)


SUITES = {"table": large_table, "bif": large_bif_files, "growth": growth}
