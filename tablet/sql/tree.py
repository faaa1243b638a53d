"""A template as a tree of expressions, from which its sense, its English and its steps follow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tablet.sql.syntax import AGGREGATES, COMPARISONS, Query, Select, TemplateError, Word

_LOOSEST_FIRST = (("or",), ("and",), ("not",), COMPARISONS, ("+", "-"), ("*", "/"))
_FUNCTIONS = AGGREGATES | {"abs", "round"}


@dataclass(frozen=True, eq=False)
class Node:
    op: str
    """`slot`, `value`, `constant`, `id`, `rows` (the star), or an operator or function as SQL writes it."""
    args: tuple[Node, ...] = ()
    index: int = 0
    """Which slot or value it is, or a constant's value."""
    sql: str = ""
    """To be formatted as `Template.executable` is."""
    slot: int = 0
    """The one that a value is a cell of."""

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """Itself and all below it. A subquery is one node."""
        return (self, *(node for arg in self.args for node in arg.nodes))

    @cached_property
    def slots(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(node.index for node in self.nodes if node.op == "slot"))

    @cached_property
    def aggregates(self) -> tuple[Node, ...]:
        return tuple(node for node in self.nodes if node.op in AGGREGATES)

    @property
    def terms(self) -> tuple[Node, ...]:
        """What it adds up: three for `a + b + c`."""
        return (*self.args[0].terms, self.args[1]) if self.op == "+" else (self,)

    def joined_by(self, op: str) -> tuple[Node, ...]:
        return self.args if self.op == op else (self,)


@dataclass(frozen=True, eq=False)
class Selection(Node):
    """A node whose `op` is `select`."""

    what: Node = Node("rows")
    distinct: bool = False
    where: Node | None = None
    group: Node | None = None
    having: Node | None = None
    order: Node | None = None
    descending: bool = False
    limit: int | None = None
    offset: int = 0

    @cached_property
    def parts(self) -> tuple[Node, ...]:
        return tuple(filter(None, (self.what, self.where, self.group, self.having, self.order)))

    @cached_property
    def subqueries(self) -> tuple[Selection, ...]:
        """Each once, and not those inside them."""
        found = {node.sql: node for part in self.parts for node in part.nodes if isinstance(node, Selection)}
        return tuple(found.values())

    @cached_property
    def ranking(self) -> tuple[Node | None, Node | None, bool]:
        """Its `where`, its sort key and whether the largest comes first. Equalling a maximum is a ranking too."""
        tests = self.where.joined_by("and") if self.where else ()
        best = tests[-1].args[-1] if tests and tests[-1].op == "=" else None
        if self.order or self.what.op != "slot" or not isinstance(best, Selection):
            return self.where, self.order, self.descending
        same_rows = [test.sql for test in tests[:-1]] == ([best.where.sql] if best.where else [])
        if same_rows and best.what.op in ("max", "min") and best.what.args[0].sql == tests[-1].args[0].sql:
            return best.where, best.what.args[0], best.what.op == "max"
        return self.where, None, False

    @cached_property
    def scans(self) -> bool:
        """It weighs rows against each other, where a look-up only goes to the row that it names."""
        if not (self.where or self.order or self.what.slots or self.what.aggregates):
            return False
        tests = self.where.joined_by("and") if self.where else ()
        named = tests and all(test.op == "=" and [a.op for a in test.args] == ["slot", "value"] for test in tests)
        return not named or bool(self.what.aggregates or self.group or self.order or self.what.op == "id")


def selections(node: Node) -> Iterator[Selection]:
    """At any depth."""
    for found in node.nodes:
        if isinstance(found, Selection):
            yield found
            for part in found.parts:
                yield from selections(part)


def tree_of(query: Query, leaves: Mapping[int, Node]) -> Node:
    """`leaves` are the slots and values, by place. Two selects come under their set operator."""
    sides = tuple(_selection(select, leaves) for select in query.selects)
    return Node(query.operator, sides, sql=f" {query.operator} ".join(s.sql for s in sides)) if sides[1:] else sides[0]


