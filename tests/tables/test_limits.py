"""Oversized and deeply nested files, each read in a process with capped memory and CPU time."""

import subprocess
import sys
import tracemalloc
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tablet.errors import TabletError
from tablet.evaluation.runs import read_run
from tablet.seeds.files_questions import MAX_JSON_NESTING, read_questions
from tablet.tables.files import read_table_file
from tests.tables.helpers import workbook

CAPPED = """
import resource, sys
from pathlib import Path
from tablet.errors import TabletError
from tablet.tables.files import read_table_file

resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
try:
    read_table_file(Path(sys.argv[1]))
except TabletError as error:
    print(error)
"""
NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
STRINGS_TYPE = (
    '<Override PartName="/xl/sharedStrings.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/>'
)


def write_sheet(path, rows, shared="a"):
    workbook(s=[[1]]).save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", f"{STRINGS_TYPE}</Types>")
    parts["xl/sharedStrings.xml"] = f"<sst {NAMESPACE}><si><t>{shared}</t></si></sst>"
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet {NAMESPACE}><sheetData>{rows}</sheetData></worksheet>"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def write_column(path, column, **options):
    pq.write_table(pa.table({"a": column}), path, **options)


def copies():
    return pa.DictionaryArray.from_arrays([0] * 50_000, ["x" * 100_000])


PAST_A_LIMIT = {
    "rows.csv": lambda path: path.write_text("1,2\n" * 10_000_000),
    "columns.csv": lambda path: path.write_text("a," * 10_000_000),
    "cells.html": lambda path: path.write_text("<table>" + "<tr><td>1<td>2" * 2_000_000),
    "deep.html": lambda path: path.write_text("<table><td>" + "<div>" * 2_000_000),
    "rows.md": lambda path: path.write_text("|a|\n|-|\n" + "1\n" * 2_000_000),
    "line.md": lambda path: path.write_text("*a* " * 5_000_000),
    "sparse.md": lambda path: path.write_text(("|a" * 200 + "\n" + "|-" * 200 + "\n" + "|1\n" * 300 + "\nx\n\n") * 200),
    "cells.xlsx": lambda path: write_sheet(path, f"<row>{'<c><v>1</v></c>' * 10}</row>" * 200_000),
    "deep.xlsx": lambda path: write_sheet(path, "<a>" * 2_000_000 + "</a>" * 2_000_000),
    "copies.xlsx": lambda path: write_sheet(path, '<row><c t="s"><v>0</v></c></row>' * 100_000, "x" * 32_000),
    "copies.parquet": lambda path: write_column(path, copies(), store_schema=False),
    "categories.parquet": lambda path: write_column(path, copies()),
    "list.parquet": lambda path: write_column(path, pa.ListArray.from_arrays([0, 2_000_000], [0] * 2_000_000)),
}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not enforce the cap on memory.")
@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_table_file_past_a_limit_is_refused_within_the_caps(tmp_path, name):
    PAST_A_LIMIT[name](tmp_path / name)
    ran = subprocess.run([sys.executable, "-c", CAPPED, tmp_path / name], capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.startswith(f"{tmp_path / name}: ")
    assert "the limit" in ran.stdout.removeprefix(str(tmp_path))


def questions_in(path):
    problems = []
    assert read_questions(path, problems)
    assert not problems


BELOW_THE_LIMITS = {
    "t.csv": (read_table_file, lambda path, n: path.write_text('1,"2"\n' * n)),
    "wide.csv": (read_table_file, lambda path, n: path.write_text("a," * n + "\n" + ("1," * n + "\n") * 2)),
    "t.html": (read_table_file, lambda path, n: path.write_text("<table>" + "<tr><td>1<td>2" * n)),
    "t.md": (read_table_file, lambda path, n: path.write_text("|a|\n|-|\n" + "|1|\n" * n)),
    "t.xlsx": (read_table_file, lambda path, n: write_sheet(path, "<row><c><v>1</v></c></row>" * n)),
    "t.parquet": (read_table_file, lambda path, n: write_column(path, list(range(n)))),
    "questions.csv": (questions_in, lambda path, n: path.write_text("table,question,answer,id\n" + "t,q,a,1\n" * n)),
    "questions.jsonl": (questions_in, lambda path, n: path.write_text('{"table":1,"question":2,"answer":3}\n' * n)),
    "run.jsonl": (
        read_run,
        lambda path, n: path.write_text("".join(f'{{"id":{i},"prediction":1}}\n' for i in range(n))),
    ),
}


def cost(read, path):
    """Calls made and the peak of bytes held, which unlike seconds do not depend on the machine."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    tracemalloc.start()
    sys.setprofile(count)
    try:
        read(path)
        return calls, tracemalloc.get_traced_memory()[1]
    finally:
        sys.setprofile(None)
        tracemalloc.stop()


@pytest.mark.parametrize("name", BELOW_THE_LIMITS)
def test_work_and_memory_grow_with_the_rows_and_no_faster(tmp_path, name):
    (read, write), path = BELOW_THE_LIMITS[name], tmp_path / name
    write(path, 10)
    read(path)  # Imports.
    write(path, 100)
    small = cost(read, path)
    write(path, 1000)
    assert all(large < 15 * before for before, large in zip(small, cost(read, path), strict=True))


@pytest.mark.parametrize("key", ["answer", "notes"])
def test_a_question_nested_past_the_limit_is_refused_at_any_depth(tmp_path, key):
    path, interpreters = tmp_path / "questions.jsonl", sys.getrecursionlimit()
    for depth in (MAX_JSON_NESTING, *range(interpreters - 150, interpreters), 1_000_000):
        path.write_text(f'{{"table": "t", "question": "q", "answer": "a", "{key}": {"[" * depth}{"]" * depth}}}')
        problems = []
        assert read_questions(path, problems) == []
        assert "line 1" in problems[0]


def test_a_nested_prediction_is_read_or_refused_at_any_depth(tmp_path):
    path, interpreters, outcomes = tmp_path / "run.jsonl", sys.getrecursionlimit(), set()
    for depth in (2, *range(interpreters - 150, interpreters), 1_000_000):
        path.write_text(f'{{"id": "a", "prediction": {"[" * depth}{"]" * depth}}}')
        try:
            outcomes.add("read" if read_run(path).replies == {"a": "[" * depth + "]" * depth} else "misread")
        except TabletError as error:
            outcomes.add("refused" if "nested too deeply" in str(error) else str(error))
    assert outcomes == {"read", "refused"}
