"""Which character parts the cells of a text file. `csv.Sniffer` is misled by titles and by decimal commas."""

import re
from collections import Counter
from itertools import islice

from engine import limits
from engine.formats.tables.header import HEAD_ROWS

SEPARATORS = "\t;,|"  # in order of preference; a space is the last resort
NAMED_SEPARATORS = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}

_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"')
_TAB_BETWEEN_CELLS = re.compile(r"[^\s,;|] *+\t[\t ]*+[^\s,;|]")  # any other may be padding
_DECIMAL_COMMA_OR_WORD = re.compile(r"-?[0-9.]+,[0-9]+|[^\t;,| ]+")


def likeliest_separator(content: bytes) -> str:
    """The one that gives the most lines the same number of cells."""
    head = content[: limits.LINE_BYTES].decode(errors="ignore")
    head = "\n".join(islice(filter(str.strip, (line[0] for line in re.finditer(".+", head))), HEAD_ROWS))
    head = _QUOTED.sub('""', head)
    if "\t" in head and not _TAB_BETWEEN_CELLS.search(head):
        head = head.replace("\t", " ")
    lines = [line.strip(" \r") for line in head.split("\n")]
    if "," not in lines[0] and all(map(_DECIMAL_COMMA_OR_WORD.fullmatch, lines[1:] or [","])):
        return max(";\t|", key=lines[0].count)  # one column, in which a comma parts no cells

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines)
        return max((times for count, times in counts.items() if count), default=0)

    best, names = max(SEPARATORS, key=agreement), lines[0].removeprefix("# ").split()
    rows = [line.split() for line in lines[1:]]
    for width, times in Counter(map(len, rows)).most_common(1):
        as_r_writes = re.fullmatch(r'""(?: "")+', lines[0])
        row_names = [row[0] for row in rows if row and row[0] != '""']
        fits = width - len(names) in (0, len(set(row_names)) == len(row_names))
        if (
            width > 1
            and 2 * times >= len(lines)
            and (as_r_writes or (fits and 2 * agreement(best) < len(lines)))
        ):
            return " "
    return best if agreement(best) else ","
