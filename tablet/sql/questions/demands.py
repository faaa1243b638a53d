"""What a question asks of a template and its columns beyond a right answer: that a person might ask it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cache

from tablet.sql.columns import Column
from tablet.sql.english.scene import Scene
from tablet.sql.english.terms import Term, holds_numbers
from tablet.sql.roles import MEASURE, NOTE, RANK, YEAR
from tablet.sql.rules import COMPLETE
from tablet.sql.sense import ADDITIVE, MEASURED
from tablet.sql.syntax import RANGES
from tablet.sql.template import Template, compile_template
from tablet.sql.tree import Node, Selection, selections
from tablet.sql.words import NOUNS, head_of, words_of

# Further traits of a column.
SURE = "sure"
"""Each cell is its own row's, is shown as it is written, and is not a total."""
UNMERGED = "unmerged"
"""No cell spans rows, so each is seen as often as it counts."""
SUMMABLE = "summable"
"""Its header or a total says that its rows add up."""
PART = "part"
"""It may be added to its like within a row."""
TELLING = "telling"
"""Its cells are short, and not all the same."""
LABEL = "label"
"""Its cells name things, and do not measure them."""
SUBJECT = "subject"
"""It names the rows."""
KEY = "key"
"""The subject or, if there is none, any label."""
CATEGORY = "category"
"""A label that some rows share."""
EXCLUDABLE = "excludable"
"""A key or a category, so that "other than" makes sense."""
GROUPABLE = "groupable"
"""A category in which no cell could be taken for another."""
BOUNDED = "bounded"
"""People ask for the rows above or below a value of it, as they do not for a running number."""
RANKED = "ranked"
"""People ask for its largest, as they do not for a rank's."""
AVERAGEABLE = "averageable"
"""A measure that is not a running figure, nor a share or an average of something that differs from row to row."""

_SHARES = frozenset(
    {"%", "pct", "percent", "percentage", "share", "率", "占比", "比例", "同比", "average", "avg", "yoy"}
)
_WORD = re.compile(r"\w+|[+#]")


class Reach(IntEnum):
    """How far a template goes, and how far a frame's rows allow."""

    ONE_ROW = 0
    NAMED_ROWS = 1
    """Rows are in one unit, so two can be compared."""
    ALL_ROWS = 2
    """They are of one kind, and can be counted, ranked and added up."""
    ROW_ORDER = 3
    """Above and below mean in the frame what they mean in the image."""


@cache
def reach_of(template: Template) -> Reach:
    if "row_order" in template.operators:
        return Reach.ROW_ORDER
    if any(selection.scans for selection in selections(template.tree)):
        return Reach.ALL_ROWS
    return Reach.NAMED_ROWS if "nesting" in template.operators else Reach.ONE_ROW


def labelled(scene: Scene, others: Sequence[str], unquoted: set[str]) -> Scene:
    """With the traits that depend on which column names the rows."""
    columns = {
        column: replace(
            column,
            granted=column.granted | _label_traits(column, term, scene.subject),
            unquoted=_confusable(column) | unquoted,
        )
        for column, term in scene.terms.items()
    }
    terms = {columns[column]: term for column, term in scene.terms.items()}
    return Scene(terms, scene.subject and columns[scene.subject], scene.moments, others)


def _label_traits(column: Column, term: Term, subject: Column | None) -> set[str]:
    values = [value for value in column.values if value is not None]
    if column.meaning.role == NOTE or len(set(values)) < 2:
        return set()
    if column.meaning.role == MEASURE:
        share = "%" in column.meaning.unit or not _SHARES.isdisjoint(words_of(column.header))
        return {TELLING, BOUNDED, RANKED, *[AVERAGEABLE] * (not share and not column.meaning.running)}
    # Text that is nearly all numbers is a measure that could not be read.
    if column.kind == "text" and column is not subject and holds_numbers(column):
        return {TELLING}
    traits = {TELLING, LABEL}
    if column.meaning.role == YEAR:
        traits |= {BOUNDED, RANKED}
    elif column.meaning.role == RANK and not term.header:
        traits.add(BOUNDED)
    if column is subject or subject is None:
        traits |= {SUBJECT, KEY, EXCLUDABLE} if column is subject else {KEY}
    tied = column.meaning.role == RANK and NOUNS.get(head_of(column.header)) != "index"
    if 10 * len(set(values)) <= 7 * len(values) and not tied:
        traits |= {CATEGORY, EXCLUDABLE} if _confusable(column) else {CATEGORY, EXCLUDABLE, GROUPABLE}
    return traits


def _confusable(column: Column) -> set[str]:
    """Cells that differ from another in case or marks alone; or, where cells repeat, that another one contains."""
    if column.kind != "text":
        return set()
    cells = {cell: f" {' '.join(_WORD.findall(cell.lower()))} " for cell in column.values if isinstance(cell, str)}
    if len(cells) == len(column.cells):
        uses = Counter(cells.values())
        return {cell for cell, words in cells.items() if uses[words] > 1}
    together = "|".join(cells.values())
    return {cell for cell, words in cells.items() if together.count(words) > 1}


