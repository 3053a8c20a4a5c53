"""What is assumed before the data is seen: the prior over structures, and the prior over their tables."""

import math
from typing import NamedTuple

from engine.learning.knowledge import Knowledge

SCORES = ("bdeu", "k2", "bic")
PRIORS = ("fair", "uniform")
FIRST_CAP = 3


class Model(NamedTuple):
    score: str = "bdeu"
    ess: float = 1.0
    prior: str = "fair"
    max_parents: int | None = None
    knowledge: Knowledge = Knowledge()

    @property
    def first_cap(self) -> int:
        """The fewest parents that an exact method must allow."""
        required = (parents.bit_count() for parents in self.knowledge.required.values())
        return max([FIRST_CAP, *required]) if self.max_parents is None else self.max_parents

    def log_family_prior(self, variables: int, parents: int) -> float:
        """A structure's log prior, before edge priors and normalising, is the sum of this over its families."""
        return -math.log(math.comb(variables - 1, parents)) if self.prior == "fair" else 0.0
