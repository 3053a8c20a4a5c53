import os
import re
import subprocess

import pytest

from tests.support import EXAMPLES

NUMBER = r"-?\d\.\d+(?=,|$| )"


def test_the_tutorial_prints_what_it_shows(api):
    page = (EXAMPLES.parent / "docs/tutorial.md").read_text()
    script, shown = ("".join(re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL)) for kind in ("sh", "text"))
    settings = {
        "API": str(api.base_url.join("/v1")),
        "AUTH": f"Authorization: {api.headers['Authorization']}",
    }
    printed = subprocess.check_output(
        ["bash", "-ec", script], cwd=EXAMPLES.parent, env=os.environ | settings, text=True
    )
    assert re.sub(NUMBER, "", printed, flags=re.MULTILINE) == re.sub(NUMBER, "", shown, flags=re.MULTILINE)
    numbers = (
        [float(number) for number in re.findall(NUMBER, text, re.MULTILINE)] for text in (printed, shown)
    )
    assert next(numbers) == pytest.approx(next(numbers), abs=0.04)


@pytest.mark.parametrize(
    ("table", "target", "state", "likely", "unlikely"),
    [
        ("titanic", "Survived", "1", {"Sex": "female", "Age": 30}, {"Sex": "male", "Fare": 7.5}),
        ("house_votes", "Class", "republican", {"physician-fee-freeze": "y"}, {"physician-fee-freeze": "n"}),
        ("hepatitis", "Class", "DIE", {"ASCITES": "yes", "ALBUMIN": 2.5}, {"ASCITES": "no", "ALBUMIN": 4.5}),
    ],
)
def test_a_real_table_with_gaps_goes_from_upload_to_an_averaged_query(
    api, corpus, table, target, state, likely, unlikely
):
    dataset = api.upload("datasets", (corpus / f"data/{table}.csv").read_bytes())
    job = api.job(api.submit("learn", dataset=dataset, time_limit=5), wait=60)
    assert job["result"]["rows_used"] == api.get(f"/v1/datasets/{dataset}").json()["rows"]
    high, low = (
        api.result("query", posterior=job["id"], targets=[target], evidence=case)
        for case in (likely, unlikely)
    )
    assert high["intervals"][target][state][0] > low["marginals"][target][state]
