"""The ways to read a table as rows and columns that can be queried: whole, a section at a time, or year by year."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from tablet.sql.columns import Column, type_columns
from tablet.sql.english.grammar import listed, quote
from tablet.sql.english.scene import Scene
from tablet.sql.english.terms import Term, are_english, term_of
from tablet.sql.numbers import has_currency
from tablet.sql.questions.demands import PART, SUMMABLE, SURE, UNMERGED, Reach, labelled
from tablet.sql.questions.layout import UNKNOWN, Layout, is_label, label
from tablet.sql.questions.periods import period_columns, turned_scene
from tablet.sql.roles import CODE, MEASURE, NAME, NOTE, RANK, YEAR, Meaning, mixes_units, said_by
from tablet.sql.rules import WHOLE
from tablet.sql.sense import SETTLED
from tablet.sql.words import AMOUNTS, NOUNS, OTHER, head_of, is_period, words_of


@dataclass(frozen=True)
class Frame:
    layout: Layout
    scene: Scene
    records: Sequence[int]
    """The table's rows that are its rows; or, if it is turned, the table's columns."""
    reach: Reach
    opening: str = ""
    """The sentence that confines a question to it."""
    exclusion: str = ""
    """The one that says what a question on all its rows must pass over."""
    turned: bool = False

    @property
    def columns(self) -> list[Column]:
        """Each is numbered by its place in the table, from 1. The periods of a turned frame are column 0."""
        return list(self.scene.terms)

    def cell(self, record: int, column: Column) -> tuple[int, int]:
        layout, place = self.layout, self.records[record]
        if not self.turned:
            return layout.corners[place][column.number - 1]
        dated = (row for row in reversed(layout.header) if is_period(label(layout.texts[row][place])))
        return layout.corners[column.number - 1 if column.number else next(dated)][place]


def frames_of(layout: Layout) -> list[tuple[float, Callable[[], Frame | None]]]:
    """Each with its share of the questions. Most tables use few of theirs, so they are made when first needed."""
    if len(layout.levels) < 2 or len(layout.body) < 2:
        return []
    alike = _rows_are_alike(layout)
    frames: list[tuple[float, Callable[[], Frame | None]]] = [(3 if alike else 1, partial(_whole, layout, alike))]
    sections = list(_sections(layout))
    frames += [(1 / len(sections), partial(_section, layout, rows, alike)) for rows in sections]
    if not (alike or sections) and layout.totals and _sums_all_above(layout, total := min(layout.totals)):
        frames.append((3, partial(_above, layout, total)))
    if len(period_columns(layout)) > 1:
        frames.append((2, partial(_turned, layout)))
    return frames


def _whole(layout: Layout, alike: bool) -> Frame:
    """Without its totals if its rows are `alike`. If not, each can only be looked up, and so can a total."""
    if not alike:
        return Frame(layout, _scene(layout, layout.body, False), layout.body, Reach.ONE_ROW)
    names = list(dict.fromkeys(layout.total_label(row) for row in sorted(layout.totals)))
    named = len(names) <= 3 and all(map(is_label, names))
    which = f"{listed(list(map(quote, names)))} row" if names and named else "total row"
    exclusion = f"Leave out the {which}{'s' * (len(layout.totals) > 1)}." if names else ""
    rows = layout.data
    reach = Reach.ROW_ORDER if _are_adjacent(layout, rows) else Reach.ALL_ROWS
    return Frame(layout, _scene(layout, rows, True), rows, reach, exclusion=exclusion)


def _rows_are_alike(layout: Layout) -> bool:
    """Teams and shops are. The lines of a statement are not, unless a total shows that they are its parts."""
    if len(layout.data) < 3 or not layout.whole or layout.doubtful or not layout.are_level(layout.data):
        return False
    if _mix_units(layout, layout.data):
        return False
    if layout.data in layout.totals.values():
        return not _opens_with_a_balance(layout)
    if _headings_are_unsure(layout):
        return False
    lines = [layout.texts[row][layout.stub] for row in layout.data]
    if layout.levels.get(layout.stub) == () and len(set(lines)) < len(lines):
        return False
    measured = OTHER["money"] | OTHER["rate"] | {"number"}
    if 3 * sum(not measured.isdisjoint(words_of(line)) or _names_a_measure(line) for line in lines) >= len(lines):
        return False
    noun = len(words_of(layout.name(0))) < 4 and NOUNS.get(head_of(layout.name(0))) in ("person", "thing", "attribute")
    named = noun or all(map(is_period, lines))
    return (
        named
        or said_by(layout.name(0)) in ("rank", "code", "time")
        or not (any(layout.sections.values()) or len(period_columns(layout)) > 1)
    )


def _mix_units(layout: Layout, rows: list[int]) -> bool:
    return mixes_units(list(map(layout.name, range(layout.model.width))), [layout.texts[row] for row in rows])


def _opens_with_a_balance(layout: Layout) -> bool:
    """It and its movements add up, as the parts of a total do."""
    first = words_of(layout.texts[layout.data[0]][layout.stub])
    return not {"balance", "balances", "beginning", "opening"}.isdisjoint(first)


def _sums_all_above(layout: Layout, total: int) -> bool:
    """As an invoice's subtotal does, whatever taxes follow it."""
    rows, name = layout.totals[total], layout.total_label(total)
    once = sum(label(text) == name for texts in layout.texts for text in dict.fromkeys(texts)) == 1
    if len(rows) < 3 or rows != list(range(layout.header[-1] + 1, total)) or not (once and "total" in name.lower()):
        return False
    return layout.are_level(rows) and not _mix_units(layout, rows) and not _opens_with_a_balance(layout)


