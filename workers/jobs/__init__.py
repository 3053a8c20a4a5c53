"""The kinds of job. Listing one here gives it a route, validation and an entry in the OpenAPI document."""

from workers.jobs import learn, query

KINDS = {kind.name: kind for kind in (learn.KIND, query.KIND)}
