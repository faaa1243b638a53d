"""What a row's label says of it: that it is a total, a statistic, a part of another row or a note."""

import re
from collections.abc import Sequence

from tablet.sql.words import AMOUNTS, NOUNS, OTHER, TOTALS, without_brackets, words_of

NAMED, NAME_LIKE, UNLABELLED, QUALIFIED, LIKELY, SURE = range(6)
_MARKERS = TOTALS["sure"] | TOTALS["likely"] | {"sub-total", "net", "world", "whole", "consolidated"}
AVERAGES = frozenset({"average", "mean", "median", "avg", "平均", "均值", "平均值", "中位数"})
_OVERLAP = re.compile(
    r"\W*(of which|o/w|thereof|including|incl\.|davon|darunter|dont|其中|うち"
    r"|european union|euro ?(area|zone)|eu[- ]?(15|2[578])|oecd)(?![a-z])"
)
_FOOTER = re.compile(
    r"(page \d|(last |date |report )?(printed|generated|exported|updated|prepared|approved|checked|signed)\b"
    r"|as (of|at) |(strictly |company )?confidential|internal use|unaudited|end of report|copyright|©|\*|制表|审核"
    r"|\([a-z\d]\) (\w+ ){4})"
)


def strength_of(label: str, header: Sequence[str]) -> int:
    """How strongly a label says that its row is a total."""
    if _MARKERS.isdisjoint(words_of(label)):
        return NAMED
    label = without_brackets(label)
    words = set(words_of(label))
    # Chinese has no spaces, and marks a total at either end.
    squeezed = label.replace(" ", "").rstrip(":：")
    if any(
        word >= "一" and not (squeezed.endswith(word) or (squeezed.startswith(word) and word not in AVERAGES))
        for word in words & _MARKERS
    ):
        return NAME_LIKE
    if len(words) > 1 and words_of(label)[-1] in AVERAGES:
        return QUALIFIED
    rest = words - TOTALS["sure"] - TOTALS["likely"] - {"grand", "sub", "sub-total"}
    if not rest and words:
        if "total" not in words and any(map(str.isdigit, label)):
            return NAME_LIKE
        return SURE if len(words) > 1 or words.isdisjoint(TOTALS["likely"]) else LIKELY
    if not words.isdisjoint(TOTALS["sure"] | {"sub-total"}):
        return SURE if len(rest) < 3 else QUALIFIED
    if "total" not in words:
        return NAME_LIKE
    # "Total sales" and "North total" take their other words from accounts or from the table. A name does not.
    own = {word for text in header for word in words_of(text)} | OTHER["money"] | TOTALS["qualifiers"]
    summed = any(word in own or NOUNS.get(word) in AMOUNTS for word in rest)
    return QUALIFIED if summed or words_of(label)[-1] == "total" else NAME_LIKE


def overlaps(label: str) -> bool:
    """`of which Germany` is counted in the row above already, and `Euro area` may count `Spain` again."""
    return _OVERLAP.match(label) is not None


def is_footer(label: str) -> bool:
    return _FOOTER.match(label) is not None or not OTHER["note"].isdisjoint(words_of(label)[:1])
