"""Drawing distinct queries on a table, with their answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import compress
from math import prod
from random import Random
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from tablet.sql.columns import Column, type_columns
from tablet.sql.english.scene import Scene
from tablet.sql.english.writer import Writer
from tablet.sql.execution import MAX_CHARACTERS, SEPARATOR
from tablet.sql.grid import Grid
from tablet.sql.library import Weights
from tablet.sql.search import Search, names_in_sql
from tablet.sql.template import Template, compile_template

ANSWER_SHARE = 0.03
"""The most that one answer may take of a corpus."""

_PATIENCE = 12
"""Choices of columns in a row that may give nothing new before a template counts as spent on a table."""
_LONGEST_RUN = 16
_WORDINGS_TRIED = 8
_MOST_WHEN_SPENT = 20
_ROWS_FOR_LONGER_RUN = 24


class Sample(msgspec.Struct, frozen=True, gc=False):
    shown: str
    executable: str
    answers: list[str]
    completion: str
    template: Template
    question: str = ""
    """The query in English, if that was asked for."""


class Balance:
    """Keeps every answer under its share of the rows so far. Samplers that fill one corpus share one."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = {}
        self._rows = 0

    def admits(self, completion: str, least: int = 1) -> bool:
        """Each answer may have `least` rows, whatever their share."""
        count = self.counts.get(completion, 0)
        if count > ANSWER_SHARE * self._rows and count >= least:
            return False
        self.counts[completion] = count + 1
        self._rows += 1
        return True


class Sampler:
    """Everything it draws follows from its arguments.

    Samplers with `share` `(0, n)` to `(n - 1, n)` draw no query in common, so that many workers can use one table.
    """

    def __init__(
        self,
        grid: Grid,
        weights: Weights,
        rng: Random,
        balance: Balance | None = None,
        fits: Callable[[str, Template], bool] = lambda query, template: True,
        share: tuple[int, int] = (0, 1),
        doubtful: Collection[int] = (),
        english: Callable[[str], bool] | None = None,
    ) -> None:
        """`english` says whether a question fits. With it, the same queries are drawn, each with its question."""
        columns = type_columns(grid, doubtful)
        self._search = Search(columns, rng, share)
        self._english = (Scene.of_grid(columns), english) if english else None
        self._weights, self._rng, self._fits = weights, rng, fits
        self._balance = balance or Balance()
        self._held: list[Sample] = []

    def most_queries(self) -> int:
        """An upper bound, found without running any."""
        return sum(
            prod(map(len, candidates)) * self._search.height ** len({value.row for value in template.values})
            for template in map(compile_template, self._weights)
            if (candidates := self._search.candidates(template)) is not None
        )

    def draw(self, wanted: int) -> list[Sample]:
        """Fewer only if the table has next to no more."""
        # Preparing a statement costs more than running it, so a large draw tries several values on each.
        tries = min(_LONGEST_RUN, 1 + wanted // _ROWS_FOR_LONGER_RUN)
        samples: list[Sample] = []
        with self._search as search:
            for template, candidates in self._templates(failures := Counter[Template]()):
                if (before := len(samples)) >= wanted:
                    break
                if (columns := search.choose(template, candidates)) is not None:
                    self._add(samples, template, columns, min(tries, wanted - before))
                failures[template] = 0 if len(samples) > before else failures.get(template, 0) + 1
        # A small table has too few answers for any to keep under its share, so they take turns.
        for least in range(2, _MOST_WHEN_SPENT + 1) if len(samples) < wanted else ():
            held, self._held = self._held, []
            for sample in held:
                taken = len(samples) < wanted and self._balance.admits(sample.completion, least)
                (samples if taken else self._held).append(sample)
        return samples

    def _templates(self, failures: Counter[Template]) -> Iterator[tuple[Template, list[list[Column]]]]:
        """Those that suit the table and are not spent, at random, each with the columns that may fill it."""
        templates, weights = list(map(compile_template, self._weights)), list(self._weights.values())
        while templates:
            for template in self._rng.choices(templates, weights, k=len(templates)):
                if (candidates := self._search.candidates(template)) is None:
                    failures[template] = _PATIENCE
                else:
                    yield template, candidates
            live = [failures.get(template, 0) < _PATIENCE for template in templates]
            templates, weights = list(compress(templates, live)), list(compress(weights, live))

    def _add(self, samples: list[Sample], template: Template, columns: list[Column], tries: int) -> None:
        if not (found := self._search.run(template, columns, tries)):
            return
        write = partial(template.executable.format, *names_in_sql(columns))
        english, fits, admits = self._english, self._fits, self._balance.admits
        for shown, answers, values, sql_values in found:
            completion = SEPARATOR.join(answers)
            if len(completion) <= MAX_CHARACTERS and fits(shown, template):
                question = _question(*english, template, columns, values, shown, answers) if english else ""
                if question is not None:
                    sample = Sample(shown, write(*sql_values), answers, completion, template, question)
                    (samples if admits(completion) else self._held).append(sample)


def _question(
    scene: Scene,
    fits: Callable[[str], bool],
    template: Template,
    columns: list[Column],
    values: Sequence[Any],
    shown: str,
    answers: list[str],
) -> str | None:
    """In lower case, as the table is. Its wording takes no random number from the queries."""
    rng = Random(xxh3_64_intdigest(shown.encode()))
    wordings = (Writer(scene, columns, values, rng).question(template.tree, answers) for _ in range(_WORDINGS_TRIED))
    return next(filter(fits, map(str.lower, wordings)), None)
