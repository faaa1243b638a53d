"""A statement read the other way: its periods as rows, and its lines as columns, each of which has one unit."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from tablet.sql.columns import Column, type_columns
from tablet.sql.english.scene import Scene
from tablet.sql.english.terms import line_term, term_of
from tablet.sql.questions.demands import PART, SUMMABLE, SURE, Reach, labelled
from tablet.sql.questions.layout import UNKNOWN, Layout, is_label, label
from tablet.sql.roles import MEASURE, Meaning, said_by, says_running
from tablet.sql.sense import SETTLED
from tablet.sql.words import OTHER, is_period, moment_of, shape_of, words_of

_MOST_LINES = 60
_ASIDES = frozenset({"change", "%", "growth", "increase", "decrease", "note", "notes", "variance", "同比"})


def period_columns(layout: Layout) -> list[int]:
    """The columns under periods, of the length that most of them have."""
    shapes = {
        place: shape_of(" ".join(levels))
        for place, levels in layout.levels.items()
        if place > layout.stub and levels and all(map(is_period, levels))
    }
    usual = max(shapes.values(), key=list(shapes.values()).count, default=None)
    return [place for place, shape in shapes.items() if shape == usual]


def turned_scene(layout: Layout) -> tuple[Scene, Reach] | None:
    places = period_columns(layout)
    lines = _lines(layout)
    if not lines or layout.stub not in layout.levels:
        return None
    periods = [", ".join(layout.levels[place]) for place in places]
    header = "Year" if all(map(str.isdigit, periods)) else "Period"
    grid = [[header, *map(" ".join, lines.values())]]
    grid += [
        [period, *(layout.value(row, place) for row in lines)] for period, place in zip(periods, places, strict=True)
    ]
    subject, *typed = type_columns(grid)
    subject = replace(subject, number=0, granted=subject.granted | {SURE})
    terms = {subject: term_of(subject, [header])}
    for (row, levels), column in zip(lines.items(), typed, strict=True):
        if column.kind == "number":
            column = _as_line(layout, row, column)
            terms[column] = line_term(levels)
    times = [moment_of(period) for period in periods]
    timed = None not in times and len({len(time or ()) for time in times}) == 1 and len(set(times)) == len(times)
    asides = (
        place for place in range(layout.stub + 1, layout.model.width) if place not in places and layout.name(place)
    )
    alone = all(not _ASIDES.isdisjoint(words_of(layout.name(place))) for place in asides)
    # An answer must be one cell.
    scans = timed and alone and len(places) > 2 and all(len(layout.levels[place]) == 1 for place in places)
    scene = labelled(
        Scene(terms, subject, dict(zip(subject.values, times, strict=True)) if timed else None), (), layout.awkward
    )
    return (scene, Reach.ALL_ROWS if scans else Reach.NAMED_ROWS) if len(terms) > 1 else None


def _lines(layout: Layout) -> dict[int, tuple[str, ...]]:
    """The rows that their heading names, with their section's where it takes both."""
    stub = layout.stub
    paths = {
        row: (label(layout.texts[row][0]) if stub else layout.sections[row], label(layout.texts[row][stub]))
        for row in layout.body
    }
    uses = Counter((section.lower(), name.lower()) for section, name in paths.values())
    headings = Counter(label(texts[stub]).lower() for texts in layout.texts)
    lines: dict[int, tuple[str, ...]] = {}
    for row, (section, name) in paths.items():
        if not is_label(name) or not any(map(str.isalpha, name)) or layout.spans_rows(row, stub):
            continue
        if headings[name.lower()] == 1:
            lines[row] = (name,)
        elif layout.whole and is_label(section) and uses[section.lower(), name.lower()] == 1 and section != name:
            lines[row] = section, name
    return dict(list(lines.items())[:_MOST_LINES])


def _as_line(layout: Layout, row: int, column: Column) -> Column:
    """Only a total and its parts are known to be in one unit."""
    sums = {f"sum {total}" for total, parts in layout.totals.items() if parts and (row == total or row in parts)}
    headers = " ".join(layout.name(place) for place in (layout.stub, *period_columns(layout)[:1]))
    context = f"{headers} {layout.sections[row]} {column.header}"
    rate = (
        said_by(column.header) == "rate"
        or column.meaning.unit.endswith("%")
        or "%" in context
        or "percent" in context.lower()
    )
    meaning = Meaning(MEASURE, not rate, "", frozenset(sums), total=row in layout.totals)
    if column.meaning.running or says_running(context):
        meaning = meaning.as_running()
    flows = (
        not OTHER["money"].isdisjoint(words_of(column.header))
        and meaning.additive
        and OTHER["stock"].isdisjoint(words_of(context))
    )
    granted = {SETTLED, *([SURE] * (UNKNOWN not in column.cells)), *([SUMMABLE] * flows), *([PART] * bool(sums))}
    return replace(column, number=row + 1, meaning=meaning, granted=frozenset(granted))
