"""Users, tokens, sharing, quotas, and what the administrator sees."""

import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.api.conftest import Service
from workers import logs
from workers.store.queue import Lane


def limit(api, name="admin", **limits):
    api.patch(f"/v1/users/{name}", json={"limits": limits}).raise_for_status()


def share(api, path, shared=True):
    api.patch(f"/v1/{path}", json={"shared": shared}).raise_for_status()


def test_a_disabled_user_is_shut_out_and_finds_everything_on_return(service, api, stranger):
    dataset, service.working = stranger.upload("datasets", b"A\nx\n"), False
    job_id = stranger.submit("learn", dataset=dataset)
    api.patch("/v1/users/stranger", json={"disabled": True})
    assert stranger.get("/v1/datasets").status_code == 401
    assert [(user["name"], user["disabled"]) for user in api.get("/v1/users").json()["items"]] == [
        ("admin", False),
        ("stranger", True),
    ]
    api.patch("/v1/users/stranger", json={"disabled": False})
    assert stranger.get(f"/v1/datasets/{dataset}").status_code == 200
    assert stranger.job(job_id)["status"] == "cancelled"
    assert api.patch("/v1/users/admin", json={"disabled": True}).status_code == 422


def test_a_revoked_token_stops_working_and_the_others_go_on(service, api, stranger):
    made = stranger.post("/v1/tokens", json={"label": "laptop"}).json()
    assert service.client(made["token"]).get("/v1/me").json()["name"] == "stranger"
    assert made["token"] not in stranger.get("/v1/tokens").text
    assert api.delete(f"/v1/tokens/{made['id']}").status_code == 404
    assert api.delete(f"/v1/tokens/{made['id']}?user=stranger").status_code == 204
    assert [client.get("/v1/me").status_code for client in (service.client(made["token"]), stranger)] == [
        401,
        200,
    ]


def test_a_shared_network_can_be_read_and_asked_but_not_changed(api, stranger, lawn_id):
    share(api, path := f"networks/{lawn_id}")
    assert stranger.get(f"/v1/{path}").json()["shared"]
    assert [item["id"] for item in stranger.get("/v1/networks?shared=true").json()["items"]] == [lawn_id]
    assert stranger.result("query", network=lawn_id)["exact"]
    assert {
        stranger.delete(f"/v1/{path}").status_code,
        stranger.patch(f"/v1/{path}", json={"shared": False}).status_code,
    } == {403}
    share(api, path, False)
    assert stranger.post("/v1/jobs/query", json={"network": lawn_id}).status_code == 404
    assert stranger.get("/v1/networks?shared=true").json()["items"] == []


@pytest.mark.parametrize("ending", ["unshared", "deleted"])
def test_a_shared_learn_job_lends_its_network_and_answers_but_never_its_rows(
    service, api, stranger, chain_id, ending
):
    service.working = False
    share(api, path := f"jobs/{(job_id := api.submit('learn', dataset=chain_id))}")
    assert stranger.post(f"/v1/{path}/cancel").status_code == 403
    service.working = True
    service.work()
    network = stranger.job(job_id)["result"]["network"]
    assert stranger.result("query", network=network)["exact"]
    assert api.get(f"/v1/networks/{network}").json()["shared"]
    assert stranger.result("query", posterior=job_id)["intervals"]
    assert stranger.get(f"/v1/datasets/{chain_id}?format=csv").status_code == 404
    assert (
        stranger.post(
            "/v1/jobs/predict", json={"posterior": job_id, "dataset": chain_id, "targets": ["A"]}
        ).status_code
        == 404
    )
    share(api, path, False) if ending == "unshared" else api.delete(f"/v1/{path}")
    assert [stranger.get(f"/v1/{own}").status_code for own in (path, f"networks/{network}")] == [404, 404]


def test_only_the_owners_unfinished_jobs_block_a_deletion(service, api, stranger, chain_id):
    service.working = False
    share(api, f"datasets/{chain_id}")
    theirs, own = (client.submit("learn", dataset=chain_id) for client in (stranger, api))
    refusal = api.delete(f"/v1/datasets/{chain_id}")
    assert (refusal.status_code, own in refusal.text, theirs in refusal.text) == (409, True, False)
    api.post(f"/v1/jobs/{own}/cancel")
    assert api.delete(f"/v1/datasets/{chain_id}").status_code == 204
    service.working = True
    service.work()
    assert stranger.job(theirs)["error"]["code"] == "not_found"


def test_a_full_queue_says_when_to_try_again_and_holds_up_nobody_else(service, api, stranger, lawn_id):
    service.working = False
    share(api, f"networks/{lawn_id}")
    limit(api, queued_jobs=2, running_jobs=1)
    responses = [api.post("/v1/jobs/query", json={"network": lawn_id}) for _ in range(3)]
    assert [response.status_code for response in responses] == [202, 202, 429]
    assert responses[2].headers["Retry-After"]
    for _ in range(2):
        stranger.submit("query", network=lawn_id)
    claims = [service.store.queue.claim(Lane.QUICK, "worker@here", 1) for _ in range(4)]
    assert (sum(claim.owner == "admin" for claim in claims[:3]), claims[3]) == (1, None)
    assert api.get("/v1/me").json()["usage"].items() >= {"queued": 1, "running": 1}.items()
    lane = api.get("/v1/status").json()["lanes"]["quick"]
    assert (lane["queued"], sorted(job["user"] for job in lane["running"])) == (
        {"admin": 1},
        ["admin", "stranger", "stranger"],
    )


