"""Names that every tool can read, and a property from which this one gets the real names back."""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple
from urllib.parse import quote, unquote

import orjson

from engine import limits
from engine.domain import Domain, Traits
from engine.errors import InvalidInput, listed

PROPERTY = "bayesd"

Spelling = Callable[[str], str]

# Words that some reader takes for syntax.
_KEYWORDS = """network variable probability property type discrete table default net node potential data states
label position name class continuous decision utility function instance temporal experience"""
_RESERVED = frozenset(_KEYWORDS.split())
_SIGNS = {"<=": " le ", ">=": " ge ", "<": " lt ", ">": " gt ", "+": " plus ", "?": " unknown "}
_SIGN = re.compile(r"[<>]=?|\+|\A\?\Z")
_MINUS = re.compile(r"(?<!\w)-(?=[0-9.]|\Z)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def identifier(text: str) -> str:
    """ASCII letters, digits and underscores, from a letter on."""
    if not (text.isascii() and text.isidentifier()):
        text = _MINUS.sub(" minus ", _SIGN.sub(lambda sign: _SIGNS[sign[0]], text))
        text = "_".join(
            re.findall(r"\w+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode())
        )
    return f"{text}_" if text in _RESERVED else text if text[:1].isalpha() else f"x{text}"


def identifier_or_digits(text: str) -> str:
    return text if re.fullmatch(r"0|[1-9][0-9]{0,8}", text) else identifier(text)


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text).strip() or "x"


def spelt(names: Sequence[str], spelling: Spelling) -> list[str]:
    """Distinct spellings. A name that needs no change keeps its own."""
    spellings = list(map(spelling, names))
    taken = {name for name, own in zip(names, spellings) if name == own}
    suffixes = count(2)
    for index, (name, stem) in enumerate(zip(names, spellings)):
        if name != stem:
            spellings[index] = stem = stem[: limits.NAME_CHARACTERS - 10]
            while spellings[index] in taken:
                spellings[index] = f"{stem}_{next(suffixes)}"
            taken.add(spellings[index])
    return spellings


class Spelt(NamedTuple):
    """A variable as a file can hold it."""

    name: str
    states: list[str]
    label: str | None
    position: tuple[float, float] | None
    original: str | None  # the value of PROPERTY, if anything would be lost without it

    def properties(self, label_form: str) -> Iterator[str]:
        """As BIF and XMLBIF have them."""
        if self.position:
            yield "position = ({:.10g}, {:.10g})".format(*self.position)
        if self.label:
            yield f"label = {label_form.format(self.label)}"
        if self.original:
            yield f"{PROPERTY} = {label_form.format(self.original)}"


def spelt_variables(domain: Domain, names: Spelling, states: Spelling, labels: Spelling) -> list[Spelt]:
    variables = []
    for index, name in enumerate(spelt(domain.names, names)):
        real_name, traits = domain.names[index], domain.traits[index]
        own_states = spelt(domain.states[index], states)
        label = labels(traits.label or real_name) if traits.label or name != real_name else None
        entry = domain.entry(index)
        entry.pop("position", None)
        intact = (name, own_states, label, None) == (real_name, entry["states"], traits.label, traits.cuts)
        original = None if intact else quote(orjson.dumps([name, own_states, entry]), safe="")
        variables.append(Spelt(name, own_states, label, traits.position, original))
    return variables


def restored(domain: Domain, originals: Sequence[str | None]) -> tuple[Domain, list[str]]:
    """The domain as it was exported, but for variables that were edited since; and notes."""
    if not any(originals):
        return domain, []
    variables = list(zip(domain.names, domain.states, domain.traits))
    taken, stale = set(domain.names), []
    for index, original in enumerate(originals):
        if not original:
            continue
        found = _original(original, *variables[index])
        if found and (found[0] == domain.names[index] or found[0] not in taken):
            variables[index] = found
            taken.add(found[0])
        else:
            stale.append(domain.names[index])
    note = (
        f"{listed(stale)} changed after being exported, so the names and cuts saved then were not restored."
    )
    return Domain(*map(list, zip(*variables))), [note] if stale else []


def _original(
    text: str, name: str, states: Sequence[str], traits: Traits
) -> tuple[str, Sequence[str], Traits] | None:
    with contextlib.suppress(ValueError, TypeError, LookupError, AttributeError, InvalidInput):
        *written, entry = orjson.loads(unquote(text))
        real, real_states = Traits.of(entry)._replace(position=traits.position), list(entry["states"])
        texts = [entry["name"], "" if real.label is None else real.label, *real_states]
        if (
            written == [name, states]
            and all(isinstance(text, str) and len(text) <= limits.NAME_CHARACTERS for text in texts)
            and len(set(real_states)) == len(real_states) == len(states)
            and (not real.cuts or real.cuts.fit(real_states))
        ):
            return entry["name"], real_states, real
    return None
