"""Finding a user's table files, and reading each into HTML."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tablet.errors import TabletError
from tablet.tables.html import clean_tables
from tablet.tables.model import MAX_GRID_POSITIONS, NoTableError, Table, TableError
from tablet.tables.sheet import Sheet
from tablet.tables.text import read_text
from tablet.tables.views import to_html

MAX_FILE_BYTES = 50_000_000

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
_QUESTION_SUFFIXES = (".jsonl", ".json", *SHEET_SUFFIXES)
_CELL = re.compile(r"<t[dh]\b", re.IGNORECASE)

logger = logging.getLogger(__name__)


@dataclass
class FolderContents:
    """Every file in and below a folder is in one of these lists. A hidden folder or a release stands for its files."""

    tables: list[Path] = field(default_factory=list)
    questions: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)


def list_folder(folder: Path) -> FolderContents:
    """Sort a folder's files by kind, with a notice that names those of no known kind."""
    contents, seen = FolderContents(), {folder.resolve()}

    def visit(parent: Path) -> None:
        for path in sorted(parent.iterdir()):
            stem, suffix = path.stem.lower(), path.suffix.lower()
            # `~$` starts the lock file of an open workbook, and `.tablet` marks a release built into the folder.
            if stem.startswith((".", "~$", "__macosx")) or stem == "readme" or (path / ".tablet").is_dir():
                contents.others.append(path)
            elif path.is_dir() and path.resolve() not in seen:
                seen.add(path.resolve())
                visit(path)
            elif stem == "questions" and suffix in _QUESTION_SUFFIXES:
                contents.questions.append(path)
            else:
                (contents.tables if suffix in _READERS and not path.is_dir() else contents.others).append(path)

    try:
        visit(folder)
    except OSError as error:
        raise TabletError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if contents.others:
        names = ", ".join(path.relative_to(folder).as_posix() for path in contents.others)
        logger.warning("%s: left out %s. Tables are read from %s files.", folder, names, _KNOWN)
    if not contents.tables:
        raise TabletError(f"{folder} holds no table file. Tables are read from {_KNOWN} files.")
    return contents


def find_table_files(paths: Iterable[Path]) -> list[Path]:
    """The given files, and the table files in and below the given folders, each once."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise TabletError(f"{path} does not exist. Give a table file or a folder of them.")
        for file in list_folder(path).tables if path.is_dir() else [path]:
            found.setdefault(file.absolute(), file)
    return list(found.values())


def read_table_file(path: Path) -> dict[str, str]:
    """Cleaned HTML by name: the file's stem, or `<stem>-<sheet or number>` where it holds several tables."""
    with _opening(path):
        if (read := _READERS.get(path.suffix.lower())) is None:
            raise TableError(f"Tables are read from {_KNOWN} files. Save it as one of those.")
        if not (tables := read(path)):
            raise NoTableError("It holds no table.")
    return {path.stem if len(tables) == 1 else f"{path.stem}-{part}": html for part, html in tables.items()}


def read_sheets(path: Path) -> dict[str, Sheet]:
    """The grids of a file with one of the `SHEET_SUFFIXES`."""
    with _opening(path):
        return _sheets(path)


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    """Refuse what is too large, and name the file in what goes wrong."""
    try:
        if not path.is_file():
            raise TableError("There is no such file.")
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise TableError(f"It has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}.")
        yield
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}.") from error
    except TableError as error:
        raise type(error)(f"{path}: {error}") from error


# Each format's library is imported on first use: together they take most of a second.


def _sheets(path: Path) -> dict[str, Sheet]:
    if separator := {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower()):
        from tablet.tables.delimited import read_delimited

        sheet = read_delimited(read_text(path), separator)
        return {"": sheet} if sheet.rows else {}
    from tablet.tables.workbook import read_workbook

    return read_workbook(path)


def _from_sheets(path: Path) -> dict[str, str]:
    return {name: _styled(sheet.to_table()) for name, sheet in _sheets(path).items()}


def _from_html(path: Path) -> dict[str, str]:
    import chardet

    # The type is set only where the page names its own encoding, as Excel's pages do. Any other answer is a guess.
    found = chardet.detect(path.read_bytes(), max_bytes=MAX_FILE_BYTES, prefer_superset=True, compat_names=False)
    declared = found["encoding"] if found["mime_type"] in ("text/html", "text/xml") else None
    page = read_text(path, declared)
    if sum(1 for _ in _CELL.finditer(page)) > MAX_GRID_POSITIONS:
        raise TableError(f"It has too many cells; the limit is {MAX_GRID_POSITIONS:,}. Split the page.")
    return _numbered(clean_tables(page))


def _from_markdown(path: Path) -> dict[str, str]:
    from tablet.tables.markdown import read_markdown

    return _numbered(read_markdown(read_text(path)))


def _from_parquet(path: Path) -> dict[str, str]:
    from tablet.tables.parquet import read_parquet

    return _numbered([_styled(read_parquet(path))])


def _styled(table: Table) -> str:
    return to_html(table, "wikitable")


def _numbered(tables: list[str]) -> dict[str, str]:
    return {str(number): html for number, html in enumerate(tables, 1)}


_READERS: dict[str, Callable[[Path], dict[str, str]]] = {
    **dict.fromkeys(SHEET_SUFFIXES, _from_sheets),
    **dict.fromkeys((".html", ".htm"), _from_html),
    **dict.fromkeys((".md", ".markdown"), _from_markdown),
    ".parquet": _from_parquet,
}
_KNOWN = ", ".join(_READERS)
