"""The Bayesian Interchange Format, as JavaBayes, bnlearn and aGrUM write it.

Whole blocks are matched by regular expressions and whole tables converted by NumPy, because a loop over
tokens would take seconds on the large public networks.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.compiled import FloatArray, FloatMatrix
from engine.domain import Domain
from engine.errors import InvalidInput, quoted
from engine.formats.network_file import NetworkFile
from engine.formats.text import unreadable
from engine.network import checked_domain, checked_network, row_name, table_shapes

SIGNATURE = re.compile(r"\bvariable\b[^{}]{1,1000}\{")

_QUOTE_OR_COMMENT = re.compile(r'"([^"\n]*)"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_BLOCK = re.compile(r"\s*+(network|variable|probability)\b([^{}]*+)\{((?:[^{}]++|\{[^{}]*+\})*+)\};?")
_PROPERTY = re.compile(r"(?:\A|(?<=;))\s*+property\b[^;]*+;")
_TYPE = re.compile(r"\s*type\s+discrete\s*\[\s*(\d{1,9})\s*\]\s*\{([^{}]*)\}\s*+;?\s*")
_FAMILY = re.compile(r"\s*\((.*)\)\s*", re.DOTALL)
_ENTRY = re.compile(r"\s*+(?:\(([^);]*+)\)|(table|default)\b|)([^;]*+);")
_QUOTE_MARK = "\0"  # decoded text never holds it


class _Block(NamedTuple):
    header: str
    body: str
    position: int


class _Source:
    """The text without comments, and with quoted names set aside so that their punctuation is inert."""

    def __init__(self, text: str) -> None:
        self.quotes: dict[str, str] = {}
        self.text = _QUOTE_OR_COMMENT.sub(self._set_aside, text) if '"' in text or "/" in text else text

    def _set_aside(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return " " + "\n" * match[0].count("\n")
        token = f"{_QUOTE_MARK}{len(self.quotes)}"
        self.quotes[token] = match[1]
        return f" {token} "

    def names(self, text: str) -> list[str]:
        words = text.replace(",", " ").split()
        return [self.quotes.get(word, word) for word in words] if self.quotes else words

    @contextlib.contextmanager
    def at(self, position: int) -> Iterator[None]:
        """Add the line number to any complaint raised inside."""
        try:
            yield
        except InvalidInput as error:
            line = self.text.count("\n", 0, position) + 1
            raise InvalidInput(f"Line {line}: {error.detail}", error.code) from None

    def blocks(self) -> dict[str, list[_Block]]:
        blocks: dict[str, list[_Block]] = {"network": [], "variable": [], "probability": []}
        position = 0
        while match := _BLOCK.match(self.text, position):
            body = _PROPERTY.sub("", match[3]) if "property" in match[3] else match[3]
            blocks[match[1]].append(_Block(match[2], body, match.start(1)))
            position = match.end()
        if rest := self.text[position:].lstrip():
            with self.at(len(self.text) - len(rest)):
                raise unreadable(
                    'A complete BIF block, "network", "variable" or "probability", should start here.'
                )
        return blocks


def read(text: str) -> NetworkFile:
    source = _Source(text)
    blocks = source.blocks()
    declared = [_variable(source, block) for block in blocks["variable"]]
    domain = checked_domain([name for name, _ in declared], [states for _, states in declared])
    families = _families(source, domain, blocks["probability"])
    parents = [family for family, _ in families]
    tables = []
    for variable, ((family, block), shape) in enumerate(zip(families, table_shapes(domain, parents))):
        with source.at(block.position):
            tables.append(_table(source, domain, variable, family, block.body, shape))
    name = " ".join(word for block in blocks["network"][:1] for word in source.names(block.header))
    return NetworkFile(
        name if name not in ("", "unknown") else None, *checked_network(domain, parents, tables)
    )


def _variable(source: _Source, block: _Block) -> tuple[str, list[str]]:
    with source.at(block.position):
        names, declaration = source.names(block.header), _TYPE.fullmatch(block.body)
        if len(names) != 1 or not declaration:
            raise unreadable('A variable must read "variable NAME { type discrete [ N ] { STATES }; }".')
        states = source.names(declaration[2])
        if len(states) != int(declaration[1]):
            raise unreadable(
                f"Variable {quoted(names[0])} declares {declaration[1]} states but lists {len(states)}. "
                "Put names that hold spaces or commas in double quotes."
            )
    return names[0], states


def _families(source: _Source, domain: Domain, blocks: list[_Block]) -> list[tuple[list[int], _Block]]:
    """Each variable's parents, and the block with its table."""
    families = {}
    for block in blocks:
        with source.at(block.position):
            header = _FAMILY.fullmatch(block.header)
            names = source.names(header[1].replace("|", " ")) if header else []
            if not names:
                raise unreadable('A table must start "probability ( VARIABLE | PARENTS ) {".')
            variable, *parents = domain.variables(names)
            if variable in families:
                raise unreadable(f"Variable {quoted(names[0])} has a second probability block. Remove one.")
            families[variable] = parents, block
    for variable, name in enumerate(domain.names):
        if variable not in families:
            raise unreadable(f"Variable {quoted(name)} has no probability block. Add one.")
    return [families[variable] for variable in range(len(domain))]


