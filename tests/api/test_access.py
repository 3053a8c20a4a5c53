import re

import pytest

from tests.support import EXAMPLES
from workers.jobs import KINDS

CASE = {"network": "networks"}
BODIES = {  # each id stands as the name of its collection
    "learn": [{"dataset": "datasets"}],
    "search": [{"dataset": "datasets"}],
    "validate": [{"dataset": "datasets", "folds": 2}],
    "support": [{"dataset": "datasets", "cause": "Rain", "effect": "Cloudy"}],
    "fit": [{"dataset": "datasets", "network": "networks"}],
    "query": [CASE, {"posterior": "jobs"}],
    "effect": [own | {"cause": "Rain", "outcome": "Cloudy"} for own in (CASE, {"posterior": "jobs"})],
    "predict": [own | {"dataset": "datasets", "targets": ["Rain"]} for own in (CASE, {"posterior": "jobs"})],
    "most_probable": [CASE],
    "next_observation": [CASE | {"target": "Rain"}],
    "independence": [CASE | {"x": "Rain", "y": "Cloudy"}],
    "reorder": [CASE | {"order": ["Rain", "Cloudy", "Sprinkler", "WetGrass"]}],
    "sample": [CASE | {"rows": 5}],
    "chain": [CASE],
}


def routes(api):
    paths = api.get("/openapi.json").json()["paths"]
    return [
        (method.upper(), path)
        for path in paths
        for method in paths[path]
        if method != "parameters" and "/v1" in path
    ]


def belongings(api):
    dataset = api.upload("datasets", b"Rain,Cloudy\nyes,yes\nno,no\nno,yes\n")
    network = api.upload("networks", (EXAMPLES / "lawn.json").read_bytes())
    return {"datasets": dataset, "networks": network, "jobs": api.submit("learn", dataset=dataset)}


def everything(api):
    return [api.get(f"/v1/{name}").json()["items"] for name in ("datasets", "networks", "users", "tokens")]


def call(client, method, path, ids):
    body = {"shared": True} if method == "PATCH" else {}
    return client.request(method, re.sub("{.*}", ids.get(path.split("/")[2], "admin"), path), json=body)


def test_every_route_under_v1_needs_a_valid_token(service, api):
    anonymous = service.client()
    del anonymous.headers["Authorization"]
    assert len(routes(api)) > 30
    for client in (anonymous, service.client("wrong")):
        for method, path in routes(api):
            response = client.request(method, path)
            assert (response.status_code, response.json()["code"]) == (401, "unauthorized")
            assert response.headers["WWW-Authenticate"] == "Bearer"


def test_no_route_takes_another_users_id_in_its_path_or_its_body(api, stranger):
    theirs, own = belongings(api), belongings(stranger)
    before = everything(api)
    for method, path in routes(api):
        if path.split("/")[2] in ("users", "status", "metrics"):
            assert call(stranger, method, path, theirs).status_code == 403
        elif "{" in path:
            assert call(stranger, method, path, theirs | {"tokens": "token_0"}).status_code == 404
    assert BODIES.keys() == KINDS.keys()
    for kind, body in ((name, own) for name in BODIES for own in BODIES[name]):
        references = [field for field in body if str(body[field]) in own]
        request = body | {field: own[body[field]] for field in references}
        assert stranger.post(f"/v1/jobs/{kind}", json=request).json()["status"] == "succeeded"
        for field in references:
            assert (
                stranger.post(f"/v1/jobs/{kind}", json=request | {field: theirs[body[field]]}).status_code
                == 404
            )
    assert stranger.get("/v1/tokens?user=admin").status_code == 403
    assert everything(api)[:2] == before[:2]


def test_a_read_only_token_reads_and_asks_but_leaves_nothing_changed(service, api):
    ids, reader = (
        belongings(api),
        service.client(api.post("/v1/tokens", json={"read_only": True}).json()["token"]),
    )
    before, asked = everything(api), set()
    for method, path in routes(api):
        if (kind := path.removeprefix("/v1/jobs/")) in BODIES:
            for body in BODIES[kind]:
                response = reader.post(
                    path, json={field: ids.get(str(value), value) for field, value in body.items()}
                )
                assert response.status_code == 403 or response.json()["expires_at"]
                asked |= {kind} if response.is_success else set()
        elif not path.endswith("/rows"):
            assert call(reader, method, path, ids).status_code == (200 if method == "GET" else 403)
    assert KINDS.keys() - asked == {"learn", "search", "fit", "sample", "reorder"}
    after = everything(api)
    assert after[:2] + after[3:] == before[:2] + before[3:]


def test_what_belongs_to_another_user_does_not_exist(service, api, stranger, lawn_id, chain_id):
    service.working = False
    job_id = api.submit("query", network=lawn_id)
    paths = [f"/v1/networks/{lawn_id}", f"/v1/datasets/{chain_id}", f"/v1/jobs/{job_id}"]
    responses = [stranger.request(method, path) for path in paths for method in ("GET", "DELETE")] + [
        stranger.get(f"/v1/networks/{lawn_id}?format=json"),
        stranger.get(f"/v1/jobs/{job_id}?wait=5", headers={"If-None-Match": "*"}),
        stranger.post(f"/v1/jobs/{job_id}/cancel"),
        stranger.post("/v1/jobs/query", json={"network": lawn_id}),
        stranger.post("/v1/jobs/learn", json={"dataset": chain_id}),
    ]
    assert {response.status_code for response in responses} == {404}
    assert [stranger.get(f"/v1/{name}").json()["items"] for name in ("networks", "datasets", "jobs")] == [
        []
    ] * 3
    assert [api.get(path).status_code for path in paths] == [200] * 3
    assert api.job(job_id)["status"] == "queued"


def test_the_administrator_cannot_see_a_users_records_either(api, stranger):
    dataset = stranger.upload("datasets", b"A\nx\n")
    assert api.get(f"/v1/datasets/{dataset}").status_code == 404


def test_only_the_administrator_creates_users(stranger):
    assert stranger.post("/v1/users", json={"name": "friend"}).status_code == 403


@pytest.mark.parametrize("name", ["stranger", "admin"])
def test_a_name_is_given_out_once(api, stranger, name):
    assert api.post("/v1/users", json={"name": name}).status_code == 409


def test_neither_tokens_nor_names_become_redis_keys(service, api):
    token = api.post("/v1/users", json={"name": "a:b *"}).json()["token"]
    service.client(token).upload("datasets", b"A\nx\n", name="c:d *")
    assert not [key for key in service.redis.scan_iter() if b"*" in key]
    assert token.encode() not in b"".join(
        service.redis.hkeys("bayesd:tokens") + service.redis.hvals("bayesd:users")
    )


def test_an_id_of_one_collection_is_nothing_in_another(api, lawn_id):
    assert api.delete(f"/v1/datasets/{lawn_id}").status_code == 404
    assert api.post("/v1/jobs/learn", json={"dataset": lawn_id}).status_code == 404
