"""The assembled images: what they hold, what builds get by default, and where their packages come from."""

import base64
import contextlib
import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from support import oci
from support.engines import ENGINES, Agent
from support.file_server import FileServer
from support.locks import Lock

IMAGE = "manylinux2014"
CONTAINERS = Path(__file__).parents[2] / "containers"

CXX_LIBRARY = """\
#include <filesystem>
#include <stdexcept>
extern "C" int caught() {
  volatile __int128 a = 7, b = 2;
  try { return std::filesystem::file_size("/none"); } catch (const std::exception&) { return a / b + a % b; }
}
"""

BUILD_SYSTEMS = {
    "sysconfig": (
        [],
        """$(python -c 'import sysconfig as s; print(*s.get_config_vars("LDCXXSHARED", "CFLAGS"))') \
           -fPIC a.cpp -o liba.so -Wl,--no-undefined""",
    ),
    "cmake": (
        ["cmake", "ninja"],
        """printf 'cmake_minimum_required(VERSION 3.20)\\nproject(a CXX)\\nadd_library(a SHARED a.cpp)
           find_library(M m REQUIRED)\\nfind_package(OpenSSL)\\nfind_package(CURL)\\nfind_package(Curses)
           if(OpenSSL_FOUND OR CURL_FOUND OR CURSES_FOUND)
           message(FATAL_ERROR stray)\\nendif()' >CMakeLists.txt
           cmake -G Ninja . >&2; ninja >&2""",
    ),
    "meson": (
        ["meson"],
        """printf "project('a', 'cpp')\\nshared_library('a', 'a.cpp')" >meson.build
           meson setup b >&2; ninja -C b >&2; cp b/liba.so .""",
    ),
}


@pytest.fixture
def agent(warm_cache):
    with contextlib.closing(Agent(cache=warm_cache)) as made:
        yield made


def with_python(agent, script, image=IMAGE, python="3.12", tools=(), **step):
    recipe = {"image": image, "python": [python], "tools": list(tools)}
    steps = {"probe": {"each": "python", "run": f"{{\n{script}\n}} >$OUT/said", "export": True} | step}
    shutil.rmtree(agent.out, ignore_errors=True)
    agent.build(recipe | {"steps": steps})
    return next(agent.out.rglob("said")).read_text().strip()


@pytest.mark.parametrize("system", ["sysconfig", "cmake", pytest.param("meson", marks=pytest.mark.slow)])
def test_cxx_meets_the_policy_with_no_flags_and_no_rpath(agent, system):
    agent.write("src/a.cpp", CXX_LIBRARY)
    tools, build = BUILD_SYSTEMS[system]
    load = 'python -c \'import ctypes; print("result", ctypes.CDLL("./liba.so").caught())\''
    script = f"{build}\n{load}\nreadelf -dV liba.so; nm -D --defined-only liba.so"
    said = with_python(agent, script, tools=tools, source={"path": "src"})
    assert "result 4" in said
    assert "libstdc++.so.6" in said
    assert not re.search(r"RPATH|RUNPATH|GLIBCXX_3\.4\.[23]\d|CXXABI_1\.3\.([89]|1\d)|GCC_[5-9]|GCC_1", said)
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", said)) <= 17


def test_exceptions_cross_libraries_and_openmp_runs(agent):
    script = """
        printf '#include <stdexcept>\\nvoid fail() { throw std::runtime_error("passed"); }' >a.cpp
        printf '#include <cstdio>\\n#include <exception>\\n#include <omp.h>\\nvoid fail();
          int main() { try { fail(); } catch (std::exception& e) { puts(e.what()); }
          return omp_get_thread_num(); }' >b.cpp
        g++ -shared -fPIC a.cpp -o liba.so; g++ -flto -fopenmp b.cpp ./liba.so; ./a.out
    """
    assert agent.output_of(IMAGE, script) == "passed"


def test_only_libc_and_zlib_are_found_unasked(agent):
    script = """
        flags=$(python -c 'import sysconfig as s; print(*s.get_config_vars("CFLAGS", "LDFLAGS"))')
        for h in zlib.h math.h curses.h gmp.h iconv/x.h ffi.h sqlite3.h openssl/ssl.h zstd.h bfd.h bzlib.h; do
          if echo "#include <$h>" | gcc $flags -E - &>/dev/null; then echo $h; fi
        done
        for l in z m ncurses gmp iconv ffi sqlite3 ssl zstd bfd bz2 python3.12; do
          if echo 'int main(){}' | gcc $flags -xc - -l$l &>/dev/null; then echo -l$l; fi
        done
        pkg-config --list-all | cut -d' ' -f1
        [[ $flags != */opt/* ]]
    """
    assert with_python(agent, script).split() == ["zlib.h", "math.h", "-lz", "-lm", "zlib"]


