import json
import re

import pytest

from engine.formats.networks import WRITERS
from service.api.datasets import Dataset
from tests.support import EXAMPLES, ROOT

FEVERS = (EXAMPLES / "fevers.csv").read_bytes()


@pytest.fixture
def fevers(api):
    return api.upload("datasets", FEVERS, columns=json.dumps({"Temperature": {"cuts": [38]}}))


@pytest.fixture
def network(api, fevers):
    request = {"variables": ["Temperature", "Flu", "Seen"], "missing": "state", "score": "k2"}
    edges = {"required": [["Temperature", "Flu"]], "forbidden": [["Seen", "Flu"], ["Flu", "Seen"]]}
    return api.result("search", dataset=fevers, **request, **edges)["network"]


def chance_of_flu(api, network, **request):
    return api.result("query", network=network, **request)["marginals"]["Flu"]["yes"]


def test_the_answer_profiles_each_column(api, fevers):
    dataset = api.get(f"/v1/datasets/{fevers}").json()
    assert Dataset().validate(dataset) == {}
    assert list(dataset["set_aside"]) == ["Patient ID"]
    assert dataset["variables"][1:] == [
        {"name": "Temperature", "states": ["<38", ">=38"], "cuts": [38], "counts": [4, 4], "missing": 1},
        {"name": "Flu", "states": ["no", "yes"], "counts": [5, 4], "missing": 0},
    ]


@pytest.mark.parametrize("file_format", [None, "json", "bif", "xmlbif", "xdsl", "net"])
def test_a_number_or_date_is_evidence_in_a_learnt_network_and_its_exports(api, network, file_format):
    if file_format:
        network = api.upload("networks", api.get(f"/v1/networks/{network}?format={file_format}").content)
    # Three of the four with a fever have flu, and one of the four without; K2 adds one to each count.
    assert chance_of_flu(api, network, evidence={"Temperature": 38, "Seen": "2024-01-20"}) == pytest.approx(
        4 / 6
    )
    assert chance_of_flu(api, network, do={"Temperature": 37.99}) == pytest.approx(2 / 6)
    refusal = api.post("/v1/jobs/query", json={"network": network, "evidence": {"Temperature": True}})
    assert (refusal.status_code, "A number will also do" in refusal.json()["detail"]) == (422, True)


def test_cuts_pass_through_reordering_sampling_and_deriving(api, network):
    reordered = api.result("reorder", network=network, order=["Flu", "Seen", "Temperature"])["network"]
    sample = api.result("sample", network=reordered, rows=50)["dataset"]
    again = api.post(f"/v1/datasets/{sample}/derive", json={}).json()
    assert again["variables"] == api.get(f"/v1/datasets/{sample}").json()["variables"]
    assert again["variables"][0]["cuts"] == [38]


def test_an_override_derives_a_new_dataset_for_its_owner_alone(api, stranger, fevers):
    before = api.get(f"/v1/datasets/{fevers}").json()
    columns = {"Flu": {"states": ["yes", "no", "unsure"]}, "Seen": {"type": "ignore"}}
    response = api.post(f"/v1/datasets/{fevers}/derive", json={"columns": columns, "skip_rows": [-1]})
    assert (response.status_code, api.get(response.headers["Location"]).json()) == (201, response.json())
    assert [variable["counts"] for variable in response.json()["variables"]] == [[4, 4], [4, 4, 0]]
    assert api.get(f"/v1/datasets/{fevers}").json() == before
    assert stranger.post(f"/v1/datasets/{fevers}/derive", json={}).status_code == 404


def test_options_go_in_the_query_string(api):
    query = "header=0&separator=tab&missing=-9&missing=x&skip_rows=1,-1&bins=2&decimal=comma&encoding=cp1251"
    content = "ж\t0\nж\t1,500\nx\t2,500\n-9\t3,500\nж\t4,500\nж\t0\n".encode("cp1251")
    variables = api.post(f"/v1/datasets?{query}", content=content).json()["variables"]
    assert [(own["states"], own["counts"]) for own in variables] == [(["ж"], [2]), (["<3", ">=3"], [2, 2])]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"columns": "Flu"}, "Must be JSON"),
        ({"columns": "[]"}, '"columns"'),
        ({"columns": '{"Flu": {"bin": 2}}'}, 'Did you mean "bins"'),
        ({"columns": '{"Flu": {"states": ["a", "a"]}}'}, "twice"),
        ({"columns": '{"Flu": {"states": [[]]}}'}, "not text"),
        ({"columns": '{"Flu": {"bins": 2}}'}, "among numbers"),
        ({"columns": '{"Seen": {"cuts": [{}]}}'}, "rising order"),
        ({"columns": '{"Seen": {"cuts": [1], "bins": 2}}'}, "not both"),
        ({"separator": "ab"}, "one punctuation mark"),
        ({"separator": ",\n"}, "one punctuation mark"),
        ({"header": "99"}, "Row 99 is empty"),
        ({"skip_rows": "x"}, '"skip_rows'),
        ({"encoding": "a\0"}, "no encoding"),
    ],
)
def test_a_bad_option_is_refused(api, options, complaint):
    response = api.post("/v1/datasets", params=options, content=FEVERS)
    assert (response.status_code, complaint in response.json()["detail"]) == (422, True), response.text


@pytest.mark.parametrize("file_format", WRITERS)
def test_an_export_is_a_download_named_by_its_id(api, lawn_id, file_format):
    response = api.get(f"/v1/networks/{lawn_id}?format={file_format}")
    assert response.headers["Content-Disposition"] == f"attachment; filename={lawn_id}.{file_format}"


def test_the_examples_in_the_docs_work(api, fevers):
    options, network = (
        json.loads(re.search(r"```json\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1])
        for page in ("data.md", "formats.md")
    )
    variables = api.post(f"/v1/datasets/{fevers}/derive", json=options).json()["variables"]
    assert [variable["states"] for variable in variables] == [["normal", "fever"], ["no", "yes", "unsure"]]
    answer = api.result("query", network=api.upload("networks", network), evidence={"Rain": 3})
    assert answer["marginals"]["Wet"]["yes"] == pytest.approx(0.9)
