import os
from pathlib import Path

import pytest

from engine.formats.networks import read_network
from tests.support import EXAMPLES


@pytest.fixture(scope="session")
def corpus():
    """Public networks and tables with known answers. They are not ours to ship."""
    folder = os.environ.get("BAYESD_CORPUS")
    if not folder:
        pytest.skip("BAYESD_CORPUS is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def lawn():
    return read_network((EXAMPLES / "lawn.json").read_bytes()).network
