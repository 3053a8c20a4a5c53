import pytest

from tests.support import EXAMPLES
from tests.support.processes import Api, serve


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("server"), "--long-slots", 2) as launched:
        yield launched


@pytest.fixture(scope="module")
def api(server):
    return Api(server.await_url())


@pytest.fixture(scope="module")
def lawn_id(api):
    return api.upload("networks", (EXAMPLES / "lawn.bif").read_bytes())
