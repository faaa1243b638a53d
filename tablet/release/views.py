"""Views: how a row's table is shown when it is used. A view is a function of the row and the view's name alone."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count, tee
from typing import Any, NamedTuple

from tablet.errors import TabletError, unknown
from tablet.records import rank
from tablet.release.grounds import grounds_of, holds_in_look, holds_in_text
from tablet.render import RenderError, draw, resolve_style
from tablet.render.damage import CHANGES_COLORS, DAMAGES, Damaged, damage
from tablet.render.unstyling import unstyled
from tablet.seeds.registry import BUILT_IN, SEEDS
from tablet.system import usable_cores
from tablet.tables import Table, TableError, highlight_html, read_html
from tablet.tables.cleaning import own_cells, parse_document
from tablet.tables.views import WRITERS, to_text
from tablet.tasks.legibility import mirrored
from tablet.workers import in_batches, local_workers

Row = Mapping[str, Any]
LeaveOut = Callable[[Row, str, RenderError | None], None]
"""Told of a row that a view cannot show: the reason to count it by, and the error if another try might succeed."""

STORED = "stored"
COLUMNS = ("id", "task", "seed", "html", "prompt", "atomic", "table_id", "image_source", "style")
"""All that `objection` and `suits` read."""

_MOST_WORKERS = 8
"""Unless a number is given. Each has a browser, and training may be running beside them."""
_ANY_LOOK = ("random", "mixed")
# How the tasks' wordings speak of the image.
_REWORDINGS = {
    "The image shows": "The text above shows",
    " in the image": " in the text above",
}


class _Request(NamedTuple):
    id: str
    variation: int
    html: str = ""
    style: str = ""
    image: bytes = b""


@dataclass(frozen=True)
class View:
    text: str | None = None
    look: str | None = None
    damage: str | None = None

    @property
    def name(self) -> str:
        parts = {"text": self.text, "look": self.look, "damage": self.damage}
        return "+".join(f"{kind}:{value}" for kind, value in parts.items() if value) or STORED

    @property
    def shows_image(self) -> bool:
        return self.text is None

    @property
    def draws(self) -> bool:
        """Whether it needs a browser."""
        return self.look is not None

    def suits(self, row: Row) -> bool:
        return self.objection(row) is None

    def objection(self, row: Row) -> str | None:
        """Why the row's label might not be true in this view, as a name to count by."""
        if not (self.text or self.look):
            changes_colors = self.damage in CHANGES_COLORS
            return "label_rests_on_appearance" if changes_colors and "appearance" in grounds_of(row) else None
        if not row["html"]:
            return "no_html"
        try:
            table = read_html(row["html"])
        except TableError:
            return "unreadable_html"
        grounds = grounds_of(row)
        if "appearance" in grounds:
            return "label_rests_on_appearance"
        if self.text:
            holds = holds_in_text(grounds, table, self.text)
        else:
            holds = self.look in _ANY_LOOK or holds_in_look(grounds, row["html"], self.look or "")
        return None if holds else "label_rests_on_rules"

    def apply(self, row: Row, variation: int = 0) -> dict[str, Any]:
        """The row as this view shows it. Another `variation` gives another member of a look, and other damage."""
        if reason := self.objection(row):
            raise TabletError(f"The view {self.name} does not suit {row['id']} ({reason}). Leave such rows out.")
        return self._shown(row, self._redrawn(self._request(row, variation)))

    def each(self, rows: Iterable[Row], leave_out: LeaveOut, workers: int | None = None) -> Iterator[dict[str, Any]]:
        """`apply` in order, with the images made on workers."""

        def suited() -> Iterator[Row]:
            for row in rows:
                if reason := self.objection(row):
                    leave_out(row, reason, None)
                else:
                    yield row

        kept, sent = tee(suited())
        workers = workers or min(usable_cores(), _MOST_WORKERS)
        with local_workers(workers if self.look or self.damage else 1) as mapper:
            for row, made in zip(kept, in_batches(mapper, self._attempt, map(self._request, sent)), strict=True):
                if isinstance(made, RenderError):
                    leave_out(row, made.reason, made if made.transient else None)
                else:
                    yield self._shown(row, made)

    def _request(self, row: Row, variation: int = 0) -> _Request:
        """The look is chosen here, since a worker does not know the tasks that a script has registered."""
        if self.look:
            return _Request(row["id"], variation, row["html"], self.style_for(row, grounds_of(row), variation))
        return _Request(row["id"], variation, image=row["image"]["bytes"]) if self.damage else _Request("", variation)

    def _attempt(self, request: _Request) -> dict[str, Any] | RenderError:
        try:
            return self._redrawn(request)
        except RenderError as error:
            return error

    def _redrawn(self, request: _Request) -> dict[str, Any]:
        """The columns that a look and damage change."""
        image, columns = request.image, {}
        if self.look:
            html, highlights = unstyled(request.html)
            (drawn,) = draw(html, request.style, [highlights])
            columns = _image_columns(image := drawn.image, drawn.width, drawn.height)
            columns |= {"html": highlight_html(html, highlights), "style": request.style, "image_source": "synthetic"}
            columns["complexity"] = drawn.complexity
        if damaged := self.damaged(image, request.id, request.variation):
            columns |= _image_columns(damaged.image, damaged.width, damaged.height)
        return columns

    def _shown(self, row: Row, redrawn: Row) -> dict[str, Any]:
        return _as_text(row, self.text) if self.text else {**row, **redrawn}

    def style_for(self, row: Row, grounds: frozenset[str], variation: int = 0) -> str:
        """A table has one look in all its rows, except where `random` or `mixed` must pass over one for a label."""
        if self.look is None:
            return row["style"]
        # Another process may not know the other seeds, and must draw the same.
        source = SEEDS[row["seed"]].looks if row["seed"] in BUILT_IN else "general"
        styles = (resolve_style(self.look, f"{row['table_id']}/{attempt}", variation, source) for attempt in count())
        if self.look not in _ANY_LOOK:
            return next(styles)
        return next(style for style in styles if holds_in_look(grounds, row["html"], style))

    def damaged(self, image: bytes, name: str, variation: int = 0) -> Damaged | None:
        return damage(image, self.damage, rank(variation, name)) if self.damage else None


