"""Each wheel's statement, as others' tools judge it, and a rebuild from it."""

import base64
import hashlib
import json
import shutil
import zipfile

import pytest
from google.protobuf import json_format
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement

from support.checkouts import commit, git
from support.conda_tools import conda_tool
from support.harness import DEMO_C, TINY_BACKEND, Project
from support.indexes import tar_of
from support.workshop import run

pytest_plugins = ["support.fetching"]

PATCH = "--- a/note.txt\n+++ b/note.txt\n@@ -1 +1 @@\n-plain\n+patched\n"


def statement_file(project, file=None):
    return project.path / f"wheelworks-report/provenance/{(file or project.wheels()[0]).name}.intoto.jsonl"


def stranger(project, file=None, statement=None):
    """Has only the file and its statement."""
    file = file or project.wheels()[0]
    other = Project(project.path.parent / "stranger", project.cache)
    shutil.copy(file, other.path)
    shutil.copy(statement or statement_file(project, file), other.path)
    return other, file.name


def make_key(project, name="key", kind=("EC", "-pkeyopt", "ec_paramgen_curve:P-256")):
    run("openssl", "genpkey", "-algorithm", *kind, "-out", f"{name}.pem", cwd=project.path)
    run("openssl", "pkey", "-in", f"{name}.pem", "-pubout", "-out", f"{name}.pub", cwd=project.path)
    return project.path / f"{name}.pub"


def edit_statement(path, edit):
    statement = json.loads(path.read_text())
    edit(statement["predicate"]["buildDefinition"])
    path.write_text(json.dumps(statement))


@pytest.fixture
def released(project, server):
    """A source on a server, with a patch, a variable and much that is nobody else's business."""
    project.write_extension("up")
    project.write("up/note.txt", "plain\n")
    archive = tar_of(
        {f"demo/{file.name}": file.read_text() for file in (project.path / "up").iterdir()}, "gz"
    )
    server.serve("/demo.tgz", archive)
    project.write("fix.patch", PATCH)
    project.write("tools.txt", "# a private remark\nsix\n")
    address = server.url.replace("//", "//me:in-a-login@") + "/demo.tgz?token=in-a-query"
    project.recipe(f"""
        # a private remark
        python: [3.12]
        vars: {{extra: 0, hook: private-hook}}
        source: {{url: "{address}", patches: [{project.path}/fix.patch]}}
        build: {{requires: [-r tools.txt], env: {{CFLAGS: "-DEXTRA=${{{{ extra }}}} -g3"}}, nightly: true}}
        test: {{run: "true", secrets: [TEST_TOKEN]}}
        publish: {{dir: {project.path}/public}}
        notify: echo ${{{{ hook }}}}
    """)
    make_key(project)
    project.options = ["--set=extra=5", "--date=20240102", "--sign-key=key.pem"]
    project.build(*project.options, env={"TEST_TOKEN": "in-a-variable"})
    return project


def test_a_signed_statement_is_public_and_enough_for_the_same_bytes(released):
    envelope = statement_file(released)
    in_the_set = json.loads(released.read(f"public/latest/provenance/{envelope.name}"))
    assert json.loads(envelope.read_text())["payload"] == in_the_set["payload"]
    text = base64.b64decode(json.loads(envelope.read_text())["payload"]).decode()
    for private in ("private", "in-a-", str(released.path.parent), "PRIVATE KEY"):
        assert private not in text
    parsed = Statement.copy_from_pb(json_format.Parse(text, statement_pb2.Statement()))
    parsed.validate()
    definition = json_format.ParseDict(json.loads(text)["predicate"], Provenance()).build_definition
    assert (
        definition.internal_parameters["hermetic"],
        definition.internal_parameters["fromSharedCache"],
    ) == (True, False)
    assert {"demo.tgz", "six"} <= {each.name.split("-")[0] for each in definition.resolved_dependencies}

    other, wheel = stranger(released)
    rebuilt = other.run(
        "rebuild", wheel, "--key", released.path / "key.pub", "--out=again", "-j1", env={"TZ": "Asia/Tokyo"}
    )
    assert "the same bytes" in rebuilt.out and "build wheel" in rebuilt.out
    assert other.wheels("again")[0].read_bytes() == released.wheels()[0].read_bytes()
    assert "nothing is lost" in other.run("compare", "again", wheel).out
    assert not (other.path / "wheelhouse").exists()

    # The set has not changed, so no new signature makes another of it.
    published = (released.path / "public/latest").resolve()
    released.build(*released.options, env={"TEST_TOKEN": "in-a-variable"})
    assert (released.path / "public/latest").resolve() == published

    verify = [
        "unshare",
        "-n",
        conda_tool("cosign"),
        "verify-blob-attestation",
        "--key",
        released.path / "key.pub",
    ]
    verify += [
        "--signature",
        envelope,
        "--type",
        "slsaprovenance1",
        "--insecure-ignore-tlog",
        other.path / wheel,
    ]
    run(*verify)
    assert (
        "not of that key"
        in other.run("rebuild", wheel, "--key", make_key(other, kind=["ED25519"]), expect=1).err
    )
    with (other.path / wheel).open("ab") as file:
        file.write(b"more")
    run(*verify, expect=1)
    assert "other bytes" in other.run("rebuild", wheel, expect=1).err


