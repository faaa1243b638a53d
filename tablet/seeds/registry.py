"""The known seeds, and the one way to read any of them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path

from tablet.errors import TabletError, unknown
from tablet.plugins import load_plugins
from tablet.records import Record
from tablet.seeds.locating import find_folder
from tablet.seeds.seed import OrderedMap, Reading, ReleasedTable, Seed

# Each is a module here, with `_` for `-`, that exports `SEED`.
BUILT_IN = (
    "ait-qa",
    "dataset",
    "docstruct4m",
    "fetaqa",
    "files",
    "hitab",
    "hybridqa",
    "infotabs",
    "mmtab",
    "pubhealthtab",
    "pubtabnet",
    "scitab",
    "sqa",
    "squall",
    "tabfact",
    "tablebench",
    "tablet-hub",
    "tablevqa-bench",
    "tabmcq",
    "tabmwp",
    "tat-qa",
    "totto",
    "turl",
    "wikibio",
    "wikisql",
    "wikitq",
)
_registered: dict[str, Seed] = {}


class _Seeds(Mapping[str, Seed]):
    """Imports a seed's module only when that seed is asked for."""

    def __getitem__(self, name: str) -> Seed:
        if name in BUILT_IN:
            return import_module(f"tablet.seeds.{name.replace('-', '_')}").SEED
        load_plugins()
        return _registered[name]

    def __iter__(self) -> Iterator[str]:
        load_plugins()
        return iter((*BUILT_IN, *_registered))

    def __len__(self) -> int:
        return sum(1 for _ in self)


SEEDS: Mapping[str, Seed] = _Seeds()


def get_seed(name: str) -> Seed:
    if name not in SEEDS:
        raise unknown("seed", name, SEEDS)
    return SEEDS[name]


def is_public(name: str) -> bool:
    return name in SEEDS and SEEDS[name].public


def repackages(name: str) -> bool:
    return name in SEEDS and SEEDS[name].repackages


def register_seed(seed: Seed) -> Seed:
    """Make a seed of your own known by name. Registering that name again replaces it, as a notebook cell would."""
    if seed.name in BUILT_IN:
        raise TabletError(f"{seed.name!r} is the name of a built-in seed. Choose another.")
    if not (seed.name.isascii() and seed.name.replace("-", "").replace("_", "").isalnum()):
        raise TabletError(f"{seed.name!r} cannot name a seed, as it goes into paths. Use letters, digits, - and _.")
    _registered[seed.name] = seed
    return seed


def read_seed(
    seed: Seed | str,
    path: Path | None,
    tasks: Collection[str] | None = None,
    options: Mapping[str, str] | None = None,
    notes: list[str] | None = None,
    *,
    released: Sequence[ReleasedTable] = (),
    supplied: Collection[tuple[str, str, str]] = (),
    as_text: bool = False,
    mapper: OrderedMap = map,
) -> Iterator[Record]:
    """A seed's records from `path`, or from its pinned download. Notes for users are appended to `notes`.

    The path and options are checked at once; the files are read as the result is consumed.
    `Reading` describes `released`, `supplied` and the `mapper`, and `as_text` asks for the records that TAPEX uses.
    """
    seed = get_seed(seed) if isinstance(seed, str) else seed
    for option in options or {}:
        if option not in seed.options:
            raise unknown(f"{seed.name} option", option, seed.options)
    remote = seed.streams and (path is None or not Path(path).exists())
    reading = Reading(
        root=Path(path or "") if remote else seed_root(seed, path),
        tasks=frozenset(task for task in seed.tasks if tasks is None or task in tasks),
        options={**seed.options, **(options or {})},
        notes=[] if notes is None else notes,
        remote=remote,
        released=released,
        supplied=supplied,
        map=mapper,
    )
    return _records(seed, (as_text and seed.read_text) or seed.read, reading)


def seed_root(seed: Seed, path: Path | None) -> Path:
    """The folder that the seed's reader starts from: at or near `path`, or in the cache of downloads."""
    if path is None:
        if not seed.downloads:
            raise TabletError(f"The seed {seed.name} has no download. Say where it is: --seed {seed.name}=PATH.")
        from tablet.seeds.download import fetch

        path = fetch(seed.name, seed.downloads)
    path = Path(path)
    if not path.exists():
        raise TabletError(f"{path} does not exist. Give the folder that holds the seed {seed.name}.")
    return find_folder(path, seed.landmarks, seed.name) if seed.landmarks else path


def _records(seed: Seed, read: Callable[[Reading], Iterator[Record]], reading: Reading) -> Iterator[Record]:
    try:
        yield from read(reading)
    except OSError as error:
        if error.filename is None:
            raise
        raise TabletError(f"The seed {seed.name} needs {error.filename}: {error.strerror}.") from error
