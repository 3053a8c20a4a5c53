"""What is assumed before the data is seen: the prior over structures, and the prior over their tables."""

import math
from fractions import Fraction
from typing import NamedTuple

from engine.compiled import FloatArray
from engine.learning.knowledge import Knowledge

SCORES = ("bdeu", "k2", "bic")
PRIORS = ("fair", "uniform")


class Model(NamedTuple):
    score: str = "bdeu"
    ess: float = 1.0
    prior: str = "fair"
    max_parents: int | None = None
    knowledge: Knowledge = Knowledge()

    def pseudo_count(self, table_cells: float | FloatArray) -> float | FloatArray:
        """The Dirichlet prior's weight on each cell of a table of this size. BIC borrows BDeu's."""
        return 1.0 if self.score == "k2" else self.ess / table_cells

    def family_weight(self, variables: int, parents: int) -> Fraction:
        """A structure's prior weight is the product of this over its families."""
        return Fraction(1, math.comb(variables - 1, parents) if self.prior == "fair" else 1)

    def log_normaliser(self, variables: int, max_parents: int) -> float:
        """The log of the total prior weight of all DAGs with at most so many parents.

        This is Robinson's recursion over the number of sinks, in exact arithmetic as its terms alternate.
        """
        within = [
            sum(
                math.comb(pool, k) * self.family_weight(variables, k)
                for k in range(min(pool, max_parents) + 1)
            )
            for pool in range(variables)
        ]
        totals = [Fraction(1)]
        for size in range(1, variables + 1):
            terms = (
                math.comb(size, rest) * (-within[rest]) ** (size - rest) * totals[rest]
                for rest in range(size)
            )
            totals.append(-sum(terms, Fraction(0)))
        return math.log(totals[-1].numerator) - math.log(totals[-1].denominator)
