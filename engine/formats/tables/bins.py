"""A column of measurements or dates, put in bins."""

import numpy as np

from engine.cuts import Cuts, choose_cuts
from engine.dataset import MISSING, Column
from engine.errors import InvalidInput, listed, quoted
from engine.formats.tables.reading import Reading
from engine.formats.text import ambiguous

_RULES = {"quantile": "of about equal counts", "width": "of equal width"}


def binned(reading: Reading) -> Column:
    reading.insist_on_numbers()
    cells, options, numbers, subject = reading.cells, reading.options, reading.numbers, reading.subject
    kind = "dates" if reading.dates else "numbers"
    if options.cuts is None:
        cuts = choose_cuts(numbers, reading.weights, options.bins, options.binning, reading.dates)
    else:
        cuts = Cuts.of(options.cuts, f"column {quoted(cells.name)}")
    if cuts.dates != reading.dates and reading.numeric.any():
        raise InvalidInput(f"{subject} holds {kind}, so its cuts must too.")
    states, count = options.states or cuts.labels(), len(cuts.points) + 1
    if not cuts.fit(states):
        raise InvalidInput(f'{subject} has {count} bins, so "states" must name that many.')

    codes = np.where(np.isnan(numbers), MISSING, cuts.bins(numbers)).astype(np.int16)
    strays = reading.strays | (reading.numeric & np.isnan(numbers))
    for index in np.flatnonzero(strays)[: len(states)].tolist():
        if cells.texts[index] in states:  # a cell may name its bin, as those of a sample do
            codes[index], strays[index] = states.index(cells.texts[index]), False
    if strays.any():
        raise ambiguous(
            f"{reading.table.where(cells, strays)}, among {kind}. Correct it, "
            'list it as "missing", leave its row out by "skip_rows", or set the column\'s "type".'
        )
    rule = "as given" if options.cuts is not None else _RULES[options.binning]
    reading.notes.append(f"{subject} was put in {count} bin(s) {rule}: {listed(states)}.")
    binning = (options.bins, options.binning) if options.cuts is None and not options.states else None
    return reading.column(states=states, state_of_value=codes, cuts=cuts, binning=binning)
