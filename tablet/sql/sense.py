"""What a template asks of its columns for its queries to make sense: no `sum ( year )`, and no height minus age."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from tablet.sql.syntax import AGGREGATES, ARITHMETIC, COMPARISONS, RANGES
from tablet.sql.tree import Node, Selection, selections

# The traits of a column that follow from its role.
ORDERED = "ordered"
"""Larger and smaller mean something, as they do not for a code."""
SPAN = "span"
"""Differences mean something: it holds measures or years."""
MEASURED = "measured"
ADDITIVE = "additive"
PER_ROW = "per_row"
"""A measure of each row alone, as a running total is not."""
SETTLED = "settled"
"""None of its rows may be a total."""

_NEEDS = {"sum": ADDITIVE, "+": ADDITIVE, "avg": PER_ROW, "*": MEASURED, "/": MEASURED, "-": SPAN}
_NEEDS |= dict.fromkeys(("max", "min", *RANGES), ORDERED)


class Sense(NamedTuple):
    traits: dict[int, set[str]]
    """By slot."""
    relations: tuple[tuple[str, int, int], ...]
    """An operator with two slots whose columns it joins."""
    counts_rows: bool


def sense_of(tree: Node) -> Sense:
    traits: dict[int, set[str]] = defaultdict(set)
    relations, counts_rows = [], False
    for selection in selections(tree):
        for slot in _yielded(selection.order) if selection.order else ():
            traits[slot] |= {ORDERED, SETTLED}
        for node in (node for part in selection.parts for node in part.nodes):
            counts_rows |= node.op == "count"
            needs = {_NEEDS.get(node.op), SETTLED if node.op in AGGREGATES else None}
            for slot in (slot for arg in node.args for slot in _yielded(arg)):
                traits[slot].update(filter(None, needs))
            if node.op in ARITHMETIC | COMPARISONS and len(node.args) == 2:
                relations += [(node.op, a, b) for a, b in product(*map(_yielded, node.args)) if a != b]
    return Sense(traits, tuple(dict.fromkeys(relations)), counts_rows)


def _yielded(node: Node) -> list[int]:
    """The slots whose values pass into a node's own. A count has none."""
    if isinstance(node, Selection):
        return _yielded(node.what)
    if node.op == "slot":
        return [node.index]
    return [] if node.op == "count" else [slot for arg in node.args for slot in _yielded(arg)]
