import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tablet.errors import TabletError
from tablet.tables import read_html
from tablet.tables.files import MAX_FILE_BYTES, find_table_files, read_table_file
from tests.tables.helpers import only_table


def test_a_folder_gives_its_table_files_and_names_the_rest(tmp_path, caplog):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    others = ["README.md", "old.doc", "~$b.xlsx", "._a.csv"]
    for name in ["a.csv", "sub/b.XLSX", "Questions.csv", *others]:
        (tmp_path / name).touch()
    assert find_table_files([tmp_path, tmp_path / "a.csv"]) == [tmp_path / "a.csv", tmp_path / "sub" / "b.XLSX"]
    assert all(name in caplog.text for name in others)


def test_paths_that_give_no_table_are_errors(tmp_path):
    with pytest.raises(TabletError, match="does not exist"):
        find_table_files([tmp_path / "absent"])
    with pytest.raises(TabletError, match="holds no table file"):
        find_table_files([tmp_path])
    with pytest.raises(TabletError, match=r"old\.doc: Tables are read from"):
        only_table(tmp_path / "old.doc", "a")
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(TabletError, match="the limit is"):
        only_table(tmp_path / "large.csv")


def test_the_tables_of_a_page_are_numbered_and_keep_its_styles(tmp_path):
    page = "<meta charset=latin1><style>td{color:red}</style><table><td>café</table><p>Between<table><td>b</table>"
    (tmp_path / "page.html").write_bytes(page.encode("cp1252"))
    tables = read_table_file(tmp_path / "page.html")
    assert {name: read_html(html).texts for name, html in tables.items()} == {"page-1": [["café"]], "page-2": [["b"]]}
    assert all("color:red" in html for html in tables.values())


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("windows-1250", "cp1250", "Łódź"),
        ("iso-8859-9", "cp1254", "Muğla’da"),
        ("shift_jis", "cp932", "東京"),
        ("windows-1252", "utf-8", "Tromsø"),
        ("windows-1252", "utf-16", "Łódź"),
    ],
)
def test_a_page_is_read_in_the_encoding_that_it_names(tmp_path, declared, encoding, text):
    page = f'<meta http-equiv=Content-Type content="text/html; charset={declared}"><table><td>{text}</table>'
    assert only_table(tmp_path / "t.html", page.encode(encoding)).texts == [[text]]


@pytest.mark.parametrize("head", ["", "<!doctype html><html>", "<?xml version='1.0'?>", "<meta charset=utf-8>"])
def test_the_code_page_of_a_page_is_not_guessed(tmp_path, head):
    with pytest.raises(TabletError, match="is not UTF-8 text"):
        only_table(tmp_path / "t.html", f"{head}<table><td>Muğla</table>".encode("cp1254"))


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ("| a | b |\n|---|--:|\n| 007 | <b> |", [["a", "b"], ["007", "<b>"]]),
        ("a | b\n--- | ---\n**x** \\| `y` | 1<br>2", [["a", "b"], ["x | y", "1\n2"]]),
        ("| a | b |\n\n|---|---|\n\n| 1 | 2 |\n|  |  |\n\n| 3 |\n\nProse.", [["a", "b"], ["1", "2"], ["3", ""]]),
        ("Prose.\n\n|  |  |\n|---|---|\n| 1 | 2 |", [["", ""], ["1", "2"]]),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n\n| - | - |\n| 3 | 4 |", [["a", "b"], ["1", "2"], ["-", "-"], ["3", "4"]]),
        ("| a |\n|---|\n| 1 |\n\nEither x | y is prose.", [["a"], ["1"]]),
        ("```\n| k |\n|---|\n```\n\n<table>\n<tr><td>a\n\n<tr><td>b</table>", [["a"], ["b"]]),
        ("<table><tr><td>\n\n**a**\n\n</td><td>\n\n- b\n- c\n\n</td></tr></table>\n\nProse.", [["a", "b\nc"]]),
        ("<table>\n  <tr>\n    <td>a</td>\n\n    <td>b</td>\n  </tr>\n</table>", [["a", "b"]]),
        ("Results: <table><tr><td>a<td>b</table>", [["a", "b"]]),
        ("A stray <script src=x> tag.\n\n| a |\n|---|", [["a"]]),
    ],
)
def test_markdown(tmp_path, text, texts):
    assert only_table(tmp_path / "t.md", text).texts == texts


