"""The seeds that a spec names, each with its files, its licence and what the release already holds of it."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tablet.errors import TabletError
from tablet.pipeline.spec import SeedSpec, Settings
from tablet.records import Record
from tablet.release.manifest import Label, SeedFacts
from tablet.seeds import Seed, get_seed, licenses, read_seed
from tablet.seeds.registry import seed_root
from tablet.seeds.seed import OrderedMap, ReleasedTable
from tablet.system import cache_folder, writing_to

log = logging.getLogger(__name__)

AnySpec = TypeVar("AnySpec", bound=Settings)


@dataclass
class GivenSeed:
    seed: Seed
    source: SeedSpec
    released: Sequence[ReleasedTable] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.seed.name

    @cached_property
    def root(self) -> Path | None:
        """Downloads the seed if need be. For a seed that streams, it is whatever the user named."""
        path = Path(self.source.path).expanduser() if self.source.path else None
        if path or self.seed.streams:
            return path if self.seed.streams else seed_root(self.seed, path)
        with writing_to(cache_folder("downloads")):
            return seed_root(self.seed, None)

    def records(
        self,
        tasks: Collection[str] | None = None,
        supplied: Collection[tuple[str, str, str]] = (),
        as_text: bool = False,
        mapper: OrderedMap = map,
    ) -> Iterator[Record]:
        request = self.seed, self.root, tasks, self.source.options, self.notes
        return read_seed(*request, released=self.released, supplied=supplied, as_text=as_text, mapper=mapper)

    def label(self, kind: str, task: str | None = None, split: str = "train", configs: tuple[str, ...] = ()) -> Label:
        configs = (kind,) if kind in ("tables", "sources") else configs
        return Label(kind, self.name, task, split, configs, self.seed.license.redistributable)

    def facts(self) -> SeedFacts:
        return SeedFacts.of(self.seed, self.notes)

    def tell_notes(self) -> None:
        for note in dict.fromkeys(self.notes):
            log.info("%s: %s", self.name, note)


def given_seeds(spec: Settings) -> dict[str, GivenSeed]:
    seeds = {}
    for name, source in sorted(spec.seeds.items()):
        seed = get_seed(name)
        if named := source.options.get("license"):
            seed = replace(seed, license=licenses.named(named))
        seeds[name] = GivenSeed(seed, source)
    return seeds


@contextmanager
def given_spec(
    kind: type[AnySpec], spec: Any, settings: Mapping[str, Any], tables: Any, questions: Any, license_id: str | None
) -> Iterator[AnySpec]:
    """The spec of a call from Python. Tables in memory become the seed `files`, for as long as the block lasts."""
    if tables is None and _holds_frames(spec):
        spec, tables = None, spec
    given = kind.given(spec, **settings)
    is_path = isinstance(tables, os.PathLike) or (isinstance(tables, str) and "<" not in tables)
    if questions is not None and (tables is None or is_path):
        raise TabletError("`questions` go with `tables` in memory. In a folder, save them as questions.jsonl.")
    if tables is None and not license_id:
        yield given
        return
    own = given.seeds.get("files", SeedSpec())
    if (tables is None) == (own.path is None):
        raise TabletError("Give your own tables once: as `tables`, or as the path of the seed `files`.")
    with tempfile.TemporaryDirectory(prefix="tablet-tables-") as folder:
        if tables is not None and not is_path:
            from tablet.seeds.files import write_folder

            write_folder(Path(folder), tables, questions)
        options = own.options | ({"license": license_id} if license_id else {})
        own = SeedSpec(own.path or (os.fspath(tables) if is_path else folder), options)
        yield msgspec.structs.replace(given, seeds=given.seeds | {"files": own})


def _holds_frames(value: Any) -> bool:
    members = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else [value]
    return any(hasattr(member, "to_html") for member in members)
