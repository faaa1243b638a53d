import pytest
from openpyxl.formatting.rule import CellIsRule, ColorScaleRule, DataBarRule, FormulaRule, IconSetRule, Rule
from openpyxl.styles import Font
from openpyxl.styles.differential import DifferentialStyle

from tablet.tables.sheets import read_sheets
from tablet.tables.sheets.workbook.formulas import Calculator, UnknownFormulaError
from tablet.tables.sheets.workbook.worksheet import Failure
from tests.tables.helpers import workbook

BOLD = Font(b=True)
VALUES = {(0, 0): 4, (1, 0): 6, (0, 1): "North Sea", (1, 1): Failure("#N/A")}


def looks(path, *rules):
    book = workbook(s=[["tea", 10], ["Tea", 20], ["cake", 30], ["jam", 100]])
    for region, rule in rules:
        book["s"].conditional_formatting.add(region, rule)
    book.save(path)
    css = read_sheets(path)["s"].look.css
    return [";".join(css[row].get(column, "") for column in (0, 1)) for row in range(4)]


def bold(kind, **settings):
    return Rule(kind, dxf=DifferentialStyle(font=BOLD), **settings)


@pytest.mark.parametrize(
    ("region", "rule", "rows"),
    [
        ("B1:B4", CellIsRule("between", ["30", "20"], font=BOLD), [1, 2]),
        ("B1:B1048576", CellIsRule("greaterThan", ["$B$2"], font=BOLD), [2, 3]),
        ("A2:A4", FormulaRule(["B2-B1>10"], font=BOLD), [3]),
        ("A1:B4", FormulaRule(["MOD(ROW(),2)=0"], font=BOLD), [1, 3]),
        ("A1:A4", bold("containsText", text="EA"), [0, 1]),
        ("A1:A4", bold("duplicateValues"), [0, 1]),
        ("B1:B4", bold("top10", rank=1), [3]),
        ("B1:B4", bold("top10", rank=50, percent=True, bottom=True), [0, 1]),
        ("B1:B4", bold("aboveAverage", aboveAverage=False), [0, 1, 2]),
    ],
)
def test_where_a_rule_holds(path, caplog, region, rule, rows):
    assert [row for row, css in enumerate(looks(path, (region, rule))) if "bold" in css] == rows
    assert not caplog.text


def test_the_first_rule_wins_and_can_stop_the_rest(path):
    drawn = looks(
        path,
        ("B1", FormulaRule(["TRUE"], stopIfTrue=True, font=Font(color="FF0000"))),
        ("B1:B2", FormulaRule(["TRUE"], font=Font(color="0000FF"))),
        ("B1:B3", FormulaRule(["TRUE"], font=Font(color="008000", b=True))),
    )
    assert [("#ff0000" in css, "#0000ff" in css, "bold" in css) for css in drawn[:3]] == [
        (True, False, False),
        (False, True, True),
        (False, False, True),
    ]


def test_scales_and_bars(path):
    scale = ColorScaleRule("min", None, "FFFFFF", "percentile", 50, "FFFF00", "max", None, "FF0000")
    drawn = looks(path, ("B1:B4", scale), ("B1:B4", DataBarRule("num", 0, "max", None, "0000FF")))
    for css, fill, length in zip(drawn, ("ffffff", "ffff55", "ffee00", "ff0000"), (18, 26, 34, 90), strict=True):
        assert f"background-color:#{fill}" in css
        assert f"transparent {length}%" in css


@pytest.mark.parametrize("rule", [FormulaRule(["B1<TODAY()"], font=BOLD), IconSetRule("3Arrows", "num", [0, 20, 50])])
def test_what_cannot_be_worked_out_is_reported(path, caplog, rule):
    assert "bold" not in "".join(looks(path, ("B1:B4", rule)))
    assert "conditional format of B1:B4" in caplog.text


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("=A1+A2*2^2", 28),
        ('A1&"""x"', '4"x'),
        ("0.1+0.2=0.3", True),
        ("B1>A1", True),
        ('AND(C9="",C9=0,ISBLANK(C9))', True),
        ("IF(A1>50%,SUM($A$1:$B$1,1),0)", 5),
        ('COUNTIF(A1:B1,"n*")+COUNTIF(A1:A2,">4")+countif(A1:A2,A1)', 3),
        ('SEARCH("s?a",B1)', 7),
        ('NOT(ISERROR(SEARCH("x",B1)))', False),
        ("ISERROR(B2)", True),
        ("B2=1", None),
        ("A1/C9", None),
    ],
)
def test_formulas(formula, value):
    assert Calculator(VALUES).evaluate(formula, (0, 0), (0, 0)) == value


@pytest.mark.parametrize("formula", ["Other!A1", "Limit>1", "NOW()", "A1:A2>1", "LEN()", "1<2<3", "(" * 500, "A1.real"])
def test_unknown_formulas(formula):
    with pytest.raises(UnknownFormulaError):
        Calculator(VALUES).evaluate(formula, (0, 0), (0, 0))
