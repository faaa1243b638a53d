"""Finding a user's table files, and reading each into HTML."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tablet.errors import TabletError
from tablet.tables.html import read_html
from tablet.tables.model import NoTableError, TableError
from tablet.tables.sheets import SHEET_SUFFIXES, read_sheet_tables
from tablet.tables.text import read_text
from tablet.tables.web_page import declared_encoding, visible_tables

MAX_FILE_BYTES = 50_000_000
MAX_PICTURE_BYTES = 500_000_000

_PAGE_SUFFIXES = (".html", ".htm")
TABLE_SUFFIXES = (*SHEET_SUFFIXES, *_PAGE_SUFFIXES, ".md", ".markdown")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".pdf")
USE_DATASET = "Give it the columns table, question and answer, or read it with the seed `dataset`."
_QUESTION_SUFFIXES = (".jsonl", ".json", *SHEET_SUFFIXES)
_ASKS = re.compile(r"(?:questions?|query|prompt|instruction)(?:_text)?")
_ANSWERS = re.compile(r"(?:\w+_)?(?:answers?|ground_truth|gold|label|target|response|completion)(?:_text)?")
_KNOWN = ", ".join(TABLE_SUFFIXES)

logger = logging.getLogger(__name__)


@dataclass
class FolderContents:
    """Every file in and below a folder is in one of these lists. A hidden folder or a release stands for its files."""

    tables: list[Path] = field(default_factory=list)
    pictures: list[Path] = field(default_factory=list)
    questions: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)


def list_folder(folder: Path) -> FolderContents:
    """Sort a folder's files by kind, with a notice that names those of no known kind."""
    contents, seen = FolderContents(), {folder.resolve()}

    def visit(parent: Path) -> None:
        for path in sorted(parent.iterdir()):
            stem, suffix = path.stem.lower(), path.suffix.lower()
            # `~$` starts the lock file of an open workbook, and `.tablet` marks a release built into the folder.
            skipped = stem.startswith((".", "~$", "__macosx")) or stem == "readme" or (path / ".tablet").is_dir()
            if skipped:
                contents.others.append(path)
            elif path.is_dir() and path.resolve() not in seen:
                seen.add(path.resolve())
                visit(path)
            elif stem == "questions" and suffix in _QUESTION_SUFFIXES:
                contents.questions.append(path)
            elif path.is_dir() or suffix not in (*TABLE_SUFFIXES, *PICTURE_SUFFIXES):
                contents.others.append(path)
            else:
                (contents.tables if suffix in TABLE_SUFFIXES else contents.pictures).append(path)

    try:
        visit(folder)
    except OSError as error:
        raise TabletError(f"Cannot read {error.filename}: {error.strerror}.") from error
    # A page may link to a stylesheet, which is then read with it.
    if names := ", ".join(path.relative_to(folder).as_posix() for path in contents.others if path.suffix != ".css"):
        logger.warning("%s: left out %s. Tables are read from %s files.", folder, names, _KNOWN)
    if not contents.tables and not contents.pictures:
        raise TabletError(f"{folder} holds no table file. Tables are read from {_KNOWN} files.")
    return contents


def find_table_files(paths: Iterable[Path]) -> list[Path]:
    """The given files, and the table files in and below the given folders, each once."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise TabletError(f"{path} does not exist. Give a table file or a folder of them.")
        contents = list_folder(path) if path.is_dir() else FolderContents(tables=[path])
        if not contents.tables:
            raise TabletError(
                f"{path} holds only pictures, which need no drawing. `tablet build` takes them as they are."
            )
        for file in contents.tables:
            found.setdefault(file.absolute(), file)
    return list(found.values())


def read_table_file(path: Path, encoding: str | None = None) -> dict[str, str]:
    """Cleaned HTML by name: the file's stem, or `<stem>-<sheet or number>` where it holds several tables."""
    tables = read_parts(path, encoding)
    if path.suffix.lower() == ".parquet" and any(
        asks_and_answers(read_html(html).texts[0]) for html in tables.values()
    ):
        raise TableError(f"{path} holds questions and their answers, not a table. {USE_DATASET}")
    if len(tables) == 1:
        return {path.stem: next(iter(tables.values()))}
    return {f"{path.stem}-{part or 1}": html for part, html in tables.items()}


def read_parts(path: Path, encoding: str | None = None) -> dict[str, str]:
    """What a reader sees of each table, by sheet or number. The first table outside a workbook has the empty name."""
    with opening(path):
        if (suffix := path.suffix.lower()) not in TABLE_SUFFIXES:
            raise TableError(f"Tables are read from {_KNOWN} files. Save it as one of those.")
        if suffix in SHEET_SUFFIXES:
            tables = read_sheet_tables(path, encoding)
        else:
            numbered = enumerate(visible_tables(_page(path, encoding), path), 1)
            tables = {str(number) if number > 1 else "": html for number, html in numbered if html}
        if not tables:
            raise NoTableError("It holds no table.")
    return tables


def asks_and_answers(headings: Iterable[str]) -> bool:
    names = ["_".join(re.findall("[a-z]+", heading.lower())) for heading in headings]
    return any(map(_ASKS.fullmatch, names)) and any(map(_ANSWERS.fullmatch, names))


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Refuse what is too large, and name the file in what goes wrong."""
    limit = MAX_PICTURE_BYTES if path.suffix.lower() in PICTURE_SUFFIXES else MAX_FILE_BYTES
    try:
        if not path.is_file():
            raise TableError("There is no such file.")
        if (size := path.stat().st_size) > limit:
            raise TableError(f"It has {size:,} bytes; the limit is {limit:,}.")
        yield
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}.") from error
    except TableError as error:
        raise type(error)(f"{path}: {error}") from error


def _page(path: Path, encoding: str | None) -> str:
    if path.suffix.lower() in _PAGE_SUFFIXES:
        return read_text(path, declared_encoding(path.read_bytes()) or encoding)
    from tablet.tables.markdown import markdown_page

    return markdown_page(read_text(path, encoding), path)
