"""Which cells a spreadsheet would run. They are written with an apostrophe before them."""

FORMULA = r"^\s*[=@+-]"
NUMBER_OR_SIGN = r"^[+-][0-9.,]*(?:[eE][+-]?[0-9]+)?$"  # these look like a formula, but are none
