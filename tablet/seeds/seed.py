"""What a source dataset declares about itself."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tablet.errors import TabletError
from tablet.records import Record


@dataclass(frozen=True)
class License:
    id: str
    """The Hub's identifier, such as `cc-by-sa-4.0`; `other` where it has none."""
    name: str
    commercial: bool = True
    share_alike: bool = False
    redistributable: bool = True


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None = None
    into: str = ""
    """The folder, below the seed's own, that receives an archive's contents or else the file under its URL's name."""


@dataclass
class Reading:
    """One request to a reader."""

    root: Path
    tasks: frozenset[str]
    """The wanted ones among the seed's tasks. A reader may skip the others."""
    options: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What users should know about this reading, such as an absent split. It reaches the card: no local paths."""
    remote: bool = False
    """No path was given for a seed that `streams`, so `root` means nothing."""

    def choice(self, option: str, known: Collection[str]) -> str:
        """The value of an option that must be one of `known`."""
        value = self.options[option]
        if value not in known:
            raise TabletError(f"The option {option} cannot be {value!r}. Choose from: {', '.join(known)}.")
        return value


@dataclass(frozen=True)
class Seed:
    name: str
    title: str
    tasks: tuple[str, ...]
    read: Callable[[Reading], Iterator[Record]]
    """Yields every split that is on disk, so that test tables can be kept out of generated training data."""
    license: License
    homepage: str = ""
    credit: str = ""
    citation: str = ""
    revision: str = ""
    downloads: tuple[Download, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    """The options that the reader takes, with their defaults."""
    held_out: bool = False
    """Nothing derived from it enters the training split of small, medium or large."""
    precedence: int = 0
    """Where seeds repeat each other's items, the lowest wins. Native seeds are 0."""
    landmarks: tuple[str, ...] = ()
    """Glob patterns below the reader's root, of which at least one matches. They let a nearby path find the root."""
    streams: bool = False
    """Given no path, the reader fetches as it goes, in place of `downloads`."""


@dataclass(frozen=True)
class GitHub:
    """A repository at one commit, which pins whatever is downloaded from it."""

    repository: str
    commit: str

    @property
    def homepage(self) -> str:
        return f"https://github.com/{self.repository}"

    def archive(self) -> Download:
        """The whole repository, which unpacks to `<name>-<commit>/`."""
        return Download(f"{self.homepage}/archive/{self.commit}.zip")

    def files(self, *paths: str) -> tuple[Download, ...]:
        """Single files, each at its place in the repository."""
        base = f"https://raw.githubusercontent.com/{self.repository}/{self.commit}"
        return tuple(Download(f"{base}/{path}", into=path.rpartition("/")[0]) for path in paths)
