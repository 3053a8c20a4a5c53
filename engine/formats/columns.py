"""What a column's cells mean: which are gaps, which are the same state, and whether it is a variable at all."""

import dataclasses
import re
from decimal import Decimal

import numpy as np

from engine import limits
from engine.dataset import MISSING, Column
from engine.errors import listed, quoted

MOST_WHOLE_NUMBERS = 20

_MISSING = re.compile(r"|\?|NA|\.|(?i:n/a|nan|null|<na>)|#(?:N/A|DIV/0!|VALUE!|NULL!|NUM!|REF!|NAME\?)")
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE][+-]?[0-9]{1,2})?")
_QUOTED_AFTER_PADDING = re.compile(r'\s+"([^"]*)"\s*')


def trimmed(cell: str) -> str:
    match = _QUOTED_AFTER_PADDING.fullmatch(cell)
    return (match[1] if match else cell).strip()


def number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def with_states(column: Column, observations: int) -> tuple[Column, list[str]]:
    """The column as a variable, or else with the reason why it is none; and notes on what was decided."""
    texts = [trimmed(value) for value in column.values]
    marks = sorted(set(filter(_MISSING.fullmatch, texts)))
    present = sorted(set(texts).difference(marks))
    subject = f"Column {quoted(column.name)}"
    reason = _reason_to_set_aside(column.name, present)
    labels = {} if reason else _labels(column, texts, present)
    states = list(dict.fromkeys(labels.values()))
    if len(states) > min(limits.COLUMN_STATES, max(MOST_WHOLE_NUMBERS, observations / 2)):
        reason = f"with {len(states):,} different values it looks like identifiers or free text"
    if reason:
        column = dataclasses.replace(column, set_aside=reason)
        return column, [column.note]

    notes = [f"{subject} has missing values, written as {listed(marks)}."] if marks else []
    if respelt := [value for value, text in zip(column.values, texts) if labels.get(text, value) != value]:
        notes.append(f"{subject}: {listed(respelt)} took the spelling of an equal value, or lost padding.")
    state_of = {text: states.index(label) for text, label in labels.items()}
    return dataclasses.replace(
        column, states=states, state_of_value=[state_of.get(t, MISSING) for t in texts]
    ), notes


def _reason_to_set_aside(name: str, present: list[str]) -> str | None:
    if not name:
        return "it has no name"
    if not present:
        return "it holds no values"
    if len(present) > 4 * limits.COLUMN_STATES:  # too many, even if each state has every spelling
        return f"with {len(present):,} different values it looks like identifiers, measurements or free text"
    numbers = [value for text in present if (value := number(text.replace(",", "."))) is not None]
    if 2 * len(numbers) > len(present) and any(value != int(value) for value in numbers):
        return "it holds measurements. Put them in a few bins to use it"
    if 2 * len(numbers) > len(present) and len(set(numbers)) > MOST_WHOLE_NUMBERS:
        return (
            f"it holds {len(set(numbers)):,} numbers. Put them in at most {MOST_WHOLE_NUMBERS} bins to use it"
        )
    return None


def _labels(column: Column, texts: list[str], present: list[str]) -> dict[str, str]:
    """The state that each text stands for, in the order of the states."""
    if all(map(_NUMBER.fullmatch, present)):
        return {text: str(int(Decimal(text))) for text in sorted(present, key=Decimal)}
    keys = {text: _spelling_key(text) for text in present}
    if len(set(keys.values())) == len(present):
        return dict(zip(present, present))
    by_rising_use = [
        texts[index] for index in np.bincount(column.cells, minlength=len(texts)).argsort(kind="stable")
    ]
    commonest = {keys[text]: text for text in by_rising_use if text in keys}
    return dict(sorted(((text, commonest[keys[text]]) for text in present), key=lambda pair: pair[1]))


def _spelling_key(text: str) -> str:
    """Words are the same in lower case, upper case and capitalised. Short codes, such as AA and Aa, are not."""
    is_word = sum(map(str.isalpha, text)) >= 3 or text.lower() in ("no", "y", "n")
    plainly_cased = text in (text.lower(), text.upper(), text.capitalize(), text.title())
    return text.lower() if is_word and plainly_cased else text