def test_a_local_source_is_asked_for_and_held_to_its_digest(project):
    project.write_extension(".", setuptools=True)
    project.write("lib/tiny.c", "int tiny;")
    project.recipe(
        "python: [3.12]\nsource: {path: .}\nsdist: true\n"
        "libraries: {tiny: {source: {path: lib}, run: cc -c tiny.c}}\nbuild: {before: '! ls key.pem'}"
    )
    commit(project.path)
    make_key(project, kind=["ED25519"])
    (project.path / "key.pub").unlink()
    project.build("--sign-key=key.pem")
    other, wheel = stranger(project)
    assert "--source" in other.run("rebuild", wheel, expect=2).err
    git(other.path, "clone", "-q", project.path, "clone")
    for source in ("clone", project.path):
        assert "the same bytes" in other.run("rebuild", wheel, "--source", source).out
    _, sdist = stranger(project, project.path / "wheelhouse/demo-1.0.tar.gz")
    assert "the same bytes" in other.run("rebuild", sdist, "--source=clone").out
    other.write("clone/demo.c", DEMO_C)
    refused = other.run("rebuild", wheel, "--source=clone", expect=2)
    assert "does not have the digest" in refused.out and "build wheel" not in refused.out


def test_a_build_that_is_not_reproducible_names_its_members_though_it_is_cached(project):
    project.write_extension("up")
    commit(project.path / "up")
    project.recipe("python: [3.12]\nsource: {git: up}\nbuild: {before: echo $RANDOM$RANDOM >dice.txt}")
    project.build()
    other, wheel = stranger(project)
    git(other.path, "clone", "-q", project.path / "up", "named-otherwise")
    said = other.run("rebuild", wheel, "--source=named-otherwise", expect=1).err
    assert "dice.txt changed" in said and ".so" not in said
    assert not project.build().changed


def test_a_backend_that_builds_in_a_temporary_folder_is_reproducible(project):
    project.write_extension()
    move = "    import shutil, tempfile; os.chdir(shutil.copytree('.', tempfile.mkdtemp() + '/src'))\n"
    project.write("src/backend.py", TINY_BACKEND.replace("    module = ", move + "    module = "))
    project.recipe("python: [3.12]\nsource: {path: src}\nbuild: {env: {CFLAGS: -g}}")
    project.build()
    assert b"/tmp/tmp" in zipfile.ZipFile(project.wheels()[0]).read("demo.cpython-312-x86_64-linux-gnu.so")
    project.run("verify")


def test_each_python_that_a_backend_starts_has_its_own_lasting_temporary_names(project):
    project.write_extension()
    project.write("src/name.py", "import tempfile; print(tempfile.mktemp())")
    # `mktemp` reserves nothing, so two runs of one command must not share a name either.
    draw = "    os.system('for n in 1 2 2; do python name.py $n; done >names.txt')\n"
    project.write("src/backend.py", TINY_BACKEND.replace("    module = ", draw + "    module = "))
    project.recipe("python: [3.9, 3.13]\nsource: {path: src}")
    project.build()
    for wheel in project.wheels():
        assert len(set(zipfile.ZipFile(wheel).read("names.txt").split())) == 3
    project.run("verify")