def parse_view(name: str | None) -> View:
    """Such as `text:markdown`, `look:journal`, `damage:scan` or `look:random+damage:photo`. None is `stored`."""
    if name in (None, STORED, "none"):
        return View()
    parts = [part.strip().partition(":")[::2] for part in str(name).split("+")]
    if [kind for kind, _ in parts] not in (["text"], ["look"], ["damage"], ["look", "damage"]):
        raise TabletError(
            f"{name!r} is not a view. Give {STORED}, text:FORM, look:NAME, damage:KIND or look:NAME+damage:KIND, "
            "such as text:markdown or look:journal+damage:scan."
        )
    view = View(**dict(parts))
    if view.text is not None and view.text not in WRITERS:
        raise unknown("text form", view.text, WRITERS)
    if view.damage is not None and view.damage not in DAMAGES:
        raise unknown("damage", view.damage, DAMAGES)
    if view.look is not None:
        resolve_style(view.look, "", 0)
    return view


def _image_columns(image: bytes, width: int, height: int) -> dict[str, Any]:
    return {"image": {"bytes": image, "path": None}, "image_width": width, "image_height": height}


def _as_text(row: Row, form: str) -> dict[str, Any]:
    question = row["prompt"][0]["content"]
    for phrase, reworded in _REWORDINGS.items():
        # Otherwise the words may be the question's own.
        if phrase not in (row["atomic"] or ""):
            question = question.replace(phrase, reworded)
    html, highlights = unstyled(row["html"])
    table = _with_descriptions(html)
    # Such a label counts columns from the left of the image, where the markup has its last.
    if json.loads(row["atomic"] or "{}").get("right_to_left"):
        table, before = mirrored(table)
        highlights = tuple(map(before.index, highlights))
    content = f"{to_text(table, form, highlights)}\n\n{question}"
    kept = {name: value for name, value in row.items() if name != "image"}
    return kept | {"prompt": [{**row["prompt"][0], "content": content}], "image_width": None, "image_height": None}


def _with_descriptions(html: str) -> Table:
    """A cell that holds only pictures, such as a flag or a medal, says what they are."""
    table = read_html(html)
    if "<img" not in html:
        return table
    cells = []
    for cell, node in zip(table.cells, own_cells(parse_document(html).css("table")[0]), strict=True):
        pictures = () if cell.text else node.css("img")
        names = (image.attrs.get("alt") or (image.parent or image).attrs.get("title") or "" for image in pictures)
        cells.append(cell._replace(text=cell.text or " ".join(" ".join(names).split())))
    return Table(tuple(cells), table.caption)
