import re

import pytest
from openapi_spec_validator import validate

from workers.jobs import KINDS


def test_the_openapi_document_is_valid_and_has_every_kind(api):
    document = api.get("/openapi.json").json()
    validate(document)
    assert {f"/v1/jobs/{kind}" for kind in KINDS} <= document["paths"].keys()


def test_the_docs_page_loads_nothing_from_elsewhere(api):
    links = re.findall(r'(?:src|href)="([^"]+)"', api.get("/docs").raise_for_status().text)
    assert links
    assert all(link.startswith("/docs/") and api.get(link).status_code == 200 for link in links)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("learn", {}),
        ("query", {"joint": True}),
        ("query", {"joint": True, "method": "gibbs", "samples": 1000}),
    ],
)
def test_results_are_as_their_schemas_say(api, lawn_id, chain_id, kind, fields):
    reference = {"dataset": chain_id} if kind == "learn" else {"network": lawn_id}
    assert KINDS[kind].result().validate(api.result(kind, **reference, **fields)) == {}
