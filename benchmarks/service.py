"""The whole service as a client meets it: starting, uploading, and each kind of job over HTTP."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import networks
from benchmarks.harness import Table
from tests.support.processes import Api, serve

REPEATS = 9


def _median_ms(action, repeats=REPEATS):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        outcome = action()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times), outcome


def _jobs(network):
    ((evidence, target),) = networks.cases(network, 1)
    names = network.domain.names_of(network.order)
    other = next(name for name in names if name != target and name not in evidence)
    setting = {other: network.domain.states[network.domain.variable(other)][0]}
    return {
        "query, all marginals": ("query", {"evidence": evidence}),
        "query, one target": ("query", {"evidence": evidence, "targets": [target]}),
        "query, with do": ("query", {"do": setting}),
        "query, importance": ("query", {"evidence": evidence, "method": "importance", "tolerance": 0.005}),
        "query, gibbs": ("query", {"evidence": evidence, "method": "gibbs", "tolerance": 0.005}),
        "most_probable": ("most_probable", {"evidence": evidence}),
        "next_observation": ("next_observation", {"evidence": evidence, "target": target}),
        "independence": ("independence", {"x": target, "y": other, "given": evidence}),
        "sample, 10,000 rows": ("sample", {"evidence": evidence, "rows": 10_000}),
    }


def _time_job(api, table, label, kind, request):
    def run():
        return api.post(f"/v1/jobs/{kind}?wait=60", json=request).raise_for_status()

    milliseconds, response = _median_ms(run)
    assert response.json()["status"] == "succeeded", response.json()["error"]
    table.row(label, milliseconds, 1e3 * response.json()["compute_seconds"])


def _time_upload(api, table, label, collection, content):
    milliseconds, record = _median_ms(lambda: api.upload(collection, content), 3)
    table.row(f"{label}: upload {len(content) / 1e6:.2g} MB", milliseconds, "")
    return record


def over_http(chosen):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for label in ("First start, compiling", "Later start"):
            start = time.perf_counter()
            with serve(folder, NUMBA_CACHE_DIR=str(folder / "cache")) as server:
                server.await_url()
                print(f"{label}: {time.perf_counter() - start:.1f} s.")
        with serve(folder, NUMBA_CACHE_DIR=str(folder / "cache")) as server:
            api = Api(server.await_url())
            print()
            table = Table("request", "until answered, ms", "of which in the worker")
            for name in filter(chosen, ("alarm", "munin2")):
                network = _time_upload(api, table, name, "networks", networks.bif(name))
                for label, (kind, request) in _jobs(networks.load(name)).items():
                    _time_job(api, table, f"{name}: {label}", kind, request | {"network": network})
            for rows in (1000, 1_000_000):
                label, child = f"child, {rows:,} rows of 14 columns", networks.load("child")
                states = networks.draws(child, rows, np.random.default_rng(0))[:14].T.tolist()
                content = "\n".join(",".join(map(str, row)) for row in [child.domain.names[:14], *states])
                dataset = _time_upload(api, table, label, "datasets", content.encode())
                _time_job(api, table, f"{label}: learn", "learn", {"dataset": dataset, "max_parents": 4})


SUITES = {"http": over_http}
