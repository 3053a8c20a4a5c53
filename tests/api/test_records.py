import json

import pytest

from engine import limits
from tests.support import EXAMPLES

CHAIN = (EXAMPLES / "chain.csv").read_bytes()


@pytest.mark.parametrize(
    "body",
    [
        {"content": CHAIN},
        {"content": CHAIN, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"content": CHAIN, "headers": {"Content-Type": "application/json"}},
        {"files": {"file": ("chain.csv", CHAIN)}},
    ],
)
def test_a_dataset_is_the_body_or_a_multipart_file(api, body):
    response = api.post("/v1/datasets?count_column=count&name=chain", **body)
    dataset = response.json()
    assert (response.status_code, dataset["name"], dataset["rows"]) == (201, "chain", 200)
    assert dataset["variables"] == [
        {"name": name, "states": ["false", "true"], "counts": [100, 100], "missing": 0} for name in "ABC"
    ]
    assert api.get(response.headers["Location"]).json() == dataset


def test_an_option_sent_as_a_form_field_is_refused_rather_than_ignored(api):
    response = api.post("/v1/datasets", files={"file": CHAIN}, data={"count_column": "count"})
    assert response.status_code == 422
    assert "query string" in response.json()["detail"]


def test_a_network_exports_as_the_json_that_made_it(api):
    network = api.upload("networks", (EXAMPLES / "lawn.bif").read_bytes())
    assert api.get(f"/v1/networks/{network}?format=json").json() == json.loads(
        (EXAMPLES / "lawn.json").read_text()
    )


def test_lists_page_newest_first_and_survive_deletions(api):
    ids = [api.upload("datasets", CHAIN) for _ in range(5)][::-1]
    first = api.get("/v1/datasets?limit=2").json()
    assert api.delete(f"/v1/datasets/{ids[1]}").status_code == 204
    second = api.get("/v1/datasets", params={"limit": 3, "cursor": first["next"]}).json()
    assert [item["id"] for item in first["items"] + second["items"]] == ids
    assert second["next"] is None
    assert api.get(f"/v1/datasets/{ids[1]}").status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code", "complaint"),
    [
        ("POST", "/v1/datasets?count_colum=n", CHAIN, 422, "invalid_input", 'Did you mean "count_column"'),
        ("POST", "/v1/datasets", b"", 422, "unreadable_file", "empty"),
        ("POST", "/v1/networks", CHAIN, 422, "unreadable_file", "not a network"),
        ("POST", "/v1/datasets", bytes(2**20 + 1), 413, "too_large", "limit of 1 MB"),
        ("GET", "/v1/datasets?cursor=x", b"", 422, "invalid_input", '"cursor"'),
        ("GET", "/v1/datasets/*", b"", 404, "not_found", 'no dataset "*"'),
        ("GET", "/v1/dataset", b"", 404, "not_found", 'Did you mean "/v1/datasets"'),
        ("POST", "/v1/jobs/lern", b"{}", 404, "not_found", 'Did you mean "learn"'),
        ("PUT", "/v1/datasets", b"", 405, "method_not_allowed", "not allowed"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_errors_are_problem_documents(api, monkeypatch, method, path, body, status, code, complaint):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 2**20)
    response = api.request(method, path, content=body)
    assert response.headers["Content-Type"] == "application/problem+json"
    assert (response.status_code, response.json()["status"], response.json()["code"]) == (
        status,
        status,
        code,
    )
    assert complaint in response.json()["detail"]


def test_without_redis_the_api_lives_but_is_not_ready(service, api):
    assert api.get("/readyz").json()["code"] == "no_workers"
    service.redis.server.connected = False
    assert [api.get(path).status_code for path in ("/healthz", "/readyz", "/v1/datasets")] == [200, 503, 503]
    assert api.get("/v1/jobs").headers["Retry-After"]
