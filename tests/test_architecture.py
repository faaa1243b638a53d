import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import tablet

PACKAGE = Path(tablet.__file__).parent
# A module imports only from its own layer and those before it. The most specific name is its layer.
LAYERS = (
    *("errors", "plugins", "system", "workers", "retrying", "tables", "records", "metrics", "render", "seeds"),
    *("wikipedia", "sql", "tasks", "release", "pipeline", "pipeline.images", "pipeline.tapex", "pipeline.demo"),
    *("models", "release.hub", "evaluation", "training", "exporters", "cli", "__main__"),
)
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def _imported_names(node):
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _imported_names(child)


@cache
def names_used_by(module):
    names = _imported_names(ast.parse(MODULES[module].read_text(encoding="utf-8")))
    return {name.removeprefix("tablet.") for name in names if name.startswith("tablet.")} - {"__version__"}


def imports_of(module):
    return {name if name in MODULES else name.rpartition(".")[0] for name in names_used_by(module)} - {module}


def layer_of(module):
    return max((layer for layer in LAYERS if f"{module}.".startswith(f"{layer}.")), key=len)


def layer_pairs():
    return [(module, layer_of(module), layer_of(other)) for module in MODULES for other in imports_of(module)]


def test_a_layer_imports_only_from_those_before_it():
    assert [(module, used) for module, own, used in layer_pairs() if LAYERS.index(used) > LAYERS.index(own)] == []


@pytest.mark.parametrize(
    ("layer", "stranger"),
    [("pipeline.tapex", "pipeline.images"), *((layer, "pipeline") for layer in ("models", "release.hub", "training"))],
)
def test_layers_that_stand_side_by_side_are_independent(layer, stranger):
    assert [module for module, own, used in layer_pairs() if own == layer and used.startswith(stranger)] == []


def test_no_modules_import_each_other_inside_a_folder_either():
    """A package's `__init__` gathers its modules' names, and is left out."""
    graph = {module: imports_of(module) for module, path in MODULES.items() if path.name != "__init__.py"}
    assert set(TopologicalSorter(graph).static_order()) >= graph.keys()


def test_private_names_stay_in_their_module():
    used = ((module, name) for module in MODULES for name in names_used_by(module))
    assert [(module, name) for module, name in used if name.rpartition(".")[2].startswith("_")] == []


def test_no_folder_shadows_a_public_name():
    assert set(tablet.__all__).isdisjoint(MODULES)


@pytest.mark.parametrize("name", tablet.__all__)
def test_a_public_name_is_listed_documented_and_seen_by_editors(name):
    assert name in dir(tablet)
    assert getattr(tablet, name).__doc__
    (for_editors,) = (node for node in ast.parse(Path(tablet.__file__).read_text()).body if isinstance(node, ast.If))
    assert name in {alias.name for statement in for_editors.body for alias in statement.names}


def imported_by(*arguments):
    shown = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip() for line in shown.stderr.splitlines()}


@pytest.mark.parametrize("command", [[], ["build"], ["sql"], ["train"], ["predict"], ["score"], ["push"], ["export"]])
def test_help_imports_nothing_heavy(command):
    imported = imported_by("-m", "tablet", *command, "--help")
    assert "argparse" in imported
    assert not imported & {"torch", "datasets", "pyarrow", "numpy", "numba", "transformers", "huggingface_hub"}


def test_reading_and_scoring_a_release_imports_no_builder():
    imported = imported_by("-c", "from tablet import get_source_example, load, score, verify")
    assert "tablet.release.opening" in imported
    assert not {name for name in imported if name.startswith("tablet.pipeline")}
