import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.checks import not_a_server_error

from tests.api.conftest import Service
from tests.api.test_access import belongings
from tests.support.processes import ADMIN_TOKEN

service = Service()
schema = schemathesis.openapi.from_wsgi("/openapi.json", service.app).exclude(path="/readyz")
REFERENCES = {"dataset": "datasets", "network": "networks", "posterior": "jobs"}
ids = {}


@schema.parametrize()
@settings(
    max_examples=12, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
def test_no_generated_request_is_a_fault(case):
    """Ids are made real, so that requests get as far as each kind's own checks."""
    ids.update(ids or belongings(service.client()))
    service.working = False
    if isinstance(case.body, dict):
        case.body |= {field: ids[name] for field, name in REFERENCES.items() if field in case.body}
    if case.method == "GET" and "id" in (case.path_parameters or ()) and case.path.split("/")[2] in ids:
        case.path_parameters["id"] = ids[case.path.split("/")[2]]
    if isinstance(case.query, dict):
        case.query.pop("wait", None)
    case.call_and_validate(headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}, checks=[not_a_server_error])
