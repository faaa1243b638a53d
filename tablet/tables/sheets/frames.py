"""Reading labelled columns of values: pandas' DataFrames and Stylers, and what Parquet holds."""

import copy
import datetime
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from html import escape
from typing import Any

import numpy as np

from tablet.tables.model import NoTableError, TableError, check_size
from tablet.tables.sheets.sheet import Declared, Sheet, repeated_labels
from tablet.tables.web_page import visible_tables

Column = tuple[tuple[str, ...], Sequence[Any]]
"""A label for each level of the header, and the values, with None for a missing one."""


def read_frame(frame: Any) -> Sheet:
    check_size(len(frame) + 1, frame.shape[1])
    index: list[Column] = [
        (("" if level.name is None else str(level.name),), values_of(level))
        for level in map(frame.index.get_level_values, range(frame.index.nlevels))
    ]
    levels = [_texts("", values_of(frame.columns.get_level_values(n))) for n in range(frame.columns.nlevels)]
    labels = zip(*levels, strict=True)
    return labelled_sheet(index, [(label, values_of(frame.iloc[:, n])) for n, label in enumerate(labels)])


def styler_to_html(styler: Any) -> str:
    """As a notebook shows it, but whole, and with values as text unless a formatter has made markup of them."""
    import pandas as pd

    check_size(len(styler.data) + 1, styler.data.shape[1])
    styler = copy.deepcopy(styler)
    for name in ("_display_funcs", "_display_funcs_index", "_display_funcs_columns"):
        shows = getattr(styler, name)
        default = _escaping(shows.default_factory())
        own = {place: _escaping(show) for place, show in shows.items()}
        setattr(styler, name, defaultdict(lambda default=default: default, own))  # type: ignore[misc]
    whole = ("styler.render.max_elements", 2**62, "styler.render.max_rows", None, "styler.render.max_columns", None)
    with pd.option_context(*whole):
        tables = list(filter(None, visible_tables(styler.to_html(), "The Styler")))
    if not tables:
        raise NoTableError("The Styler shows no cell.")
    return tables[0]


def labelled_sheet(index: list[Column], data: list[Column]) -> Sheet:
    """The index's names stand in the last row of the header, and a group's name spans its columns."""
    if len(index) == 1 and index[0][0] == ("",) and _numbers_rows(index[0][1]):
        index = []
    depth = max((len(label) for label, _ in data), default=1)
    columns = [[*[""] * (depth - len(label)), *label, *_texts(label[-1], values)] for label, values in (*index, *data)]
    lines = ({n: text for n, text in enumerate(line) if text} for line in zip(*columns, strict=True))
    rows = {number: row for number, row in enumerate(lines) if row}
    merges = repeated_labels({n: rows[n] for n in range(depth - 1) if n in rows}, range(len(index), len(columns)))
    return Sheet(rows, merges, [Declared("", (0, 0, max(rows, default=0), len(columns)), depth, len(index))])


def values_of(column: Any) -> list[Any]:
    return [None if missing else value for value, missing in zip(column.array, column.isna(), strict=True)]


def _numbers_rows(index: Sequence[Any]) -> bool:
    """Sorting and filtering leave any whole numbers, so only years can be told from them."""
    whole = all(isinstance(value, int | np.integer) and not isinstance(value, bool) for value in index)
    return whole and not all(1500 <= value <= 2200 for value in index)


def _texts(name: str, values: Sequence[Any]) -> list[str]:
    # pandas stores dates as midnights.
    if all(value is None or (isinstance(value, datetime.datetime) and _is_midnight(value)) for value in values):
        values = [value and value.date() for value in values]

    def text(value: Any) -> str:
        if isinstance(value, str):
            return value.strip()
        if isinstance(value, float | np.floating):
            # NumPy prints a 32-bit 0.1 as 0.1. Nobody can count the zeros of a p-value such as 1e-45.
            write = (
                np.format_float_positional
                if not value or 1e-9 < abs(float(value)) < 1e21
                else np.format_float_scientific
            )
            return "" if np.isnan(value) else write(value, trim="-")
        if isinstance(value, Decimal):
            return f"{value:f}"
        if isinstance(value, datetime.timedelta) and value < datetime.timedelta():
            return f"-{-value}"  # Python would write an hour less as `-1 day, 23:00:00`.
        if isinstance(value, list | dict | np.ndarray):
            return json.dumps(
                value.tolist() if isinstance(value, np.ndarray) else value, ensure_ascii=False, default=text
            )
        if isinstance(value, bytes):
            raise TableError(f"The column {name!r} holds bytes, not text. Drop it or decode it.")
        return "" if value is None else str(value)

    return list(map(text, values))


def _is_midnight(moment: datetime.datetime) -> bool:
    return moment.time() == datetime.time()


def _escaping(show: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: escape(shown) if (shown := str(show(value))) == str(value) else shown
