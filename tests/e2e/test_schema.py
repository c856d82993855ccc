"""`wheelworks schema` against the parser. jsonschema is the judge."""

import json
import re

import jsonschema
import pytest
import yaml

from support.harness import ROOT, WHEELWORKS
from support.workshop import run

SCHEMA = json.loads(run(WHEELWORKS, "schema").stdout)
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
RECIPES = [*ROOT.glob("recipes/*.yaml"), *ROOT.glob("examples/*/wheelworks.yaml")]
# These have only faults that take more than a key's own value to see: a cycle, a name that nothing declares.
BEYOND_A_SCHEMA = re.compile(r"conditions|cycle|needs|notify_.*|publish_.*|pythons")


def test_the_schema_is_one():
    jsonschema.Draft7Validator.check_schema(SCHEMA)


def test_both_accept_every_recipe_of_the_repository(project):
    assert len(RECIPES) > 20
    for path in RECIPES:
        VALIDATOR.validate(yaml.safe_load(path.read_text()))
    project.run("plan", *ROOT.glob("recipes/*.yaml"))


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/unit/recipe/bad/*.yaml")), ids=lambda path: path.stem
)
def test_it_refuses_the_faulty_recipes_wherever_it_can_tell(path):
    try:
        is_valid = VALIDATOR.is_valid(yaml.safe_load(path.read_text()))
    except yaml.YAMLError:
        is_valid = False
    assert is_valid == bool(BEYOND_A_SCHEMA.fullmatch(path.stem))


@pytest.mark.parametrize(
    ("settings", "is_valid"),
    [
        ("python: 3.12\nlibraries:\nbuild:\ntools:\nx-mine: [1]", True),
        (
            "vars: {a: 1}\nbuild: {nightly: '${{ a }}', retries: '${{ a }}', abi3: 'On', network: pinned}",
            True,
        ),
        ("build: {timeout: 1h30m, memory: 1.5GiB, max_size: 5000, config_settings: {a: [1, b]}}", True),
        ("matrix: [{label: a, test: null, python: [3.12]}]\ntest: {run: 'true'}\nprepare: make", True),
        ("test: [{when: python == 3.12, run: a}, {run: b}]\nrepair: {allow: pure}\nnotify: mail", True),
        ("build: {timeout: 10}", False),
        ("build: {nightly: maybe}", False),
        ("build: {frontend: poetry}", False),
        ("build: {env: {'a b': c}}", False),
        ("biuld: {}", False),
        ("test: {requires: pytest}", False),
        ("repair: {allow: [everything]}", False),
        ("libraries: {z: {package: zlib, run: make}}", False),
        ("matrix: [{label: a, build: {nihgtly: true}}]", False),
        ("publish: {keep: 3}", False),
        ("publish: {run: a, keep: 3}", False),
        ("arch: arm64", False),
        ("prepare: null", False),
        ("build: {env: {A: ~}}", True),
        ("build: {cpus: 0}", False),
        ("libraries: {a b: {run: make}}", False),
        ("libraries: {z: {package: zlib, timeout: 1m}}", False),
        ("steps: {a: {run: a, source: {path: ., ref: main}}}", False),
        ("collection: {requires: six}", False),
    ],
)
def test_they_agree_on_each_shape_of_value(project, settings, is_valid):
    project.recipe("source: {pypi: six}\n" + settings)
    project.run("plan", expect=0 if is_valid else 2)
    assert VALIDATOR.is_valid(yaml.safe_load(project.read("wheelworks.yaml"))) == is_valid


def test_init_names_the_schema_and_writes_what_it_accepts(project):
    project.write_extension(".")
    project.write(
        "pyproject.toml", project.read("pyproject.toml") + "[tool.cibuildwheel]\ntest-command = 'a'"
    )
    text = project.run("init", "--print", "--all-platforms").out
    assert "`wheelworks schema > wheelworks.schema.json`" in text
    VALIDATOR.validate(yaml.safe_load(text))


def test_the_manual_has_every_key():
    manual = (ROOT / "docs/recipes.md").read_text() + (ROOT / "docs/collections.md").read_text()
    keys = {key for each in [SCHEMA, *SCHEMA["definitions"].values()] for key in each.get("properties", [])}
    assert [key for key in keys if not re.search(rf"(`|## ){key}\b", manual)] == []
