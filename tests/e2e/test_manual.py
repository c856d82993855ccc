"""The manual's links lead somewhere, and the tutorial works as it is written."""

import re
import subprocess

import pytest

from support.harness import ROOT, WHEELWORKS
from support.workshop import run

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("src/**/*.md")]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Those to other sites are left out, since no test may ask one."""
    for link in re.findall(r"\]\((?!https://)([^)]+)\)", BLOCK.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert len(PAGES) > 30 and broken == []


def test_the_code_names_only_pages_that_exist():
    named = run(
        "grep", "-rIohE", r"\bdocs/[a-z-]+\.md", "src", "scripts", "cmake", "examples", cwd=ROOT
    ).stdout
    assert [name for name in named.split() if not (ROOT / name).exists()] == []


def test_the_contents_list_every_page_and_the_manual_stays_short():
    pages = set(ROOT.glob("docs/*.md"))
    assert pages - {target for target, _ in links_of(ROOT / "docs/README.md")} == {ROOT / "docs/README.md"}
    assert sum(len(page.read_text().split()) for page in pages) <= 28_000


def test_the_manual_names_every_command():
    listed = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", run(WHEELWORKS, "--help").stdout, re.M)
    assert [name for name in listed if f"`{name}`" not in (ROOT / "docs/commands.md").read_text()] == []


@pytest.mark.parametrize("compiles", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_tutorial(project, compiles):
    if compiles:
        run("git", "clone", ROOT, project.path / "wheelworks")
    else:
        project.write(
            "wheelworks/scripts/build", f"mkdir wheelworks/build; ln -s {WHEELWORKS} $_", mode=0o755
        )
    blocks = BLOCK.findall((ROOT / "docs/tutorial.md").read_text())
    script = "".join(f"{text}echo END OF BLOCK\n" for language, text in blocks if language == "sh")
    script = re.sub(r" +# this fails", " && exit 9 || [ $? = 1 ]", script)
    done = subprocess.run(
        ["bash", "-ec", script], cwd=project.path, env=project.environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    outputs, output = iter(done.stdout.split("END OF BLOCK")), ""
    for language, text in blocks:
        if language == "sh":
            output = next(outputs)
        else:
            assert [line for line in text.splitlines() if line not in output] == [], output
    assert len(list(project.path.glob("cffi-2.0.0/wheelhouse/*.whl"))) == 2