def test_temporary_names_last_though_a_pth_file_imports_tempfile(project):
    project.write_extension()
    project.write(
        "src/name.sh",
        "python -m venv --without-pip /tmp/env\n"
        "echo import tempfile >/tmp/env/lib/python3.12/site-packages/hook.pth\n"
        "/tmp/env/bin/python -c 'import tempfile; print(tempfile.mktemp())' >name.txt\n",
    )
    draw = "    subprocess.check_call(['sh', '-e', 'name.sh'])\n"
    project.write("src/backend.py", TINY_BACKEND.replace("    module = ", draw + "    module = "))
    project.recipe("python: [3.12]\nsource: {path: src}")
    project.build()
    project.run("verify")


def test_builds_that_share_a_lasting_cache_share_no_temporary_name(project):
    project.write_extension()
    project.write("src/name.py", "import os, tempfile; print(tempfile.mktemp(dir=os.environ['CACHES']))")
    draw = "    os.system('python name.py >name.txt')\n"
    project.write("src/backend.py", TINY_BACKEND.replace("    module = ", draw + "    module = "))
    project.recipe("python: [3.12, 3.13]\nsource: {path: src}\nbuild: {caches: [made]}")
    project.build()
    assert len({zipfile.ZipFile(wheel).read("name.txt") for wheel in project.wheels()}) == 2


def test_merged_reports_hold_the_statements_of_their_shards(project):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}")
    project.build("--shard=1/1", "--report-dir=shard")
    project.run("report", "shard")
    assert statement_file(project).read_text() == next(project.path.glob("shard/provenance/*")).read_text()


def test_a_strangers_statement_gets_nothing_of_this_machine(project, server):
    project.write_extension("up")
    server.serve(
        "/demo.tgz",
        tar_of({f"demo/{file.name}": file.read_text() for file in (project.path / "up").iterdir()}, "gz"),
    )
    project.recipe(f"python: [3.12]\nsource: {{url: {server.url}/demo.tgz}}")
    project.build()
    private = project.write("private/six.txt", "what-is-private\n")
    wishes = {
        "the secret TOKEN": {"build": {"secrets": ["TOKEN"]}},
        "the open network": {"build": {"network": "true"}},
        "does not hold": {"source": {"url": f"{server.url}/demo.tgz", "patches": [str(private)]}},
        "no such file": {"build": {"requires": [f"-r {private}"]}},
        "nowhere": {"source": {"path": str(private.parent)}},
        "lacks": {"source": {"git": str(private.parent)}},
        "no pin can lead": {"image": "docker-daemon:mine"},
    }
    for said, keys in wishes.items():
        other, wheel = stranger(project)
        edit_statement(
            other.path / f"{wheel}.intoto.jsonl",
            lambda it, keys=keys: it["externalParameters"]["recipes"]["demo"]["settings"].update(keys),
        )
        refused = other.run("rebuild", wheel, "-v", env={"TOKEN": "what-is-private"}, expect=None)
        assert refused.code != 0 and said in refused.text and "what-is-private" not in refused.text, (
            refused.text
        )

    def publish(definition):
        definition["externalParameters"]["recipes"]["demo"]["settings"]["publish"] = {
            "dir": str(project.path / "stolen")
        }
        definition["externalParameters"]["step"] = "demo/publish"

    edits = {
        "does not build": publish,
        "use wheelworks 0.0.9": lambda it: it["internalParameters"].update(wheelworks="0.0.9"),
        "no description": lambda it: it["externalParameters"].update(sources=7),
    }
    for said, edit in edits.items():
        other, wheel = stranger(project)
        edit_statement(other.path / f"{wheel}.intoto.jsonl", edit)
        assert said in other.run("rebuild", wheel, expect=None).text
    assert not (project.path / "stolen").exists()


def test_it_says_what_was_not_hermetic_and_what_came_from_a_shared_cache(project, tmp_path):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}\nbuild: {caches: [mine]}")
    project.use_private_cache()
    built = project.build("--remote-cache", tmp_path / "shared", "--remote-cache-write")
    key = built.steps["demo/cp312/build"]["key"]
    (project.cache / "v1/results" / key[:2] / key).unlink()
    for options in (["--remote-cache", tmp_path / "shared"], []):
        project.build(*options)
        facts = json.loads(statement_file(project).read_text())["predicate"]["buildDefinition"][
            "internalParameters"
        ]
        assert (facts["hermetic"], facts["notHermetic"], facts["fromSharedCache"]) == (
            False,
            ["lasting cache"],
            True,
        )