def _above(layout: Layout, total: int) -> Frame:
    rows, opening = layout.totals[total], f"Look only at the rows above {quote(layout.total_label(total))}."
    return Frame(layout, _scene(layout, rows, True, proven=True, within=True), rows, Reach.ALL_ROWS, opening)


def _headings_are_unsure(layout: Layout) -> bool:
    """Unless the table starts with one, a row with nothing but its first cell may be data that is missing."""
    inner = [row for row in layout.headings if row < layout.body[-1]]
    unmerged = any(layout.model.rows[row][0].column_span == 1 for row in inner if layout.model.rows[row])
    return unmerged and inner[0] > layout.body[0]


def _names_a_measure(text: str) -> bool:
    return NOUNS.get(head_of(text)) in (*AMOUNTS, "rate")


def _sections(layout: Layout) -> Iterator[list[int]]:
    """The rows from a heading that occurs once to the next heading or total."""
    if _headings_are_unsure(layout) and len(period_columns(layout)) < 2:
        return
    for heading, members in groupby(layout.body, layout.sections.__getitem__):
        rows = list(members)
        rows = rows[: next((n for n, row in enumerate(rows) if row in layout.totals), len(rows))]
        once = sum(label(layout.texts[row][0]).lower() == heading.lower() for row in layout.headings) == 1
        if is_label(heading) and any(map(str.isalnum, heading)) and once and 1 < len(rows) < len(layout.data):
            yield rows


def _section(layout: Layout, rows: list[int], alike: bool) -> Frame:
    proven = [total for total, parts in layout.totals.items() if parts == rows]
    scans = len(rows) > 2 and (alike or bool(proven)) and layout.are_level(rows)
    totalled = any(layout.sections[total] == layout.sections[rows[0]] for total in layout.totals)
    opening = f"Look only at the {quote(layout.sections[rows[0]])} section{', without its total' * totalled}."
    scene = _scene(layout, rows, scans, bool(proven), within=True)
    reach = Reach.ALL_ROWS if scans else Reach.NAMED_ROWS if proven else Reach.ONE_ROW
    return Frame(layout, scene, rows, reach, opening)


def _are_adjacent(layout: Layout, rows: list[int]) -> bool:
    merged = any(cell.row_span > 1 for row in rows for cell in layout.model.rows[row])
    return not merged and rows == list(range(layout.header[-1] + 1, rows[-1] + 1))


def _scene(layout: Layout, rows: list[int], scans: bool, proven: bool = False, within: bool = False) -> Scene:
    places = list(layout.levels)
    grid = [[layout.name(place) for place in places], *([layout.value(row, place) for place in places] for row in rows)]
    typed = type_columns(grid, [] if proven else [n for n, place in enumerate(places) if place in layout.doubtful])
    over_time = any(column.meaning.role == YEAR and len(set(column.values)) == len(rows) for column in typed[:2])
    priced = any("price" in words_of(name) for name in grid[0])
    english = are_english(grid[0])
    terms: dict[Column, Term] = {}
    for place, column in zip(places, typed, strict=True):
        meaning, granted = column.meaning, set(column.granted)
        merged = any(layout.spans_rows(row, place) for row in rows)
        if SETTLED in granted and UNKNOWN not in column.cells:
            granted |= {SURE} if merged else {SURE, UNMERGED}
        stock = over_time and not OTHER["stock"].isdisjoint(words_of(column.header))
        amount = said_by(column.header) == "amount" or (has_currency([meaning.unit]) and not priced)
        # The prices of a list do not add up to anything.
        amount &= head_of(column.header) != "price" or meaning.total
        if merged and meaning.role == MEASURE:
            # The amount belongs to all the rows that it spans together.
            meaning = Meaning(NOTE)
        elif place in layout.added or (amount and not stock):
            granted |= set() if meaning.running else {SUMMABLE, PART}
        # Numbers that lead their rows, under no header that says what they measure, name them.
        leads = not place and said_by(column.header) is None and not meaning.unit and WHOLE in column.traits
        if (leads or not layout.levels[place]) and meaning.role in (MEASURE, RANK):
            meaning = Meaning(CODE)
        term = term_of(replace(column, meaning=meaning), layout.levels[place], english)
        if not scans:
            # Its row may be a rate, so its cells are compared and never added.
            meaning = meaning._replace(additive=False, factor=None)
        header = " ".join(layout.levels[place]) or "heading"
        column = replace(column, header=header, number=place + 1, meaning=meaning, granted=frozenset(granted))
        terms[column] = term
    first = next(iter(terms))
    headings = first if not scans and first.number == layout.stub + 1 and first.meaning.role == NAME else None
    left_out = [] if within else sorted(set(range(layout.header[-1] + 1, layout.model.height)) - set(rows))
    others = [text for row in left_out for text in dict.fromkeys(layout.texts[row])]
    scene = Scene(terms, headings, others=others)
    return labelled(scene, others, layout.awkward if scans else layout.awkward.union(others))


def _turned(layout: Layout) -> Frame | None:
    if (turned := turned_scene(layout)) is None:
        return None
    places = period_columns(layout)
    periods = f"Use only the {turned[0].noun} columns." if len(layout.levels) > len(places) + 1 else ""
    return Frame(layout, turned[0], places, turned[1], exclusion=periods, turned=True)
