"""The kinds of job. Listing one here gives it a route, validation and an entry in the OpenAPI document."""

from workers.jobs import (
    chain,
    independence,
    learn,
    most_probable,
    next_observation,
    query,
    reorder,
    sample,
    search,
    support,
)
from workers.jobs.kind import JobKind

_MODULES = (
    learn,
    search,
    support,
    query,
    most_probable,
    next_observation,
    independence,
    reorder,
    sample,
    chain,
)

KINDS: dict[str, JobKind] = {module.KIND.name: module.KIND for module in _MODULES}