@cache
def as_question(text: str) -> Template | None:
    """The template with what a question needs of its columns, or None if nobody would ask it."""
    template = compile_template(text)
    traits: dict[int, set[str]] = defaultdict(set)
    for selection in selections(template.tree):
        if not _is_natural(selection, selection is template.tree):
            return None
        _add_demands(traits, selection, template, selection is not template.tree)
    if not isinstance(template.tree, Selection):
        for side in selections(template.tree):
            traits[side.what.index].add(GROUPABLE)
            if side.where and side.where.op == "=":
                traits[side.where.slots[0]].add(CATEGORY)
        if len({side.what.sql for side in selections(template.tree)}) > 1:
            return None
    return replace(template, slots=tuple(own | traits[slot] | {TELLING} for slot, own in enumerate(template.slots)))


def _is_natural(selection: Selection, outermost: bool) -> bool:
    what, grouped = selection.what, (selection.order or selection.having) if selection.group else None
    counts_a_column = what.op == "count" and what.args[0].op == "slot"
    counts = [arg for arg in what.args if isinstance(arg, Selection) and arg.what.op == "count"]
    mixed = (what.op == "-" and what.args[0].op == "+") or (what.op == "+" and bool(counts or what.aggregates))
    nested_extreme = grouped is not None and any(node.op in ("max", "min") for node in grouped.aggregates)
    # Other shapes ask for the row below, and for the runner-up, in plainer words.
    roundabout = bool(selection.order and selection.order.op == "id" and selection.subqueries) or (
        what.op == "max" and any(sub.what.sql == what.sql for sub in selection.subqueries)
    )
    roundabout |= bool(
        selection.where and selection.where.op in ("in", "not in") and selection.subqueries and selection.where.slots
    )
    return not (counts_a_column or mixed or nested_extreme or roundabout or (outermost and what.op == "id"))


def _add_demands(traits: dict[int, set[str]], selection: Selection, template: Template, inner: bool) -> None:
    def need(node: Node, *wanted: str) -> None:
        for slot in node.slots:
            traits[slot].update(wanted)

    for node in (node for part in selection.parts for node in part.nodes):
        if node.op == "+" and isinstance(first := node.args[0], Selection):
            need(first.what, *[SUMMABLE] * (first.what.op == "slot"))
        elif node.op == "+":
            need(node, PART)
        elif node.op in ("-", "/"):
            for slot in (
                slot for arg in node.nodes for slot in (arg.what if isinstance(arg, Selection) else arg).slots
            ):
                traits[slot].update([MEASURED, *[ADDITIVE] * (node.op == "/")])
        elif node.op in ("sum", "avg", "max", "min"):
            # A dash could stand for 0, which changes no maximum.
            plain = node.op == "max" and node.args[0].op == "slot"
            need(node, SURE, RANKED, *[SUMMABLE] * (node.op == "sum"), *[COMPLETE] * (not plain))
            need(node, *[AVERAGEABLE] * (node.op == "avg"))
        elif node.op in RANGES:
            need(node, *[BOUNDED if node.args[-1].op == "value" else RANKED] * (not node.aggregates))
        elif node.op == "distinct":
            need(node, GROUPABLE, SURE)
    for part in filter(None, (selection.group, selection.what if selection.distinct else None)):
        need(part, GROUPABLE, SURE)
    if selection.group and any(node.sql == "count(*)" for part in selection.parts for node in part.aggregates):
        need(selection.group, UNMERGED)
    lists = not (inner or selection.group) and selection.scans and not _picks_one(selection)
    if lists and selection.what.op == "slot" and not (selection.order and selection.order.op != "id"):
        need(selection.what, LABEL)
    if selection.order:
        need(selection.order, SURE)
        need(selection.what, *[SUBJECT] * (len(selection.order.slots) > 1))
        need(selection.order, *[RANKED] * (not selection.group))
    tests, counts = selection.where.joined_by("and") if selection.where else (), selection.what.op == "count"
    for test in (leaf for either in tests for leaf in either.joined_by("or")):
        left, right = test.args[0], test.args[-1]
        if selection.scans:
            need(test, SURE, *[COMPLETE] * ("null" not in test.op))
        if left.op != "slot" or test.op not in ("=", "!=", "in", "not in"):
            continue
        if isinstance(right, Selection):
            need(left, *[GROUPABLE] * (right.what.op == "slot"))
        elif test.op in ("!=", "not in"):
            need(
                left,
                CATEGORY if counts or selection.group or (len(tests) > 1 and not selection.subqueries) else EXCLUDABLE,
            )
        elif test.op == "in" or test not in tests:
            # "A or B" in one column may name rows. The one that is selected must, unless it is grouped by.
            alone = selection.where and len(selection.where.slots) == 1 and not counts and not selection.group
            need(left, CATEGORY if not alone else SUBJECT if selection.what.sql == left.sql else EXCLUDABLE)
        elif right.op == "value" and "number" not in template.slots[left.index]:
            shared = selection.scans or len(tests) > 1
            names_a_row = not selection.scans and len(tests) == 1 and (inner or selection.what.op != "slot")
            anchors = inner and selection.what.op == "id" and not selection.order
            need(left, KEY if names_a_row or anchors else CATEGORY if shared else LABEL)
        elif right.op == "value":
            need(selection.what, SUBJECT)


def _picks_one(selection: Selection) -> bool:
    where = selection.where
    placed = where is not None and where.op == "=" and where.args[0].op == "id"
    return selection.limit == 1 or placed or selection.ranking[0] is not where
