"""The kinds of job. Listing one here gives it a route, validation and an entry in the OpenAPI document."""

from workers.jobs import (
    chain,
    effect,
    fit,
    independence,
    learn,
    most_probable,
    next_observation,
    predict,
    query,
    reorder,
    sample,
    search,
    support,
    validate,
)
from workers.jobs.kind import JobKind

_MODULES = (
    learn,
    search,
    support,
    fit,
    validate,
    query,
    effect,
    predict,
    most_probable,
    next_observation,
    independence,
    reorder,
    sample,
    chain,
)

KINDS: dict[str, JobKind] = {module.KIND.name: module.KIND for module in _MODULES}
