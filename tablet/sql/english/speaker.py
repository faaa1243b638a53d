"""What the parts of a sentence share while one query is put into words."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from tablet.sql.columns import Column
from tablet.sql.english.grammar import listed, number_word, plural
from tablet.sql.english.scene import Scene, cite
from tablet.sql.english.terms import Term
from tablet.sql.syntax import TemplateError
from tablet.sql.tree import Node, Selection


class Rows(NamedTuple):
    """Some rows, in parts that a sentence can arrange."""

    noun: str
    nouns: str
    near: str = ""
    """It follows the noun: ` other than "Owls"`, ` after 1990`."""
    have: str = ""
    placed: str = ""
    """`listed below "Owls"`."""
    whole: str = ""
    """A complete phrase, in place of the parts."""
    names: Sequence[str] = ()
    """Those of the rows, where the query gives them."""
    other: str = ""
    """`other `, for those that are like a row that is named."""

    @property
    def all(self) -> bool:
        return not (self.near or self.have or self.placed or self.whole)

    @property
    def among(self) -> str:
        return "in the table" if self.all else f"{'for' if len(self.names) == 1 else 'among'} {self.phrase()}"

    def phrase(self, several: bool = True, before: str = "the", link: str = "with") -> str:
        if self.whole:
            return self.whole
        text = f"{before} {self.other}{self.nouns if several else self.noun}{self.near}".lstrip()
        if self.have:
            text += f" with {self.have}" if link == "with" else f" that {'have' if several else 'has'} {self.have}"
        joint = f" {'that' if link == 'with' else 'and'} {'are' if several else 'is'} " if self.have else " "
        return text + joint + self.placed if self.placed else text

    def verbs(self, several: bool) -> str:
        """`have more than 7 wins and are listed below "Owls"`; empty if the noun says all."""
        has, be = ("have", "are") if several else ("has", "is")
        return " and ".join(f"{verb} {rest}" for verb, rest in ((has, self.have), (be, self.placed)) if rest)

    def kind(self, several: bool) -> str:
        return f"{self.other}{self.nouns if several else self.noun}{self.near}"


class Picked(NamedTuple):
    among: str
    """The rows that a sort chooses from, if not all."""
    phrase: str
    have: str = ""
    """What the chosen have: `the most wins`."""

    @property
    def inline(self) -> str:
        return f"{self.phrase} among {self.among}" if self.among else self.phrase


class Sentence(NamedTuple):
    phrase: str
    """The answer as a noun phrase: `the number of teams with more than 7 wins`."""
    lead: str = ""
    """What goes before the rest: `among the teams listed below "Owls"`."""
    questions: Sequence[str] = ()
    """Those that read better than "what is" and the phrase."""
    computed: bool = False
    unit: str = ""
    statement: tuple[str, str] | None = None
    """What stands before and after the answer in a claim, where that reads better than the phrase and "is"."""


def unworded(node: Node) -> TemplateError:
    return TemplateError(f"there is no English for its {node.op!r} in that place")


class Speaker(ABC):
    def __init__(self, scene: Scene, columns: Sequence[Column], values: Sequence[Any], rng: Random) -> None:
        self.scene, self.columns, self.values, self.random = scene, columns, values, rng.random
        self.manner = rng.random() < 0.5
        """Which of two ways its conditions take, so that they run parallel."""
        self.notes: list[str] = []
        """Sentences that must follow the question for it to have one reading."""

    @abstractmethod
    def rows(self, where: Node | None) -> Rows:
        """In the same words each time."""

    @abstractmethod
    def pick(self, selection: Selection, several: bool = False) -> Picked:
        """The rows that are left after its `where` and its `limit`."""

    @abstractmethod
    def value(self, node: Node) -> str:
        """A noun phrase for an expression or a subquery."""

    def choose(self, options: Sequence[str]) -> str:
        return options[int(self.random() * len(options))]

    def is_subject(self, node: Node) -> bool:
        return node.op == "slot" and self.columns[node.index] is self.scene.subject

    def cite(self, node: Node) -> str:
        """A value or a constant."""
        if node.op == "constant":
            return number_word(node.index)
        return cite(self.columns[node.slot], self.values[node.index])

    def is_later(self, first: Node, second: Node) -> bool | None:
        """None unless the operands' columns or rows say when each was measured."""
        moments = self._moment(first), self._moment(second)
        return None if None in moments or moments[0] == moments[1] else moments[0] > moments[1]

    def term(self, node: Node) -> Term:
        """For a column, or for what is computed from columns within a row or a group."""
        if node.op == "slot":
            return self.scene.terms[self.columns[node.index]]
        if node.op == "count":
            if node.args[0].op != "distinct":
                return Term.counting(self.scene.nouns, self.scene.noun)
            kind = self.term(node.args[0].args[0])
            return Term.counting(f"different {kind.names}", kind.name)
        if node.op in ("sum", "avg", "max", "min") and node.args[0].op != "distinct":
            return self._statistic(node.op, self.term(node.args[0]))
        if node.op == "abs" and node.args[0].op == "-":
            noun, rest = "absolute difference", f"between {listed(list(map(self._operand, node.args[0].args)))}"
        elif node.op in ("+", "*"):
            noun, rest = "sum" if node.op == "+" else "product", f"of {listed(list(map(self._operand, node.args)))}"
        elif node.op == "-":
            noun, rest = "value", f"of {' minus '.join(map(self._operand, node.args))}"
        else:
            raise unworded(node)
        parts = [self.term(arg) for arg in node.args if arg.op == "slot"]
        adds_counts = node.op == "+" and len(parts) == 2 and all(part.counted and not part.tail for part in parts)
        counted = f"{rest.removeprefix('of ')} combined" if adds_counts else ""
        return Term(f"{noun} {rest}", f"{plural(noun)} {rest}", f"{noun} {rest}", counted=counted, one=counted)

    def _moment(self, node: Node) -> Any:
        if not isinstance(node, Selection):
            return self.term(node).moment if node.op == "slot" else None
        where = node.where
        named = where and node.what.op == "slot" and where.op == "=" and self.is_subject(where.args[0])
        return self.scene.moments.get(self.values[where.args[1].index]) if where and named else None

    def _operand(self, node: Node) -> str:
        if node.op == "constant":
            return str(node.index)
        term = self.term(node)
        if node.op != "slot" and not node.aggregates:
            return f"({term.name})"
        return term.counted + term.tail if term.counted and node.op == "slot" else f"the {term.name}"

    def _statistic(self, op: str, term: Term) -> Term:
        if op == "sum" and term.header:
            return Term(f"sum of the {term.names}", f"sums of the {term.names}", f"sum of the {term.names}")
        word = {"sum": self.scene.combined, "avg": "average", "max": "maximum", "min": "minimum"}[op]
        counted = f"{term.counted} in total" if op == "sum" and term.counted and not term.tail else ""
        name, names, noun = (f"{word} {text}" for text in term[:3])
        return term._replace(name=name, names=names, noun=noun, counted=counted, one=counted)
