"""The leaderboard as Markdown and as one static page. Both are drawn from the same list of sections."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jinja2 import PackageLoader

from tablet.evaluation.leaderboard import Board, Entry, Leaderboard, Reported
from tablet.evaluation.runs import PathLike
from tablet.evaluation.score import TaskScore, group_of
from tablet.release.templating import TEMPLATES, markdown_text
from tablet.system import write_whole

_AUTOLINK = re.compile(r"[@#]|:(?=//)|(?<=www)\.")


class Cell(NamedTuple):
    text: str
    number: float | None = None
    """What it sorts by; None for text."""
    detail: str = ""


class Section(NamedTuple):
    kind: str
    title: str
    note: str
    header: list[Cell]
    rows: list[list[Cell]]
    signatures: tuple[str, ...] = ()


def write_leaderboard(leaderboard: Leaderboard, folder: PathLike) -> list[Path]:
    sections = list(_sections(leaderboard))
    html = TEMPLATES.overlay(loader=PackageLoader("tablet.evaluation"))
    pages = {
        Path(folder, "leaderboard.md"): "# Leaderboard\n" + "".join(map(_markdown, sections)),
        Path(folder, "index.html"): html.get_template("leaderboard.html").render(sections=sections),
    }
    for path, text in pages.items():
        write_whole(path, text)
    return list(pages)


def _sections(leaderboard: Leaderboard) -> Iterator[Section]:
    yield from map(_ranked, leaderboard.boards)
    if not leaderboard.boards:
        yield Section("ranked", "No ranked submission yet", "Add one with tablet submit.", [], [])
    if leaderboard.unranked:
        rows = [[Cell(name), Cell(reason)] for name, reason in leaderboard.unranked.items()]
        yield Section(
            "unranked", "Not ranked", "These could not be re-scored.", [Cell("Submission"), Cell("Why")], rows
        )
    yield from map(_reported, leaderboard.reported)


def _ranked(board: Board) -> Section:
    scores, manifest = board.entries[0].scores, board.release.manifest

    def heading(name: str) -> Cell:
        facts = scores.tasks[name].metric, scores.tasks[name].split, group_of(name).replace("_", "-")
        return Cell(name, detail=", ".join(fact for fact in facts if fact != "other"))

    def row(entry: Entry) -> list[Cell]:
        submission, rank, tasks = entry.submission, board.rank(entry), entry.scores.tasks
        unanswered = sum(task.missing + task.unparsable for task in tasks.values())
        return [
            Cell(str(rank), rank),
            Cell(submission.name, detail="" if submission.model == submission.name else submission.model),
            Cell(f"{entry.mean:.1f}", entry.mean),
            *(_score_cell(tasks[name]) for name in board.tasks),
            Cell(f"{unanswered:,}", unanswered),
            Cell(", ".join(f"{key}={value}" for key, value in submission.settings.items() if value is not None)),
        ]

    header = [Cell("Rank"), Cell("Submission"), Cell("Mean"), *map(heading, board.tasks)]
    return Section(
        "ranked",
        f"{manifest.name} {manifest.version}, config {scores.config}, {len(board.tasks)} task(s)",
        "Re-scored from the predictions, with 95% intervals resampled by table. Ranked by the mean over tasks.",
        [*header, Cell("No answer", detail="missing or unparsable"), Cell("Settings")],
        list(map(row, board.entries)),
        tuple(f"{name}: {scores.tasks[name].signature}" for name in board.tasks),
    )


def _score_cell(task: TaskScore) -> Cell:
    return Cell(f"{task.score:.1f}", task.score, "{:.1f} to {:.1f}".format(*task.interval) if task.interval else "")


def _reported(table: Reported) -> Section:
    return Section(
        "reported",
        f"Reported in {table.source}",
        f"Published by the paper's authors; not reproduced here, and not comparable with the ranks. {table.note}",
        list(map(Cell, ["Model", *table.columns])),
        [
            [Cell(model), *(Cell(str(value), value if isinstance(value, float) else None) for value in values)]
            for model, values in table.rows.items()
        ],
    )


def _markdown(section: Section) -> str:
    def line(cells: list[Cell]) -> str:
        return "| " + " | ".join(_as_text(f"{c.text} ({c.detail})" if c.detail else c.text) for c in cells) + " |"

    blocks = [f"## {_as_text(section.title)}", _as_text(section.note)]
    if section.rows:
        blocks.append("\n".join([line(section.header), "|" + "---|" * len(section.header), *map(line, section.rows)]))
    if section.signatures:
        blocks.append("\n".join(f"- {_as_text(signature)}" for signature in section.signatures))
    return "".join(f"\n{block}\n" for block in blocks)


def _as_text(text: str) -> str:
    """Submissions come from anyone, so here even a bare address, which GitHub would link, stays text."""
    return _AUTOLINK.sub(r"\\\g<0>", markdown_text(text))
