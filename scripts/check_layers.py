"""Holds every include and forward declaration in src/ to what the README of its layer allows.

Run it from the root of the checkout. It prints each breach, and then exits with 1.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCES = {".cpp", ".h", ".c"}
INCLUDE = re.compile(r'\s*#\s*include "\w+/(\w+)/')
# Opening another folder's namespace is the only way to declare one of its names.
NAMESPACE = re.compile(r"\s*namespace (?:ww::)?(\w+)")


@dataclass(frozen=True)
class Layer:
    uses: list[str]
    folders: list[str]  # lowest first


def read_layer(readme: Path) -> Layer:
    text = readme.read_text()
    uses = re.findall(r"`(\w+)`", "".join(re.findall(r"^May use:.*", text, re.MULTILINE)))
    return Layer(uses, re.findall(r"^\| `(\w+)` \|", text, re.MULTILINE))


def breaches_in(folder: Path, forbidden: set[str]) -> Iterator[str]:
    for file in sorted(each for each in folder.rglob("*") if each.suffix in SOURCES):
        for number, line in enumerate(file.read_text().splitlines(), 1):
            use = INCLUDE.match(line) or NAMESPACE.match(line)
            if use and use[1] in forbidden:
                yield f"{file}:{number}: {folder.name} may not use {use[1]}; see {folder.parent}/README.md"


def breaches(src: Path) -> Iterator[str]:
    layers = {each.name: read_layer(each / "README.md") for each in sorted(src.iterdir()) if each.is_dir()}
    try:
        TopologicalSorter({name: layer.uses for name, layer in layers.items()}).prepare()
    except CycleError as cycle:
        yield f"{src}: these layers use each other: {', '.join(cycle.args[1])}"

    every_folder = {folder for layer in layers.values() for folder in layer.folders}
    for name, layer in layers.items():
        present = {each.name for each in (src / name).iterdir() if each.is_dir()}
        for folder in sorted(present ^ set(layer.folders)):
            yield f"{src / name}/README.md: its table and the tree disagree on {folder}"
        allowed = {folder for used in layer.uses for folder in layers[used].folders}
        for folder in layer.folders:
            allowed.add(folder)
            yield from breaches_in(src / name / folder, every_folder - allowed)


if __name__ == "__main__":
    sys.exit("\n".join(breaches(Path("src"))) or None)