PYTHON_CHECK = """
    python - <<'END'
import bz2, ctypes.util, curses, lzma, platform, sqlite3, ssl, sys, sysconfig, venv, zoneinfo
zoneinfo.ZoneInfo("Europe/Paris")
assert "/opt" not in sysconfig.get_config_var("LDSHARED")
threading = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
print("%d.%d" % sys.version_info[:2] + threading, platform.libc_ver()[1], ctypes.util.find_library("m"))
END
    python -v -m pip --version 2>log >&2
    grep -q 'code object from .*/pip/.*pyc' log
    grep 'code object from .*[.]py$' log || true
    locale charmap; printf 'é' | wc -m; bash -c true 2>&1; which pip >/dev/null
"""
SLOW_PYTHONS = [(IMAGE, version) for version in ("3.9", "3.10", "3.11", "3.13", "3.14", "3.14t", "3.15")]


@pytest.mark.parametrize(
    ("image", "python"),
    [
        (IMAGE, "3.12"),
        ("manylinux_2_28", "3.12"),
        *(pytest.param(*each, marks=pytest.mark.slow) for each in SLOW_PYTHONS),
    ],
)
def test_python_runs_on_the_old_glibc_from_bytecode_in_utf8(agent, image, python):
    glibc = "2.17" if image == IMAGE else "2.28"
    assert with_python(agent, PYTHON_CHECK, image, python).split() == [
        python,
        glibc,
        "libm.so.6",
        "UTF-8",
        "1",
    ]


def test_the_lock_holds_only_what_is_used_and_no_host(agent):
    with_python(agent, "true")
    lock = (agent.folder / "wheelworks.lock").read_text()
    parts = [entry["key"].get("python") or entry["key"]["purpose"] for entry in Lock(lock).find(kind="image")]
    assert sorted(parts) == ["cp312", "shell", "system", "toolchain"]
    for text in (lock, *(path.read_text() for path in CONTAINERS.glob("*.lock"))):
        assert "://" not in text


@pytest.mark.slow
def test_tools_work(agent):
    script = """
        echo 'int main() { return *(volatile int*)0; }' >a.c
        gcc -g -c a.c; gcc -g -c a.c; gcc a.o; ccache --print-stats | grep ^direct_cache_hit
        gdb -batch -ex run -ex bt ./a.out 2>&1 | grep -o SIGSEGV
        git init -q r; git -C r -c user.name=a -c user.email=a@example.org commit -qm made --allow-empty
        git -C r log --format=%s
        cargo new -q --vcs none hello; cd hello; cargo run -q --offline
    """
    said = agent.output_of(IMAGE, script, recipe={"tools": ["ccache", "gdb", "git", "rust"]})
    assert said.split() == ["direct_cache_hit", "1", "SIGSEGV", "made", "Hello,", "world!"]


def test_an_unknown_tool_is_explained(agent):
    output = agent.build({"image": IMAGE, "tools": ["make=0.0.1"], "steps": {"a": {"run": "true"}}}, status=1)
    assert "micromamba could not resolve make=0.0.1" in output
    assert "does not exist" in output


def test_the_same_wheel_comes_from_every_engine(agent):
    recipe = agent.extension_recipe(IMAGE)
    recipe["test"]["run"] += " && ! which gcc"
    digests = set()
    for engine in ENGINES:
        agent.engine = engine
        agent.build(recipe, "--out", engine)
        (wheel,) = (agent.folder / engine).glob("*manylinux*.whl")
        digests.add(hashlib.sha256(wheel.read_bytes()).hexdigest())
    assert len(digests) == 1


def conda_package(name, files, placeholders):
    paths = [
        {"_path": path, "prefix_placeholder": "/placeholder", "file_mode": "text"} for path in placeholders
    ]
    members = [oci.file(path, content, 0o755) for path, content in files.items()]
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as tar:
        for info, content in (*members, oci.file("info/paths.json", json.dumps({"paths": paths}))):
            tar.addfile(info, io.BytesIO(content))
    return f"{name}-1-0.tar.bz2", buffer.getvalue()


