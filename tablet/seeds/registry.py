"""The known seeds, and the one way to read any of them."""

from collections.abc import Collection, Iterator, Mapping
from importlib import import_module
from pathlib import Path

from tablet.errors import TabletError, unknown
from tablet.records import Record
from tablet.seeds.locating import find_folder
from tablet.seeds.seed import Reading, Seed

# Each is a module here, with `_` for `-`, that exports `SEED`.
BUILT_IN = (
    "ait-qa",
    "docstruct4m",
    "fetaqa",
    "files",
    "hitab",
    "hybridqa",
    "infotabs",
    "mmtab",
    "pubhealthtab",
    "pubtabnet",
    "tabfact",
    "tablet-hub",
    "tabmcq",
    "tabmwp",
    "tat-qa",
    "totto",
    "turl",
    "wikibio",
    "wikitq",
)
_registered: dict[str, Seed] = {}


class _Seeds(Mapping[str, Seed]):
    """Imports a seed's module only when that seed is asked for."""

    def __getitem__(self, name: str) -> Seed:
        if name in BUILT_IN:
            return import_module(f"tablet.seeds.{name.replace('-', '_')}").SEED
        return _registered[name]

    def __iter__(self) -> Iterator[str]:
        return iter((*BUILT_IN, *_registered))

    def __len__(self) -> int:
        return len(BUILT_IN) + len(_registered)


SEEDS: Mapping[str, Seed] = _Seeds()


def get_seed(name: str) -> Seed:
    if name not in SEEDS:
        raise unknown("seed", name, SEEDS)
    return SEEDS[name]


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
) -> Iterator[Record]:
    """A seed's records from `path`, or from its pinned download. Notes for users are appended to `notes`.

    The path and options are checked at once; the files are read as the result is consumed.
    """
    seed = get_seed(seed) if isinstance(seed, str) else seed
    for option in options or {}:
        if option not in seed.options:
            raise unknown(f"{seed.name} option", option, seed.options)
    remote = path is None and seed.streams
    reading = Reading(
        root=Path() if remote else seed_root(seed, path),
        tasks=frozenset(task for task in seed.tasks if tasks is None or task in tasks),
        options={**seed.options, **(options or {})},
        notes=[] if notes is None else notes,
        remote=remote,
    )
    return _records(seed, reading)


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


def _records(seed: Seed, reading: Reading) -> Iterator[Record]:
    try:
        yield from seed.read(reading)
    except OSError as error:
        if error.filename is None:
            raise
        raise TabletError(f"The seed {seed.name} needs {error.filename}: {error.strerror}.") from error
