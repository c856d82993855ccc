"""Ready-made images: layers, archives, local engines, registries and Dockerfiles."""

import base64
import contextlib
import gzip
import tarfile
import uuid
import zipfile

import pytest

from support import oci, stand_in_images
from support.engines import Agent
from support.file_server import FileServer, redirect, reply
from support.oci import file, folder, layer, member, symlink

LOGIN = base64.b64encode(b"ann:hunter2").decode()
ONE_STEP = {"steps": {"a": {"run": "true"}}}


@pytest.fixture
def agent():
    with contextlib.closing(Agent(ordinary=True)) as made:
        yield made


@pytest.fixture
def servers():
    made = [FileServer(), FileServer()]
    yield made
    for server in made:
        server.stop()


def marked(text):
    return oci.small_image(layer(file("mark", text)))


def publish(server, image, tag="1"):
    for path, content in image.routes("team/base", tag).items():
        server.serve(path, content)
    return f"{server.url[7:]}/team/base:{tag}"


def test_layers_are_stacked_inside_the_image_alone(agent):
    outside = agent.folder / "outside"
    outside.mkdir()
    lower = layer(
        folder("t/locked", 0o555),
        file("t/locked/secret", "old", 0),
        *(file(f"t/{name}", name) for name in ("gone", "opaque/old", "was-folder/x", "shared", "again")),
        symlink("t/escape", str(outside)),
        folder(str(outside)[1:]),
        symlink("t/absolute", "/t/locked"),
        member("t/device", tarfile.CHRTYPE),
    )
    upper = layer(
        file("t/locked/secret", "new", 0),
        file("t/opaque/new"),
        file("t/opaque/.wh..wh..opq"),
        file("t/again", "kept"),
        file("t/.wh.again"),
        file("t/.wh.gone"),
        file("t/was-folder", "file"),
        member("t/link", tarfile.LNKTYPE, target="t/shared"),
        file("t/escape/written"),
        file("t/absolute/written", "inside"),
    )
    oci.small_image(lower, layer(), upper, env=["PATH=/usr/bin", "A=b=c"]).write_archive(
        agent.folder / "a.tar"
    )
    script = """
        cd /t; echo * opaque/* $A
        for f in locked/secret again was-folder link locked/written; do echo "$(<$f)"; done
    """
    assert agent.output_of("a.tar", script).split("\n") == [
        "absolute again escape link locked opaque shared was-folder opaque/new b=c",
        *("new", "kept", "file", "shared", "inside"),
    ]
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (lambda: oci.small_image(layer(file("../up"))), "layer 2"),
        (lambda: oci.Image([layer(file("only"))]), "lacks /bin/sh or bash"),
        (lambda: oci.small_image(architecture="mips64le"), "is for mips64le"),
    ],
)
def test_an_unfit_image_is_refused_with_its_reason(agent, image, message):
    image().write_archive(agent.folder / "a.tar")
    assert message in agent.build({"image": "a.tar"} | ONE_STEP, status=1)


def test_an_archive_is_read_again_only_when_it_changes(agent):
    path = agent.folder / "a.tar.gz"
    for text in ("one", "two"):
        path.write_bytes(gzip.compress(marked(text).write_archive(path).read_bytes(), 1))
        assert agent.output_of(path.name, "cat /mark") == text
    agent.output_of(path.name, "cat /mark")
    assert not agent.step("a-import")["changed"]


@pytest.mark.parametrize(
    ("engine", "transport"),
    [("docker", "docker-daemon"), pytest.param("podman", "containers-storage", marks=pytest.mark.slow)],
)
def test_a_local_image_its_archive_and_a_dockerfile_on_it(engine, transport):
    with contextlib.closing(Agent(engine)) as agent:
        name = f"localhost/wheelworks-test:{uuid.uuid4().hex}"
        (agent.folder / "root.tar").write_bytes(oci.shell_layer())
        agent.call(engine, "import", "--change", "ENV FROM=engine", "root.tar", name)
        try:
            agent.call(engine, "save", "--output", "saved.tar", name)
            for image in (f"{transport}:{name}", "docker-archive:saved.tar"):
                assert agent.output_of(image, "echo $FROM") == "engine"
            agent.write("image/Dockerfile", f"FROM {name}\nCOPY mark /mark\n")
            agent.write("image/ours.yaml", {"dockerfile": "Dockerfile"})
            for text in ("one", "two"):
                agent.write("image/mark", text)
                assert agent.output_of("image/ours.yaml", "cat /mark") == text
        finally:
            agent.call(engine, "rmi", "--force", name)
        assert "did not give the image" in agent.build({"image": f"{transport}:{name}"} | ONE_STEP, status=3)


def test_a_tag_is_pinned_and_a_cached_image_needs_no_registry(agent, servers):
    image = marked("one")
    reference = publish(servers[0], image)
    servers[0].serve("/v2/team/base/manifests/1", reply(502), image.blobs[image.index["digest"]])
    assert agent.output_of(reference, "cat /mark") == "one"
    assert image.index["digest"] in (agent.folder / "wheelworks.lock").read_text()
    assert "image.index" in servers[0].requests[0].headers["accept"]

    publish(servers[0], marked("two"))
    servers[0].requests.clear()
    assert agent.output_of(reference, "cat /mark", "--no-cache") == "one"
    assert servers[0].requests == []
    (agent.folder / "wheelworks.lock").unlink()
    assert agent.output_of(reference, "cat /mark") == "two"