def test_a_locked_package_comes_from_a_mirror_without_micromamba_and_runs_no_script(agent):
    agent.output_of(IMAGE, "true")
    scripts = {
        "bin/hello": f"#!/bin/sh\necho /placeholder # {agent.folder}",
        "bin/.hello-post-link.sh": "exit 1",
    }
    name, content = conda_package("hello", scripts, ["bin/hello"])
    digest = hashlib.sha256(content).hexdigest()
    entry = {
        "key": {"kind": "image", "subject": IMAGE, "architecture": "x86_64", "purpose": "tools"},
        "asked": ["for linux-64 with glibc 2.17", "hello"],
        "files": [["hello", "1", f"noarch/{name}", digest]],
    }
    agent.write("wheelworks.lock", {"format": 2, "entries": [entry]})
    agent.write("bin/micromamba", f"#!/bin/sh\ntouch {agent.folder}/asked\n").chmod(0o755)
    env = {"PATH": f"{agent.folder}/bin:{agent.env['PATH']}"}
    recipe = {"image": IMAGE, "tools": ["hello"]}
    assert name in agent.build(recipe | {"steps": {"a": {"run": "true"}}}, "--offline", env=env, status=3)

    agent.write("mirrors.yaml", {"mirrors": [{"dir": "."}]})
    (agent.folder / digest).write_bytes(content)
    assert (
        agent.output_of(IMAGE, "hello", "--mirrors", "mirrors.yaml", recipe=recipe, env=env) == "/opt/tools"
    )
    assert not (agent.folder / "asked").exists()


def test_an_image_file_is_locked_with_a_fetched_micromamba(agent):
    (agent.folder / "mirror").mkdir()
    shutil.copy(shutil.which("micromamba"), agent.folder / "mirror/micromamba-linux-64")
    agent.write("mirrors.yaml", {"mirrors": [{"dir": "mirror"}], "upstream": False})
    image = (CONTAINERS / f"{IMAGE}.yaml").read_text().split("pythons:")[0].replace("unzip", "m4")
    agent.write("ours.yaml", image + "env: {PATH: '/first:$PATH'}\n")
    agent.wheelworks("image", "lock", "ours.yaml", "--mirrors", "mirrors.yaml", env={"PATH": "/none"})
    assert "[m4, " in (agent.folder / "ours.lock").read_text()
    output = agent.wheelworks(
        "lock",
        agent.write("a.yaml", {"name": "a", "image": "ours.yaml", "steps": {"a": {"run": "m4"}}}),
        "--offline",
    )
    assert "[m4, " in (agent.folder / "a.lock").read_text(), output


PACK = """
    tar -C / -cf $OUT/system.tar bin lib lib64 usr opt/shell
    tar -C / -cf $OUT/compiler.tar --exclude={cc1plus,lto1,c++,'libstdc++*'} opt/toolchain
    tar -C / -cf $OUT/python.tar opt/python/cp312-cp312
"""


def official_stand_in(agent):
    """As in the official images, the compiler is found only through the config's variables."""
    with_python(agent, PACK)
    layers = [next(agent.out.rglob(f"{name}.tar")).read_bytes() for name in ("system", "compiler", "python")]
    lower = oci.layer(
        oci.folder("etc/pki", 0o555),
        oci.file("etc/pki/shadow", "a", 0),
        oci.file("usr/bin/gcc", "exit 1", 0o755),
    )
    upper = oci.layer(oci.file("etc/pki/shadow", "b", 0), oci.file("usr/bin/.wh.gcc"))
    return oci.Image(
        [layers[0], lower, *layers[1:], upper],
        env=["PATH=/usr/bin:/opt/toolchain/bin", "AUDITWHEEL_POLICY=manylinux2014"],
    )


def test_an_ordinary_user_pulls_an_official_like_image_past_a_dead_mirror_and_builds(agent):
    layout = official_stand_in(agent).write_folder(agent.folder / "layout")
    with (
        oci.real_registry(agent.folder / "registry", "ann", "hunter2") as host,
        contextlib.closing(Agent(ordinary=True)) as user,
        contextlib.ExitStack() as stack,
    ):
        push = [
            "skopeo",
            "copy",
            "--all",
            "--preserve-digests",
            "--dest-tls-verify=false",
            "--dest-creds",
            "ann:hunter2",
        ]
        subprocess.run([*push, f"oci:{layout}", f"docker://{host}/pypa/like:1"], check=True)
        empty = FileServer()
        stack.callback(empty.stop)
        mirror = {"prefix": "https://registry.invalid/", "urls": [f"{empty.url}/", f"http://{host}/"]}
        user.write("mirrors.yaml", {"mirrors": [mirror], "upstream": False})
        user.write(
            "docker/config.json", {"auths": {host: {"auth": base64.b64encode(b"ann:hunter2").decode()}}}
        )
        output = user.build(
            user.extension_recipe("registry.invalid/pypa/like:1"), "--mirrors", "mirrors.yaml"
        )
        assert empty.requests
        assert "rescued=0" not in output.split("PLAY RECAP")[1].splitlines()[1]
        assert "hunter2" not in output
        assert len(list(user.out.glob("demo-1.0-cp312-cp312-manylinux*.whl"))) == 1