@pytest.mark.parametrize(
    ("other", "told"),
    [
        ("!!! note\n\n    | b |\n    |---|\n    | 2 |\n", True),
        ("+---+\n| b |\n+===+\n| 2 |\n+---+\n", True),
        ("```\n+---+\n| b |\n+---+\n```\n", False),
    ],
)
def test_a_markdown_table_that_is_not_read_is_named(tmp_path, caplog, other, told):
    assert only_table(tmp_path / "t.md", f"| a |\n|---|\n| 1 |\n\n{other}").texts == [["a"], ["1"]]
    assert ("t.md: left out 1 indented or grid table" in caplog.text) is told


def test_markdown_tables_are_numbered_and_titled(tmp_path):
    (tmp_path / "t.md").write_text("# First\n\n| a |\n|---|\n| 1 |\n\n| b |\n|---|\n| 2 |\n")
    tables = {name: read_html(html) for name, html in read_table_file(tmp_path / "t.md").items()}
    assert [(name, table.caption, table.texts) for name, table in tables.items()] == [
        ("t-1", "First", [["a"], ["1"]]),
        ("t-2", None, [["b"], ["2"]]),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("| a | b |\n|---|---|\n| 1 | x | y |", "more cells than its header"),
        ("a | b\n--|--\n1 | 2\n- | 3\n4 | 5", r"breaks off before '- \| 3'"),
        ("|a|b|\n|-|-|\n|1|2|\n    |3|4|", "breaks off"),
        ("|a" * 200 + "\n" + "|-" * 200 + "\n" + "|1\n" * 400, "breaks off"),
        ("|a|\n|-|\n|1|\n\nNext:\n\n|a|b|c|\n|-|-|\n|1|2|3|", "does not start a table"),
    ],
    ids=range(5),
)
def test_markdown_never_loses_a_cell(tmp_path, text, message):
    with pytest.raises(TabletError, match=message):
        only_table(tmp_path / "t.md", text)


def test_parquet_values_are_written_plainly(tmp_path):
    columns = {
        "code": ["007", None],
        "count": [2**60, None],
        "share": pa.array([0.1, float("nan")], pa.float32()),
        "price": [Decimal("1.50"), None],
        "day": pa.array([datetime.datetime(2024, 3, 1), None], pa.timestamp("ns")),
        "tags": [["é"], []],
        "__index_level_0__": [4, 9],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    assert only_table(tmp_path / "t.parquet").texts == [
        list(columns)[:-1],
        ["007", str(2**60), "0.1", "1.50", "2024-03-01", '["é"]'],
        ["", "", "", "", "", "[]"],
    ]


def test_parquet_that_is_no_table_of_text_is_refused(tmp_path):
    path = tmp_path / "t.parquet"
    for column, message in [([b"\x89PNG"], "holds bytes"), (pa.nulls(2_000_000), "limit")]:
        pq.write_table(pa.table({"a": column}), path)
        with pytest.raises(TabletError, match=message):
            only_table(path)
    with pytest.raises(TabletError, match="not a readable Parquet file"):
        only_table(path, "a,b")


@pytest.mark.parametrize("following", ["## Next | thing", "<!-- a | b -->", "> Values are |x|"])
def test_other_markdown_may_follow_a_table_at_once(tmp_path, following):
    assert only_table(tmp_path / "t.md", f"| a |\n|---|\n| 1 |\n{following}\n").texts == [["a"], ["1"]]
