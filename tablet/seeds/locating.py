"""Finding a seed's folder, its splits, and the files that its records name."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tablet.errors import TabletError
from tablet.seeds.seed import Reading

_SEARCH_DEPTH = 3


def find_folder(path: Path, landmarks: Sequence[str], what: str) -> Path:
    """The folder in which one of the glob patterns matches: `path`, one of its subfolders, or its parent."""
    if not path.is_dir():
        raise TabletError(f"{path} is a file. Give the folder that holds {what}, with archives unpacked.")

    def matches(folder: Path) -> Iterator[Path]:
        return (match for landmark in landmarks for match in folder.glob(landmark))

    level = [path]
    for _ in range(_SEARCH_DEPTH + 1):
        found = [folder for folder in level if any(matches(folder))]
        if len(found) > 1:
            raise TabletError(f"{path} holds several copies of {what}. Give one of {', '.join(map(str, found))}.")
        if found:
            return found[0]
        level = [child for folder in level for child in _subfolders(folder)]
    # The parent counts only if what marks it lies inside `path`: a neighbour's files are not what was asked for.
    inside = path.resolve()
    above = list(matches(inside.parent))
    if any(match.is_relative_to(inside) for match in above):
        return inside.parent
    hint = f" Did you mean {inside.parent}?" if above else ""
    raise TabletError(f"{path} does not hold {what}: found no {' or '.join(landmarks)} in or below it.{hint}")


def _subfolders(folder: Path) -> list[Path]:
    return sorted(child for child in folder.glob("*/") if not child.name.startswith((".", "__MACOSX")))


def splits_present(reading: Reading, files: Mapping[str, str], of: str = "") -> Iterator[tuple[str, Path]]:
    """`(split, path)` for each of `{split: path below the root}` that is on disk. The others are noted."""
    absent = {split: name for split, name in files.items() if not (reading.root / name).exists()}
    owner = f" of {of}" if of else ""
    reading.notes.extend(f"The {split} split{owner} is absent: no {name}." for split, name in absent.items())
    return ((split, reading.root / name) for split, name in files.items() if split not in absent)


def file_below(folder: Path, name: str) -> Path | None:
    """The file that a record names, or None. A name cannot lead out of the folder."""
    relative = Path(name)
    if relative.anchor or ".." in relative.parts:
        return None
    path = folder / relative
    return path if path.is_file() else None


def subfolder(root: Path, name: str) -> Path:
    """A folder that every record needs. Its absence is one error, not a drop for each record."""
    if not (root / name).is_dir():
        raise TabletError(f"{root / name} is missing. The seed's tables are kept there; copy the whole seed.")
    return root / name
