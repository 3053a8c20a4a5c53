"""Which method can take a problem, as far as its size alone tells."""

from collections.abc import Sequence

from engine import limits
from engine.errors import TooLarge, magnitude
from engine.learning.exact import effort
from engine.learning.model import Model
from engine.learning.scoring.all_sets import MOST_VARIABLES

METHODS = ("enumeration", "exact", "mcmc")


def check_memory(variables: int, cap: int, is_posterior: bool, memory_limit: float) -> None:
    needed = effort.memory(variables, cap if variables <= MOST_VARIABLES else 0, is_posterior)
    if needed > (limit := min(limits.LEARNING_BYTES, memory_limit)):
        raise TooLarge(
            f'Learning by "exact" with {variables:,} variables and up to {cap} parents needs about '
            f"{magnitude(-(-needed // 2**20))} MB; the limit is {limit / 2**20:,.0f} MB.",
            'Use "mcmc", list fewer in "variables", or lower "max_parents".',
        )


def possible_methods(
    requested: str, variables: int, model: Model, is_posterior: bool, memory_limit: float
) -> Sequence[str]:
    """In the order in which to try them."""
    is_enumeration = requested == "enumeration"
    if variables > (most := limits.ENUMERATION_VARIABLES if is_enumeration else limits.LEARNING_VARIABLES):
        raise TooLarge(
            f'Learning by "{requested}" takes at most {most:,} variables, and this has {variables:,}.',
            f'List fewer in "variables"{", or use another method" * is_enumeration}.',
        )
    if requested not in ("auto", "exact"):
        return [requested]
    try:
        check_memory(variables, min(model.first_cap, variables - 1), is_posterior, memory_limit)
    except TooLarge:
        if requested == "exact":
            raise
        return ["mcmc"]
    return ["exact"] if requested == "exact" else ["exact", "mcmc"]