def _selection(select: Select, leaves: Mapping[int, Node]) -> Selection:
    def clause(name: str, *marks: str) -> Node | None:
        items = [item for item in select.clauses.get(name, ()) if _text(item) not in marks or item is not edge(name)]
        return _Reader(items, leaves).whole() if items else None

    def edge(name: str) -> Word | Query:
        return select.clauses[name][0 if name == "select" else -1]

    what = clause("select", "distinct") or Node("rows")
    where, group, having, order = clause("where"), clause("group"), clause("having"), clause("order", "asc", "desc")
    distinct, descending = _text(edge("select")) == "distinct", "desc" in select.texts("order")
    limit, offset = next(map(int, select.texts("limit")), None), next(map(int, select.texts("offset")), 0)
    sql = f"select {'distinct ' * distinct}{what.sql}"
    if len(select.clauses) > 1 or any(node.op in ("slot", "id", "rows") for node in what.nodes):
        sql += " from w"
    for keyword, part in (("where", where), ("group by", group), ("having", having), ("order by", order)):
        sql += f" {keyword} {part.sql}" if part else ""
    sql += " desc" * descending + (f" limit {limit} offset {offset}" if limit is not None else "")
    return Selection("select", (), 0, sql, 0, what, distinct, where, group, having, order, descending, limit, offset)


def _text(item: Word | Query) -> str:
    return item.text if isinstance(item, Word) else "select"


def _operand(node: Node) -> str:
    return f"({node.sql})" if node.args or node.op == "select" else node.sql


class _Reader:
    """Reads one clause."""

    def __init__(self, items: Sequence[Word | Query], leaves: Mapping[int, Node]) -> None:
        self._left, self._leaves = list(reversed(items)), leaves

    def whole(self) -> Node:
        node = self._expression()
        if self._left:
            raise TemplateError(f"{_text(self._left[-1])!r} is out of place")
        return node

    def _take(self, *texts: str) -> str | None:
        return _text(self._left.pop()) if self._left and _text(self._left[-1]) in texts else None

    def _expression(self, level: int = 0) -> Node:
        if level == len(_LOOSEST_FIRST):
            return self._primary()
        operators = _LOOSEST_FIRST[level]
        if "not" in operators:
            if self._take("not"):
                return Node("not", (inner := self._expression(level),), sql=f"not {_operand(inner)}")
            return self._expression(level + 1)
        node = self._expression(level + 1)
        if operators is COMPARISONS:
            return self._comparison(node, level + 1)
        while op := self._take(*operators):
            args = (*(node.joined_by(op) if op in ("and", "or") else (node,)), self._expression(level + 1))
            node = Node(op, args, sql=f" {'* 1.0 /' if op == '/' else op} ".join(map(_operand, args)))
        return node

    def _comparison(self, left: Node, level: int) -> Node:
        negated = "not " if self._take("not") else ""
        if not (op := self._take(*COMPARISONS)):
            return left
        if op == "is":
            op = "is not null" if self._take("not") else "is null"
            self._take("null")
            return Node(op, (left,), sql=f"{_operand(left)} {op}")
        if op == "in":
            right = self._list() if self._take("(") else [self._primary()]
            rest = f"({', '.join(node.sql for node in right)})"
        else:
            right = [self._expression(level)]
            right += [self._expression(level)] if op == "between" and self._take("and") else []
            rest = " and ".join(map(_operand, right))
        return Node(negated + op, (left, *right), sql=f"{_operand(left)} {negated}{op} {rest}")

    def _list(self) -> list[Node]:
        """Up to and with the closing bracket."""
        nodes = [self._expression()]
        while self._take(","):
            nodes.append(self._expression())
        self._take(")")
        return nodes

    def _primary(self) -> Node:
        if not self._left:
            raise TemplateError("an operand is missing")
        if isinstance(item := self._left.pop(), Query):
            return tree_of(item, self._leaves)
        if item.place in self._leaves:
            return self._leaves[item.place]
        if item.text.isdigit():
            return Node("constant", index=int(item.text), sql=item.text)
        if item.text in ("id", "*"):
            return Node("rows" if item.text == "*" else "id", sql=item.text)
        if item.text == "(":
            return self._list()[0]
        if item.text == "-":
            return Node("-", (Node("constant", sql="0"), inner := self._primary()), sql=f"0 - {_operand(inner)}")
        if item.text not in _FUNCTIONS or not self._take("("):
            raise TemplateError(f"{item.text!r} is out of place")
        distinct, args = self._take("distinct"), self._list()
        if distinct:
            return Node(item.text, (Node("distinct", tuple(args)),), sql=f"{item.text}(distinct {args[0].sql})")
        return Node(item.text, tuple(args), sql=f"{item.text}({', '.join(map(_operand, args))})")
