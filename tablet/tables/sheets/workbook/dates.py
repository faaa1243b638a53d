"""Showing a count of days as a date, a time or a duration, in the language that its format names."""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from locale import windows_locale

from tablet.tables.sheets.workbook.format_codes import Section

DATE_CODE = re.compile(r"([ymdhsge])\1*|bb+|a{3,}|\[(?:h+|m+|s+)]|am/pm|a/p|上午/下午")

_SECONDS = {"h": 3600, "m": 60, "s": 1}
_HALF_DAYS = ("am/pm", "a/p", "上午/下午")
# Babel knows the Gregorian calendar only.
_JAPANESE_ERAS = (
    (date(2019, 5, 1), "R", "令和"),
    (date(1989, 1, 8), "H", "平成"),
    (date(1926, 12, 25), "S", "昭和"),
    (date(1912, 7, 30), "T", "大正"),
    (date(1868, 1, 1), "M", "明治"),
)
_BUDDHIST_YEARS, _TAIWANESE_YEARS = 543, -1911
_BUDDHIST, _LUNAR = 7, (6, 8, 14, 17, 18, 19, 23)
"""Calendars, by the second byte of a locale such as `[$-107041E]`."""


def to_days(moment: datetime, from_1904: bool) -> float:
    days = (moment.replace(tzinfo=None) - _first_day(from_1904, early=False)) / timedelta(days=1)
    return days - 1 if 1 < days < 61 and not from_1904 else days


def date_writer(section: Section, from_1904: bool) -> Callable[[Decimal], str]:
    """It leaves out the sign of a negative duration."""
    codes = section.codes
    fields = [(index, code.strip("[]")) for index, code in enumerate(codes) if DATE_CODE.fullmatch(code)]
    if _language(section.locale)[1] in _LUNAR or codes[:2] == ["b", "2"]:
        raise ValueError("a lunar calendar")
    letters = f" {''.join(code[0] for _, code in fields)} "
    writers = [(index, _field(section, index, letters, place)) for place, (index, _) in enumerate(fields, 1)]
    texts, subseconds = [token.text for token in section.tokens], [n for n, code in enumerate(codes) if code == "0"]
    may_be_negative = from_1904 or all(code[0] in _SECONDS for _, code in fields)
    first_day, early_first_day = _first_day(from_1904, early=False), _first_day(from_1904, early=True)

    def write(days: Decimal) -> str:
        if days < 0 and not may_be_negative:
            raise ValueError("a date before the first")
        whole, _, decimals = f"{abs(days) * 86400:.{len(subseconds)}f}".partition(".")
        seconds, shown = int(whole), texts.copy()
        moment = (early_first_day if days < 60 else first_day) + timedelta(0, seconds)
        for index, field in writers:
            shown[index] = field(moment, seconds)
        for index, digit in zip(subseconds, decimals, strict=True):
            shown[index] = digit
        return "".join(shown)

    return write


def _field(section: Section, index: int, letters: str, place: int) -> Callable[[datetime, int], str]:
    """What writes one code, from a moment or a count of seconds. `letters` has the first letter of each such code."""
    codes, (language, calendar) = section.codes, _language(section.locale)
    code = codes[index].strip("[]")
    letter, length = code[0], len(code)
    if codes[index][0] == "[":
        return lambda _, seconds: str(seconds // _SECONDS[letter]).zfill(length)
    if code in _HALF_DAYS:
        return lambda moment, _: section.tokens[index].text.split("/")[moment.hour >= 12]
    if letter in "yb":
        later = _BUDDHIST_YEARS * (letter == "b" or calendar == _BUDDHIST)
        return lambda moment, _: str(moment.year + later)[-2 if length < 3 else 0 :]
    if letter in "ge":
        return lambda moment, _: _era(moment.date(), code, language or ("ja_JP" if "g" in letters else ""))
    if letter in "mda" and length > 2:
        names = _names(code, language, beside_day=bool({"d", "dd"} & set(codes)))
        return lambda moment, _: names[moment.month if letter == "m" else moment.weekday()]
    width, minutes = min(length, 2), letters[place - 1] == "h" or letters[place + 1] == "s"
    if letter == "h" and any(code in _HALF_DAYS for code in codes):
        return lambda moment, _: str((moment.hour - 1) % 12 + 1).zfill(width)
    unit = {"d": "day", "h": "hour", "s": "second", "m": "minute" if minutes else "month"}[letter]
    return lambda moment, _: str(getattr(moment, unit)).zfill(width)


def _first_day(from_1904: bool, early: bool) -> datetime:
    """Excel counts a 29 February 1900, which moves the days before it."""
    return datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if early else 30)


@lru_cache(maxsize=64)
def _language(locale: str) -> tuple[str, int]:
    """A name such as `de_DE`, or none, and the calendar."""
    if re.fullmatch("[0-9a-f]{1,8}", locale):
        return windows_locale.get(int(locale, 16) & 0xFFFF, ""), int(locale, 16) >> 16 & 0x1F
    language, _, region = locale.partition(",")[0].partition("-x-")[0].partition("-")
    return f"{language}_{region.upper()}".strip("_"), 0


def _names(code: str, language: str, beside_day: bool) -> Mapping[int, str]:
    """Of the days or the months. In English unless the format says otherwise, so that a build is the same anywhere."""
    from babel import Locale, localedata

    language = language.partition("_")[0] if language else "zh" if code[0] == "a" else "en"
    locale = Locale.parse(language if language and localedata.exists(language) else "en")
    width = "abbreviated" if len(code) == 3 else "narrow" if code == "mmmmm" else "wide"
    if code[0] == "m":
        return dict(locale.months["format" if beside_day else "stand-alone"][width])
    return dict(locale.days["format"]["narrow" if code == "aaa" else width])


def _era(day: date, code: str, language: str) -> str:
    """`g` is the era's name, and `e` the year in it."""
    if language.startswith("ja"):
        start, initial, name = next(era for era in _JAPANESE_ERAS if era[0] <= day)
        year, names = day.year - start.year + 1, (initial, name[0], name)
    elif language == "zh_TW":
        year, names = day.year + _TAIWANESE_YEARS, ("民國", "民國", "中華民國")
    else:
        year, names = day.year, ("", "", "")
    return names[min(len(code), 3) - 1] if code[0] == "g" else f"{year:0{min(len(code), 2)}}"
