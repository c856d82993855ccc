"""Versions, requirements and markers, with PyPA's `packaging` as the judge."""

import random
import subprocess

import pytest
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from support.harness import WHEELWORKS


@pytest.fixture
def chance():
    return random.Random(440)


def ask(kind, questions):
    lines = "".join("\t".join((kind, *question)) + "\n" for question in questions)
    probe = WHEELWORKS.parent / "tests/packaging_probe"
    answers = subprocess.run([probe], input=lines, text=True, capture_output=True, check=True).stdout
    return dict(zip(questions, answers.splitlines(), strict=True))


def release(chance, least=1):
    return ".".join(chance.choices(["0", "1", "2", "10"], k=chance.randint(least, 3)))


def version(chance):
    def sometimes(*spellings):
        return chance.choice(spellings) if chance.random() < 0.3 else ""

    return "".join(
        [
            sometimes("v", "V"),
            sometimes("1!", "0!"),
            release(chance),
            sometimes("a1", "-alpha.2", "B", "rc1", ".c2", "_pre3", "preview01"),
            sometimes(".post1", "-2", "rev3", ".r", "_post_4"),
            sometimes(".dev1", "dev", "-DEV.2"),
            sometimes("+abc", "+1", "+01.a", "+Ubuntu-1", "+10_2", "+9"),
        ]
    )


def normal(text):
    try:
        return str(Version(text))
    except InvalidVersion:
        return "invalid"


def test_versions_are_read_and_spelled_alike(chance):
    texts = [version(chance) + chance.choice(["", "", "", ".", "x", "+", "-", " "]) for _ in range(2000)]
    assert ask("normal", [(text,) for text in texts]) == {(text,): normal(text) for text in texts}


def test_versions_are_ordered_alike(chance):
    ordered = sorted((version(chance) for _ in range(2000)), key=Version)
    pairs = [*zip(ordered, ordered[1:], strict=False), *zip(ordered[1:], ordered, strict=False)]
    assert ask("less", pairs) == {(a, b): str(Version(a) < Version(b)) for a, b in pairs}


def test_specifiers_admit_the_same_releases(chance):
    def specifier():
        operator = chance.choice(["==", "!=", "<", "<=", ">", ">=", "~="])
        endings = ["", "", "rc1", ".post1", ".dev0"] + [".*"] * 3 * (operator in ("==", "!="))
        return operator + chance.choice(["", " "]) + release(chance, 2) + chance.choice(endings)

    cases = [
        (release(chance), ",".join(specifier() for _ in range(chance.randint(1, 2)))) for _ in range(4000)
    ]
    assert ask("satisfies", cases) == {(it, wanted): str(it in SpecifierSet(wanted)) for it, wanted in cases}


def test_requirements_have_the_same_parts():
    names = ["Foo_Bar", " a.-_b[x]", "zope.interface [ x, y ]"]
    wanted = ["", ">=1", " (>5, !=6.*)", "~=1.0 ", " @ file:///b.whl ", "@git+https://u@h/a;b=c@v1 "]
    markers = ["", ";os_name=='x'", '; extra == "a@b;[c]" ']

    def parts(text):
        it = Requirement(text)
        return canonicalize_name(it.name), it.extras, it.specifier, it.url or "", it.marker

    texts = [(name + middle + marker,) for name in names for middle in wanted for marker in markers]
    for (text,), answer in ask("parts", texts).items():
        name, extras, specifiers, url, marker = answer.split("|")
        ours = (
            name,
            set(extras.split(",")) - {""},
            SpecifierSet(specifiers),
            url,
            Marker(marker) if marker else None,
        )
        assert ours == parts(text), text


def test_a_requirement_applies_with_the_same_extras(chance):
    def marker(depth):
        if depth == 0:
            extra = chance.choice(["'test'", '"docs"', "'Slow_Tests'"])
            return chance.choice(
                [
                    f"extra == {extra}",
                    f"{extra}==extra",
                    f"extra != {extra}",
                    "python_version < '3'",
                    "os_name == 'posix'",
                ]
            )
        text = f"{marker(depth - 1)} {chance.choice(['and', 'or'])} {marker(chance.randrange(depth))}"
        return chance.choice([text, f"({text})"])

    def applies(text, extras):
        condition = Requirement(text).marker
        return condition is None or any(condition.evaluate({"extra": it}) for it in extras.split(","))

    choices = ["", "test", "slow-tests", "test,docs"]
    cases = [(f"a>=1; {marker(chance.randrange(3))}", chance.choice(choices)) for _ in range(1000)]
    found = {case: bool(left) and applies(left, "") for case, left in ask("extras", cases).items()}
    assert found == {case: applies(*case) for case in cases}
