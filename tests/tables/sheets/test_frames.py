from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tablet.errors import TabletError
from tablet.tables import read_html
from tablet.tables.sheets import frame_to_html
from tests.tables.sheets.helpers import header_of, tables_of

FRAMES = [
    (
        pd.DataFrame({"a": ["<b>", None], "n": np.array([0.1, np.nan], "float32"), "i": pd.array([None, 2**60])}),
        [["a", "n", "i"], ["<b>", "0.1", ""], ["", "", str(2**60)]],
    ),
    (pd.DataFrame({"n": [1, 2, 3]}).iloc[[2, 0]], [["n"], ["3"], ["1"]]),
    (pd.DataFrame({"n": [5, 6]}, [2024, 1850]), [["", "n"], ["2024", "5"], ["1850", "6"]]),
    (pd.DataFrame({"n": [5, 6]}, range(2023, 2025)), [["", "n"], ["2023", "5"], ["2024", "6"]]),
    (pd.DataFrame({"n": [5, 6, 7]}, [2024, 3, 70]), [["n"], ["5"], ["6"], ["7"]]),
    (pd.DataFrame({"n": [5, 6]}, [True, False]), [["", "n"], ["True", "5"], ["False", "6"]]),
    (pd.DataFrame({"p": [2.5e-45, 0, 1e-5, -1e22]}), [["p"], ["2.5e-45"], ["0"], ["0.00001"], ["-1e+22"]]),
    (pd.DataFrame({"n": [1]}, ["Oslo"]), [["", "n"], ["Oslo", "1"]]),
    (
        pd.DataFrame({"n": [5, 6]}, pd.RangeIndex(2023, 2025, name="year")),
        [["year", "n"], ["2023", "5"], ["2024", "6"]],
    ),
    (pd.DataFrame({"n": [1]}, pd.to_datetime(["2024-03-01"]).rename("day")), [["day", "n"], ["2024-03-01", "1"]]),
    (pd.DataFrame({"tags": [["é", "b"]], "('a', 'b')": [True]}), [["tags", "('a', 'b')"], ['["é", "b"]', "True"]]),
    (
        pd.DataFrame(
            {"month": pd.PeriodIndex(["2024-01", None], freq="M")}, pd.period_range("2024Q1", "2024Q2", freq="Q")
        ),
        [["", "month"], ["2024Q1", "2024-01"], ["2024Q2", ""]],
    ),
    (pd.DataFrame({"age": pd.interval_range(0, 5, 1)}), [["age"], ["(0, 5]"]]),
    (pd.DataFrame({"rate": [Decimal("0.00000000"), Decimal("1E-8")]}), [["rate"], ["0.00000000"], ["0.00000001"]]),
    (pd.DataFrame([[7]], columns=pd.to_datetime(["2024-03-01"])), [["2024-03-01"], ["7"]]),
]


@pytest.mark.parametrize(("frame", "texts"), FRAMES)
def test_a_frame_and_its_parquet_file_give_the_same_table(tmp_path, frame, texts):
    frame.to_parquet(tmp_path / "t.parquet")
    assert read_html(frame_to_html(frame)).texts == tables_of(tmp_path / "t.parquet")[""].texts == texts


def test_a_negative_duration_has_its_sign_in_front(tmp_path):
    pq.write_table(pa.table({"late": pa.array([-3600, 60], pa.duration("s"))}), tmp_path / "t.parquet")
    assert tables_of(tmp_path / "t.parquet")[""].texts == [["late"], ["-1:00:00"], ["0:01:00"]]


@pytest.mark.parametrize("values", [[1, None], [["a", None], None]])
def test_damage_to_any_byte_of_a_parquet_footer_is_an_error_at_worst(tmp_path, values):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"n": values}), path, store_schema=False, row_group_size=1)
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + b"\0" + whole[place + 1 :])
        with suppress(TabletError):
            tables_of(path)


def test_levels_of_columns_span_their_groups():
    columns = pd.MultiIndex.from_tuples([("a", "x", 1), ("a", "x", 2), ("b", "x", 1)])
    table = read_html(frame_to_html(pd.DataFrame([[7, 8, 9]], columns=columns)))
    assert len(header_of(table)) == 3
    assert [cell.region for cell in table.cells if cell.merged] == [(0, 0, 0, 1), (1, 0, 1, 1)]


def test_series_repeated_names_and_no_columns():
    assert read_html(frame_to_html(pd.Series([1], ["a"], name="n"))).texts == [["", "n"], ["a", "1"]]
    assert read_html(frame_to_html(pd.DataFrame([[1, "x"]], columns=["a", "a"]))).texts == [["a", "a"], ["1", "x"]]
    with pytest.raises(TabletError, match="no columns"):
        frame_to_html(pd.DataFrame())


def test_a_styler_keeps_its_look_and_hides_what_it_hides():
    frame = pd.DataFrame({"a<i>": ["x<y", "&amp;"], "share": [0.5, 0.25], "pay": [987, 654]})
    styler = frame.style.format({"share": "<b>{:.0%}</b>"}).highlight_max("share").hide(["pay"], axis=1).hide()
    before = styler.set_caption("Shares").to_html()
    with pd.option_context("styler.render.max_elements", 2):
        html = frame_to_html(styler)
    assert (read_html(html).texts, read_html(html).caption) == (
        [["a<i>", "share"], ["x<y", "50%"], ["&amp;", "25%"]],
        "Shares",
    )
    assert html.count("background-color:yellow") == 1
    assert styler.to_html() == before


def test_a_styler_loses_what_it_hides():
    frame = pd.DataFrame({"Shop": ["North"], "Code": ["SECRET"]})
    styler = frame.style.map(lambda _: "color: white", subset=["Code"]).set_tooltips(frame)
    assert "SECRET" not in frame_to_html(styler)
