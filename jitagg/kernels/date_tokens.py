"""The compiled form of a date pattern, which one kernel prints and another reads.

A program is an `int64` array with a row `(operation, subject, least, most, extra)` for each token.
"""

from __future__ import annotations

import numpy as np

LITERAL = 0
"""The byte `subject`; `extra` is read as well."""
NUMBER = 1
"""The field `subject`, padded to `least` digits and read up to `most`, leaving `extra` digits to the next tokens."""
LOOSE_NUMBER = 2
"""As `NUMBER`, but one digit is enough when reading."""
FRACTION = 3
"""Of a second: `subject` digits at least and `extra` at most are printed, and `least` to `most` are read."""
WORD = 4
"""The field `subject`, whose values from `extra` on are the `WORDS` from `least` up to `most`."""
OFFSET = 5
"""From UTC, in `least` to `most` parts of two digits; `subject` holds the flags below."""
EPOCH = 6
"""A count since 1970, in units of `subject` milliseconds."""
OPEN = 7
"""Starts an optional section. If reading fails within, it goes on at the row `subject`."""
CLOSE = 8
ACCEPT = 9
"""Succeeds if the text is used up and names a real date."""
ZONE = 10
"""Prints the zone's name, or with `extra`, a region's offset after `GMT`. It is read as an `OFFSET`."""
ISO = 11
"""A first row that says that the program takes `2024-01-31T12:00:00` and the like, so a shortcut may read those."""

COLONS, ZULU, ANY_STYLE = 1, 2, 4

YEAR, YEAR_OF_ERA, WEEK_YEAR, SHORT_YEAR, SHORT_WEEK_YEAR, ERA, QUARTER, MONTH, WEEK, DAY_OF_YEAR = range(10)
DAY_OF_MONTH, WEEKDAY, HALF_DAY, HOUR, HOUR_TO_24, HOUR_TO_11, HOUR_TO_12, MINUTE, SECOND, NANO = range(10, 20)
MILLI_OF_DAY, UTC_OFFSET, EPOCH_MILLI, FIELDS = range(20, 24)

_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
NAMES = [*_MONTHS.split(), *_DAYS.split(), "AM", "PM", "BCE", "CE", "Q1", "Q2", "Q3", "Q4"]
WORDS = np.array(NAMES, "S10").view(np.uint8).reshape(len(NAMES), -1)
"""Each name's bytes, ended by a zero."""
SHORT = 3
"""Names are printed this short whatever the pattern, as in Java's root locale, and read short or whole."""
GMT = np.frombuffer(b"GMT", np.uint8).copy()
TENS = 10 ** np.arange(19, dtype=np.int64)
ZERO, PLUS, MINUS, COLON, POINT, LETTER_Z = b"0+-:.Z"