def test_stored_bytes_are_limited_and_deleting_frees_them_all(service, api, lawn_id):
    limit(api, stored_bytes=api.get("/v1/me").json()["usage"]["bytes"] + 10_000)
    refusal = api.post("/v1/datasets", content=b"A\n" + b"x\ny\n" * 20_000)
    assert (refusal.status_code, "Retry-After" in refusal.headers) == (429, False)
    job = api.job(api.submit("sample", network=lawn_id, rows=400_000))
    assert not service.redis.keys("bayesd:staging:*")
    assert (job["error"]["code"], api.get("/v1/datasets").json()["items"]) == ("over_quota", [])
    api.delete(f"/v1/jobs/{job['id']}")
    api.delete(f"/v1/networks/{lawn_id}")
    assert api.get("/v1/me").json()["usage"] == {"queued": 0, "running": 0, "bytes": 0}


def test_defaults_yield_to_a_users_time_and_memory_and_asking_for_more_is_refused(api, lawn_id):
    limit(api, job_seconds=30, job_megabytes=100)
    assert (
        api.job(api.submit("query", network=lawn_id))["request"].items()
        >= {"time_limit": 30, "memory_limit": 100}.items()
    )
    for field in ("time_limit", "memory_limit"):
        assert api.post("/v1/jobs/query", json={"network": lawn_id, field: 600}).status_code == 429
    wide = api.upload(
        "datasets",
        b"\n".join(b",".join(b"%c%d" % (kind, at * (kind == 86)) for at in range(22)) for kind in b"Vxy"),
    )
    assert "the limit is 100 MB" in api.post("/v1/jobs/learn", json={"dataset": wide, "method": "exact"}).text


def test_too_many_requests_in_a_second_are_refused_for_that_user_and_second(api, stranger, monkeypatch):
    limit(api, "stranger", requests_per_second=3)
    monkeypatch.setattr("service.api.access.monotonic", lambda: 5.0)
    responses = [stranger.get("/v1/jobs") for _ in range(4)]
    assert [response.status_code for response in responses] == [200, 200, 200, 429]
    assert (responses[3].headers["Retry-After"], api.get("/v1/jobs").status_code) == ("1", 200)
    monkeypatch.setattr("service.api.access.monotonic", lambda: 6.0)
    assert stranger.get("/v1/jobs").status_code == 200


@pytest.mark.parametrize(
    ("origins", "origin", "is_allowed"),
    [
        ([], "https://a.example", False),
        (["https://a.example"], "https://a.example", True),
        (["https://a.example"], "https://a.example.org", False),
    ],
)
def test_only_listed_origins_may_call_from_a_browser(origins, origin, is_allowed):
    client = Service(origins).client()
    answer = client.get("/v1/jobs", headers={"Origin": origin})
    del client.headers["Authorization"]
    asking = {
        "Origin": origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    for response in (answer, client.options("/v1/jobs/query", headers=asking)):
        assert (response.status_code, response.headers.get("Access-Control-Allow-Origin")) == (
            200,
            origin if is_allowed else None,
        )


def test_metrics_count_queues_waits_runs_and_failures(service, api, lawn_id):
    api.result("query", network=lawn_id)
    api.submit("query", network=lawn_id, do={"Rain": "no"}, evidence={"Rain": "yes"})
    service.working = False
    api.submit("query", network=lawn_id)
    families = text_string_to_metric_families(api.get("/v1/metrics").text)
    found = {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
    assert found["bayesd_queued_jobs", "quick"] == 1
    assert (
        found["bayesd_queue_wait_seconds_count", "quick"]
        == found["bayesd_job_run_seconds_count", "query"]
        == 2
    )
    assert found["bayesd_jobs_ended_total", "impossible_evidence", "query", "failed"] == 1


def test_logs_join_a_request_to_its_job_and_hold_no_token(api, stranger, lawn_id, caplog):
    token = stranger.headers["Authorization"].split()[1]
    with caplog.at_level(logging.DEBUG, "service"), caplog.at_level(logging.DEBUG, "workers"):
        response = api.post("/v1/jobs/query", json={"network": lawn_id})
        for path in (f"/v1/jobs?token={token}", f"/v1/jobs/{token}", f"/{token}"):
            stranger.get(path)
    lines = [json.loads(logs.Formatter("test").format(record)) for record in caplog.records]
    of_job = [line for line in lines if line.get("job") == response.json()["id"]]
    assert {line.get("request") for line in of_job} == {None, response.headers["X-Request-Id"]}
    assert "succeeded" in {line.get("outcome") for line in of_job}
    assert token not in str(lines)


@pytest.mark.parametrize("name", ["/x", "x\ny", "..", " x"])
def test_a_name_that_no_address_could_hold_is_refused(api, name):
    assert api.post("/v1/users", json={"name": name}).status_code == 422
