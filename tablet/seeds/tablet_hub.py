"""The Tablet authors' own release, with its images and prompts as they are.

A row has `example_id`, `task`, `split`, `input`, `output`, `metadata`, the image `table_img`, and the table's
`table_html` and provenance. This follows the repositories' cards.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from tablet.errors import TabletError
from tablet.metrics.markup import format_of
from tablet.records import Example, ImageSource, Record, SourceTable
from tablet.seeds import licenses
from tablet.seeds.examples import Unusable, image_id, markup_beside_image
from tablet.seeds.reading import damaged
from tablet.seeds.repackaged import STRUCTURE_TASKS, origin_named, read_gold, squeezed
from tablet.seeds.seed import Reading, Seed
from tablet.seeds.tablet_hub_files import SPLIT_NAMES, HubFile, folder_files, hub_files

Row = dict[str, Any]

_OWN_TASKS = ("fetaqa", "hitab", "hybridqa", "infotabs", "tabfact", "tabmwp", "tat-qa", "totto", "wikibio", "wikitq")
_TASK_ORIGINS = {task: task for task in _OWN_TASKS} | dict.fromkeys(("col_type", "ent_link", "rel_extraction"), "turl")
# The authors took these from MMTab and DocStruct4M, whose splits are not those of the tables' own seeds.
_BORROWED_TASKS = (*STRUCTURE_TASKS.values(), "struct_aware_parse", "table_instruction")
_TASKS = {squeezed(task): task for task in (*_TASK_ORIGINS, *_BORROWED_TASKS, "visual_table_qa")}
_BLIND = {("totto", "test"), ("hybridqa", "test")}

_SIZES = ("small", "medium", "large")
_NEEDED_COLUMNS = ("example_id", "task", "split", "input", "output", "table_img")
_IMAGE_SOURCES: dict[str, ImageSource] = {
    "wikipedia": "wikipedia",
    "pubtabnet": "document",
    "tabmwp": "document",
    "seedrender": "synthetic",
}
_ATOMIC_TYPES = dict.fromkeys(("question", "statement", "unit", "answer_type"), str) | dict.fromkeys(
    ("choices", "categories"), list
)


def read(reading: Reading) -> Iterator[Record]:
    if reading.remote and reading.root.name:
        raise TabletError(f"{reading.root} does not exist. Give the folder that holds the seed tablet-hub, or no path.")
    files = _files(reading)
    wanted = [file for file in files if _is_asked_for(file, reading)]
    supplied = [file for file in wanted if _is_supplied(file, reading.supplied)]
    wanted = [file for file in wanted if file not in supplied]
    reading.notes.extend(_gaps(files, wanted))
    if names_supplied := sorted({f"{_task_of(file)} {file.split}" for file in supplied}):
        reading.notes.append(f"Other seeds supply {', '.join(names_supplied)}.")
    borrows = any(file.split == "train" and _task_of(file) in _BORROWED_TASKS for file in wanted)
    guard = _TrainingGuard(files if borrows else (), wanted)
    for file in wanted:
        for row in file.rows(_NEEDED_COLUMNS):
            task = _TASKS.get(squeezed(row["task"] or ""))
            if task is None:
                raise damaged(file.location, f"row {row['example_id']}", f"the paper has no task {row['task']!r}")
            if task in reading.tasks:
                try:
                    yield _example(row, task, file.split, guard)
                except Unusable as problem:
                    yield problem.dropped(task, file.split, str(row["example_id"]))


def _streamed_sizes(reading: Reading) -> list[int]:
    """A borrowed task's files all count, as only their content tells whether other seeds replace them."""
    asked = (file for file in _files(reading) if _is_asked_for(file, reading))
    return [
        file.size for file in asked if _task_of(file) not in _TASK_ORIGINS or not _is_supplied(file, reading.supplied)
    ]


def _files(reading: Reading) -> list[HubFile]:
    names = (reading.choice("size", _SIZES).title(), "dev", "test", "VisualTableQA")
    repositories = [f"alonsoapp/TABLET-{name}" for name in names]
    return hub_files(repositories, reading.notes) if reading.remote else folder_files(reading.root)


def _is_asked_for(file: HubFile, reading: Reading) -> bool:
    return not file.task or _task_of(file) in reading.tasks


def _task_of(file: HubFile) -> str | None:
    return _TASKS.get(squeezed(file.task))


def _origin(row: Row) -> str | None:
    return origin_named(row.get("table_seed_dataset"), row.get("img_source"))


def _is_supplied(file: HubFile, supplied: Collection[tuple[str, str, str]]) -> bool:
    """Whether other seeds would replace every row. A borrowed task's file mixes origins, which two columns tell."""
    task = _task_of(file)
    origins = {origin for its_task, origin, split in supplied if (its_task, split) == (task, file.split)}
    if not origins or task in _TASK_ORIGINS:
        return _TASK_ORIGINS.get(task or "") in origins
    return all(_origin(row) in origins for row in file.columns(("table_seed_dataset", "img_source")))