def _table(
    source: _Source, domain: Domain, variable: int, parents: list[int], body: str, shape: tuple[int, int]
) -> FloatMatrix:
    subject = f"The table of {quoted(domain.names[variable])}"
    body, last_semicolon, rest = body.rpartition(";")
    if rest.strip():
        raise unreadable(f'{subject} lacks a ";" after its last entry.')
    entries = _ENTRY.findall(body + last_semicolon)
    keyed = [entry for entry in entries if entry[0]]
    whole = [numbers for key, word, numbers in entries if not key and word != "default" and numbers]
    defaults = [numbers for _, word, numbers in entries if word == "default"]
    if len(whole) + len(defaults) > 1:
        raise unreadable(f'{subject} has more than one "table" or "default" entry. Keep one.')
    table = np.empty(shape)
    if whole:  # the variable's own state changes slowest
        table[:] = _numbers(whole, table.size, subject).reshape(shape[::-1]).T
    elif defaults:
        table[:] = _numbers(defaults, shape[1], subject)
    rows = _rows(source, domain, parents, [key for key, _, _ in keyed], subject)
    given = np.bincount(rows, minlength=shape[0])
    if given.max() > 1:
        raise unreadable(f"{subject} gives {row_name(domain, parents, int(given.argmax()))} twice.")
    if not (whole or defaults or given.all()):
        raise unreadable(f"{subject} lacks {row_name(domain, parents, int(given.argmin()))}.")
    table[rows] = _numbers([numbers for _, _, numbers in keyed], shape[1], subject)
    return table


def _rows(source: _Source, domain: Domain, parents: list[int], keys: list[str], subject: str) -> list[int]:
    """The row that each key, such as "yes, low", stands for."""
    usual: dict[str, int] = {}
    if not source.quotes and len(keys) == domain.cells(parents):
        spellings = map(", ".join, product(*(domain.states[parent] for parent in parents)))
        usual = dict(zip(spellings, range(len(keys))))

    def row_of(key: str) -> int:
        states = source.names(key)
        if len(states) != len(parents):
            raise unreadable(
                f"{subject} has a row keyed by {len(states)} states, for {len(parents)} parents."
            )
        row = 0
        for parent, state in zip(parents, states):
            row = row * domain.sizes[parent] + domain.state(parent, state)
        return row

    return [usual[key] if key in usual else row_of(key) for key in keys]


def _numbers(entries: Sequence[str], width: int, subject: str) -> FloatArray:
    """A row of `width` numbers from each entry."""
    words = " ; ".join([*entries, ""]).replace(",", " ").split()
    if len(words) != len(entries) * (width + 1) or set(words[width :: width + 1]) - {";"}:
        found = next(count for entry in entries if (count := len(entry.replace(",", " ").split())) != width)
        raise unreadable(f"{subject} has an entry of {found:,} numbers where {width:,} belong.")
    del words[width :: width + 1]
    try:
        return np.array(words, np.float64).reshape(len(entries), width)
    except ValueError as error:
        word = str(error).partition(": ")[2].strip("'")
        raise unreadable(f"{subject} holds {quoted(word)}, which is not a number.") from None