def test_exported_layers_serve_an_offline_build(agent, servers):
    reference = publish(servers[0], marked("one"))
    agent.output_of(reference, "cat /mark")
    agent.wheelworks("mirrors", "export", "mirror")
    agent.write("mirrors.yaml", {"mirrors": [{"dir": "mirror"}]})
    servers[0].requests.clear()
    cold = ("--offline", "--mirrors", "mirrors.yaml", "--cache-dir", "empty")
    assert agent.output_of(reference, "cat /mark /mark", *cold) == "oneone"
    assert servers[0].requests == []


def test_a_vanished_or_altered_layer_is_never_used(agent, servers):
    image = marked("one")
    recipe = {"image": publish(servers[0], image)} | ONE_STEP
    path = f"/v2/team/base/blobs/{image.layers[1]['digest']}"
    servers[0].serve(path, reply(404))
    assert "HTTP 404" in agent.build(recipe, status=3)
    servers[0].serve(path, gzip.compress(layer(file("mark", "forged"))))
    assert image.layers[1]["digest"][7:19] in agent.build(recipe, status=3)


def guard_with_tokens(registry, routes):
    """Each token is good for two requests, so it runs out during a pull."""
    uses = {}
    challenge = f'Bearer realm="{registry.url}/token",service="test",scope="repository:team/base:pull"'

    def issue(handler):
        token = uuid.uuid4().hex
        uses[f"Bearer {token}"] = 2 if len(uses) < 2 else 100
        known = handler.headers.get("Authorization") == f"Basic {LOGIN}"
        (reply(200, b'{"token": "%s"}' % token.encode()) if known else reply(401))(handler)

    def guarded(then):
        def answer(handler):
            given = handler.headers.get("Authorization")
            if uses.get(given, 0) <= 0:
                return reply(401, headers={"WWW-Authenticate": challenge})(handler)
            uses[given] -= 1
            return then(handler)

        return answer

    registry.serve("/token", issue)
    for path, then in routes.items():
        registry.serve(path, guarded(then))


def test_tokens_are_renewed_and_never_follow_a_redirect(agent, servers):
    registry, storage = servers
    routes = {
        path: redirect(storage.serve(path, content)) if "/blobs/" in path else reply(200, content)
        for path, content in marked("one").routes("team/base", "1").items()
    }
    guard_with_tokens(registry, routes)
    reference = f"{registry.url[7:]}/team/base:1"
    assert "docker login" in agent.build({"image": reference} | ONE_STEP, status=3)

    helper = '#!/bin/sh\nread -r host; echo "{\\"Username\\": \\"ann\\", \\"Secret\\": \\"hunter2\\"}"\n'
    agent.write("bin/docker-credential-test", helper).chmod(0o755)
    agent.write("docker/config.json", {"credHelpers": {registry.url[7:]: "test"}})
    path = {"PATH": f"{agent.folder}/bin:{agent.env['PATH']}"}
    assert agent.output_of(reference, "cat /mark", env=path) == "one"
    assert sum("scope=repository%3Ateam%2Fbase%3Apull" in each.path for each in registry.requests) >= 3
    assert storage.requests
    assert not any("authorization" in each.headers for each in storage.requests)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"from": "a.tar", "shell": ["bash"]}, "`shell` is only for"),
        ({"from": "Not A Reference"}, "is not an image reference"),
        ({"dockerfile": "Missing"}, "there is no file"),
        ({"from": "a.tar", "pythons": {"3.12": "python"}}, "named by its path"),
        ({"form": "a.tar"}, "did you mean `from`"),
        ({"policy": "manylinux_2_28", "system": ["other::glibc"]}, "is not a conda-forge package"),
    ],
)
def test_a_faulty_image_file_is_refused_before_anything_runs(agent, content, message):
    agent.write("a.tar", "")
    agent.write("image.yaml", content)
    output = agent.build({"image": "image.yaml"} | ONE_STEP, status=2)
    assert message in output
    assert "image.yaml:1:" in output


def test_a_misspelt_built_in_image_is_not_pulled(agent):
    assert "did you mean `manylinux2014`" in agent.build({"image": "manylinux2041"} | ONE_STEP, status=2)


@pytest.mark.slow
def test_an_extension_is_built_repaired_and_imported_for_aarch64(agent):
    agent.write("arm.yaml", stand_in_images.debian("arm64") | {"env": {"LDFLAGS": "-lyaml"}})
    agent.build(
        agent.extension_recipe("arm.yaml", "3.11", "#include <yaml.h>", "42 * !!yaml_get_version_string()")
    )
    (wheel,) = agent.out.glob("demo-1.0-cp311-cp311-manylinux*_aarch64.whl")
    assert any(name.startswith("demo.libs/libyaml") for name in zipfile.ZipFile(wheel).namelist())