def _gaps(files: Sequence[HubFile], wanted: Sequence[HubFile]) -> Iterator[str]:
    for name in sorted({file.task for file in files if file.task and not _task_of(file)}):
        yield f"The files of {name} were skipped: the paper has no such task."
    for split in SPLIT_NAMES.values():
        if not any(file.split == split for file in files):
            yield f"The {split} split is absent."
    for (task, split, parts), found in Counter((file.task, file.split, file.parts) for file in wanted).items():
        if found < parts:
            yield f"Only {found} of the {parts} files of {task} {split} are present."


class _TrainingGuard:
    """Keeps borrowed rows out of training unless they are clear of held-out tasks and of evaluation data."""

    def __init__(self, files: Sequence[HubFile], wanted: Sequence[HubFile]) -> None:
        evaluated = [file for file in files if file.split != "train" and _task_of(file) in _OWN_TASKS]
        self._validated = {_task_of(file) for file in evaluated if file.split == "validation"}
        self._tables = {
            (origin_named(row["table_seed_dataset"]), row["table_seed_id"])
            for file in evaluated
            for row in file.columns(("table_seed_dataset", "table_seed_id"), download=file in wanted)
            if row["table_seed_id"]
        }

    def check(self, row: Row, task: str, origin: str | None) -> None:
        if origin is None:
            raise Unusable("origin_unknown", str(row.get("table_seed_dataset")))
        if (origin, row.get("table_seed_id")) in self._tables:
            raise Unusable("evaluation_table_in_training")
        if task == "table_instruction" and format_of(row["output"] or ""):
            raise Unusable("restates_held_out_task", "Its reply is a whole table, as in table_recognition.")
        if task == "table_instruction" and not (origin in self._validated and row.get("table_seed_id")):
            raise Unusable("training_split_unproven", f"It cannot be compared with the dev files of {origin}.")


def _example(row: Row, task: str, split: str, guard: _TrainingGuard) -> Example:
    if SPLIT_NAMES.get(row["split"], row["split"]) != split:
        raise Unusable("split_mismatch", f"The row says {row['split']}, and its file {split}.")
    if not row["example_id"] or not row["input"]:
        raise Unusable("unexpected_record", "It has no id or no prompt.")
    reply = row["output"] or ""
    origin = _TASK_ORIGINS.get(task) or _origin(row)
    if split == "train" and task in _BORROWED_TASKS:
        guard.check(row, task, origin)

    answers, atomic = read_gold(task, reply)
    if (task, split) in _BLIND and answers in ((), ("None",)):
        answers, reply = (), ""
    elif not answers:
        raise Unusable("answer_empty")
    source = {name: value for name, value in row.items() if name != "table_img"}
    atomic = {**_from_metadata(row.get("metadata")), **atomic}
    return Example(
        *(task, split, str(row["example_id"]), source, _table(row), tuple(answers), atomic),
        prompt=row["input"],
        completion=reply,
        origin=origin,
    )


def _from_metadata(text: str | None) -> dict[str, Any]:
    """All of it under `metadata`, and under our names the fields that have them."""
    metadata: Any = text
    with suppress(ValueError, TypeError, RecursionError):
        metadata = json.loads(text or "null")
    fields = metadata if isinstance(metadata, dict) else {}
    known = {name: fields[name] for name, kind in _ATOMIC_TYPES.items() if isinstance(fields.get(name), kind)}
    return {**known, "metadata": metadata} if metadata else {}


def _table(row: Row) -> SourceTable:
    if not (image := (row["table_img"] or {}).get("bytes")):
        raise Unusable("image_missing")
    if (image_source := _IMAGE_SOURCES.get(squeezed(row.get("img_source") or ""))) is None:
        raise Unusable("unexpected_record", f"Its img_source is {row.get('img_source')!r}.")
    html = markup_beside_image(row.get("table_html") or "")
    # One upstream table has an image for each of its highlights.
    source_id = f"{row.get('table_id') or 'table'}-{image_id(image, html)}"
    return SourceTable(
        *("tablet-hub", source_id, html, image_source, "original", image),
        page_title=row.get("table_page_title") or None,
        section_title=row.get("table_section_title") or None,
        wiki_page_id=_wiki_id(row.get("table_wiki_page_id")),
        wiki_revision_id=_wiki_id(row.get("table_wiki_old_id")),
    )


def _wiki_id(value: object) -> int | None:
    return int(str(value)) if str(value).isdecimal() and len(str(value)) < 19 else None


SEED = Seed(
    name="tablet-hub",
    title="TABLET, the authors' release",
    tasks=tuple(sorted(_TASKS.values())),
    read=read,
    license=licenses.on_wikipedia(licenses.CC_BY_4.name),
    homepage="https://huggingface.co/datasets/alonsoapp/TABLET-Large",
    credit="The authors of TABLET, and the annotators of VisualTableQA",
    citation="Alonso et al. TABLET: A Large-Scale Dataset for Robust Visual Table Understanding. ICLR 2026.",
    options={"size": "large"},
    precedence=1,
    streams=True,
    streamed_sizes=_streamed_sizes,
    public=True,
)
