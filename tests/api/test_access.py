import pytest


def test_every_route_under_v1_needs_a_valid_token(service, api):
    paths = api.get("/openapi.json").json()["paths"]
    routes = [
        (method, path) for path in paths for method in paths[path] if method != "parameters" and "/v1" in path
    ]
    assert len(routes) > 10
    anonymous = service.client()
    del anonymous.headers["Authorization"]
    for client in (anonymous, service.client("wrong")):
        for method, path in routes:
            response = client.request(method, path)
            assert (response.status_code, response.json()["code"]) == (401, "unauthorized")
            assert response.headers["WWW-Authenticate"] == "Bearer"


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
