"""Which character parts the cells of a text file. `csv.Sniffer` is misled by titles and by decimal commas."""

import re
from collections import Counter
from itertools import islice

from engine import limits
from engine.formats.tables.header import HEAD_ROWS

SEPARATORS = "\t;,|"  # in order of preference; a space is the last resort
NAMED_SEPARATORS = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}

_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"')
_DECIMAL_COMMA_OR_WORD = re.compile(r"-?[0-9.]+,[0-9]+|[^\t;,| ]+")


def likeliest_separator(content: bytes) -> str:
    """The one that gives the most lines the same number of cells."""
    head = content[: limits.LINE_BYTES].decode(errors="ignore")
    head = "\n".join(islice(filter(str.strip, (line[0] for line in re.finditer(".+", head))), HEAD_ROWS))
    lines = [line.strip(" \r") for line in _QUOTED.sub('""', head).split("\n")]
    if "," not in lines[0] and all(map(_DECIMAL_COMMA_OR_WORD.fullmatch, lines[1:] or [","])):
        return max(";\t|", key=lines[0].count)  # one column, in which a comma parts no cells

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines)
        return max((times for count, times in counts.items() if count), default=0)

    best = max(SEPARATORS, key=agreement)
    for words, times in Counter(len(line.split()) for line in lines[1:]).most_common(1):
        as_r_writes = re.fullmatch(r'""(?: "")+', lines[0])
        nothing_else = 2 * agreement(best) < len(lines) and words - len(lines[0].split()) in (0, 1)
        if words > 1 and 2 * times >= len(lines) and (as_r_writes or nothing_else):
            return " "
    return best if agreement(best) else ","
