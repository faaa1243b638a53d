"""A folder of tasks for lmms-eval, and the functions that those tasks call."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import groupby, islice
from pathlib import Path
from types import FunctionType
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from PIL import Image

from tablet.errors import TabletError
from tablet.evaluation.harness_logs import MARK
from tablet.evaluation.predict import Exam
from tablet.exporters.harness_scoring import mark, totals
from tablet.exporters.job import Export, Row
from tablet.release.benchmark import EVAL_CONFIG, SEQUENCE_ACCURACY, measures_of, rule_for
from tablet.release.schema import IMAGE
from tablet.release.views import parse_view
from tablet.render.coding import decode

CONFIG = EVAL_CONFIG
GROUP = "tablet"

_ROWS_AT_ONCE = 64
_TEXT_COLUMNS = ("id", "table_id", "question", "target", "atomic", "rule", "origin")
# As an image, the harness keeps the column out of its logs; undecoded, it goes through our own decoder.
_SCHEMA = pa.schema(
    [*((name, pa.string()) for name in _TEXT_COLUMNS), ("answers", pa.list_(pa.string())), ("image", IMAGE)],
    {"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image", "decode": False}}}})},
)


class _Dumper(yaml.SafeDumper):
    """Writes a function as the harness names one."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    FunctionType, lambda out, each: out.represent_scalar("!function", f"{__name__}.{each.__name__}")
)


def write(job: Export) -> None:
    """`tablet_<task>` is a task's test split and `tablet_<task>_validation` the other. `tablet` has one of each."""
    in_group: dict[str, str] = {}
    for split in [job.split] if job.split else [name for name in ("test", "validation") if name in job.splits]:
        for task, first in _write_docs(job.folder, split, _docs(job, split)).items():
            name = f"{GROUP}_{task}" + f"_{split}" * (split != "test")
            in_group.setdefault(task, name)
            measures = measures_of(rule_for(job.release, task), first)
            _write_yaml(job.folder / f"{name}.yaml", _task(name, task, split, measures))
    if not in_group and not job.result.left_out:
        raise TabletError(f"The config {job.config!r} has no test or validation rows. Name a --split.")
    _write_yaml(job.folder / f"{GROUP}.yaml", {"group": GROUP, "task": list(in_group.values())})


def doc_to_visual(doc: Mapping[str, Any]) -> list[Image.Image]:
    return [decode(doc["image"]["bytes"])] if doc["image"] else []


def doc_to_text(doc: Mapping[str, Any], lmms_eval_specific_kwargs: object = None) -> str:
    return doc["question"]


def process_results(doc: Mapping[str, Any], results: Sequence[str]) -> dict[str, Any]:
    """A value for each measure, and one by which `tablet score` finds the example in the harness's log."""
    verdict, marks = mark(doc, results[0])
    values = {
        name: {**marks, "measure": name, "statistics": {name: each}} for name, each in marks["statistics"].items()
    }
    if marks["sequence"] is not None:
        values[SEQUENCE_ACCURACY] = {**marks, "measure": SEQUENCE_ACCURACY}
    # From these two the harness makes its clustered errors and paired tests.
    next(iter(values.values())).update(score=100 * verdict.score, table_id=doc["table_id"])
    return {**values, MARK: {"id": doc["id"], **json.loads(doc["origin"])}}


def aggregate(values: Sequence[Any]) -> float:
    return totals(values)[values[0]["measure"]]


def _docs(job: Export, split: str) -> Iterator[Row]:
    origin = {"release_digest": job.release.digest, "config": job.config, "view": parse_view(job.view).name}
    for row in job.rows(split):
        yield {
            **{name: row.get(name) for name in ("id", "task", "answers", "atomic", "image")},
            "table_id": row["table_id"] or row["id"],
            "question": row["prompt"][0]["content"],
            "target": row["completion"][0]["content"],
            "rule": rule_for(job.release, row["task"]).name,
            "origin": json.dumps(origin),
        }


def _write_docs(folder: Path, split: str, docs: Iterable[Row]) -> dict[str, Row]:
    """A file for each task, and the first row of each."""
    (folder / "data").mkdir(exist_ok=True)
    writers, first = {}, {}
    with ExitStack() as files:
        for task, members in groupby(docs, lambda doc: doc["task"]):
            while batch := list(islice(members, _ROWS_AT_ONCE)):
                if task not in writers:
                    first[task] = batch[0]
                    writers[task] = files.enter_context(pq.ParquetWriter(folder / _data_file(task, split), _SCHEMA))
                writers[task].write_table(pa.Table.from_pylist(batch, _SCHEMA))
    return first


def _data_file(task: str, split: str) -> str:
    return f"data/{task}-{split}.parquet"


def _task(name: str, task: str, split: str, measures: list[str]) -> dict[str, Any]:
    limit = Exam().reply_tokens(task)
    return {
        "task": name,
        "dataset_path": "parquet",
        "dataset_kwargs": {"data_files": {split: _data_file(task, split)}},
        "test_split": split,
        "output_type": "generate_until",
        "doc_to_visual": doc_to_visual,
        "doc_to_text": doc_to_text,
        "doc_to_target": "target",
        "process_results": process_results,
        # Otherwise a reply would end at its first blank line, and lose its reasoning before our judge reads it.
        "generation_kwargs": {"max_new_tokens": limit, "temperature": 0, "do_sample": False, "until": []},
        "reasoning_tags": "none",
        "cluster_key": "table_id",
        "metric_list": [{"metric": each, "aggregation": aggregate, "higher_is_better": True} for each in measures],
    }


def _write_yaml(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(yaml.dump(content, Dumper=_Dumper, sort_keys=False), encoding="utf-8")