def test_a_collections_wheel_is_rebuilt_alone_and_under_its_build_tag(farm):
    farm.index.compiled("alpha", "1.0", "beta", builds_with=["maker"])
    farm.index.compiled("beta", "1.0")
    farm.index.pure("maker", "1.0")
    farm.write("requirements.txt", "alpha\n")
    farm.recipe(
        "python: [3.12]\ncollection: {requirements: requirements.txt, overrides: overrides}\n"
        "publish: {dir: public}"
    )
    farm.build("--from-source=all")
    farm.write("overrides/alpha.yaml", "build: {env: {CFLAGS: -DANSWER=7}}\nsource: {patches: [a.patch]}")
    farm.write("overrides/a.patch", "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+line\n")
    farm.build("--from-source=all")
    (wheel,) = farm.path.glob("public/latest/alpha-1.0-1-*.whl")
    statement = json.loads(farm.read(f"public/latest/provenance/{wheel.name}.intoto.jsonl"))
    assert statement["subject"] == [
        {"name": wheel.name, "digest": {"sha256": hashlib.sha256(wheel.read_bytes()).hexdigest()}}
    ]
    assert "beta" not in json.dumps(statement)
    shutil.rmtree(farm.path / "overrides")
    rebuilt = farm.run("rebuild", wheel)
    assert "the same bytes" in rebuilt.out and "beta" not in rebuilt.out


def test_a_statement_holds_no_value_that_only_hidden_parts_use(project, server):
    project.write_extension("up")
    server.serve(
        "/demo.tgz", tar_of({f"d/{it.name}": it.read_text() for it in (project.path / "up").iterdir()}, "gz")
    )
    project.recipe(f"""
        python: [3.12]
        vars: {{who: "", query: "", url: private-1, data: private-2}}
        source: {{url: "{server.url.replace("//", "//${{ who }}@")}/demo.tgz?t=${{{{ query }}}}"}}
        build:
          env: {{API_TOKEN: private-3, PAGE: "https://example.invalid/?lang=en"}}
          before: echo url data $PAGE 'a?sortkey=name' >note.txt
        test: {{run: "true", env: {{DATA: "${{{{ data }}}}", MORE: private-4}}}}
        notify: echo ${{{{ url }}}}
    """)
    project.build("--set=who=me:private-5", "--set=query=private-6")
    assert "private-" not in statement_file(project).read_text()
    other, wheel = stranger(project)
    assert "the same bytes" in other.run("rebuild", wheel).out


def test_the_wheel_may_lie_in_the_source_that_it_is_rebuilt_from(project):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}")
    project.build()
    wheel = shutil.copy(project.wheels()[0], project.path / "src")
    shutil.copy(statement_file(project), project.path / "src")
    assert "the same bytes" in project.run("rebuild", wheel, "--source=src").out


def test_a_statement_holds_no_token_of_a_record_and_no_home_folder(project, tmp_path):
    project.write_extension()
    project.recipe(f"""
        source: {{path: src}}
        matrix: [{{label: a, python: [3.12], api_token: private-1, db: private-2}}]
        build: {{env: {{T: "${{{{ api_token }}}}", GH_PAT: private-3, DIR: {tmp_path}/private-4/.ccache}}}}
        test: {{run: "echo ${{{{ db }}}}"}}
    """)
    project.build(env={"HOME": str(tmp_path / "private-4")})
    assert "private-" not in statement_file(project).read_text()
    assert project.run("log", "cp312/test").out.strip().endswith("private-2")
    other, wheel = stranger(project)
    assert "the same bytes" in other.run("rebuild", wheel, "--source", project.path / "src").out


def test_a_nightly_is_rebuilt_with_the_source_of_the_nightly_that_it_pins(project):
    for name in ("base", "demo"):
        project.write_extension(name)
        project.write(
            f"{name}.yaml",
            f"{{name: {name}, python: 3.12, source: {{path: {name}}}, build: {{nightly: true}}}}",
        )
    for file in (project.path / "base").iterdir():
        file.write_text(file.read_text().replace("demo", "base"))
    (project.path / "base/demo.c").rename(project.path / "base/base.c")
    project.build("base.yaml", "demo.yaml")
    (wheel,) = project.path.glob("wheelhouse/demo-*")
    statement = f"--statement=wheelworks-report/provenance/{wheel.name}.intoto.jsonl"
    rebuilt = project.run("rebuild", wheel, statement, "--source=base", "--source=demo").out
    assert "the same bytes" in rebuilt and "FAILED" not in rebuilt
