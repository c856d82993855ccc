"""Building, repairing and testing for several Pythons, beside cibuildwheel on Docker.

Both get the same image, source, requirements and test, and neither has a network.
"""

import os
import shutil

from cibuildwheel_image import PYTHONS
from job import Job, peer_image
from measure import faster, race
from support.debian_source import upstream_tarball

MARKUPSAFE_TEST = "python -c \"import markupsafe._speedups; assert markupsafe.escape('<') == '&lt;'\""
PYYAML_TEST = "python -c \"import yaml; assert yaml.load('[1]', yaml.CSafeLoader) == [1]\""
BROTLI_TEST = "python -c \"import brotli; assert brotli.decompress(brotli.compress(b'a')) == b'a'\""
LIBYAML_BUILD = (
    "cmake -B build -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON -DBUILD_TESTING=OFF "
    "-DCMAKE_POLICY_VERSION_MINIMUM=3.5 -DCMAKE_INSTALL_PREFIX=$PREFIX -DCMAKE_INSTALL_LIBDIR=lib "
    "&& cmake --build build --parallel $JOBS --target install"
)


def markupsafe(job: Job) -> None:
    job.unpack("MarkupSafe==3.0.3")
    job.lock({"test": {"run": MARKUPSAFE_TEST}})
    uncached, unchanged, peer = race(
        job.ours("--no-cache"), job.ours(), job.peer(test_command=MARKUPSAFE_TEST)
    )
    faster("MarkupSafe, no cached steps", uncached, "cibuildwheel", peer, at_least=3.5)
    faster("MarkupSafe, nothing changed", unchanged, "cibuildwheel", peer, at_least=250)


def pyyaml(job: Job) -> None:
    source = job.unpack("PyYAML==6.0.3")
    shutil.copy(upstream_tarball("libyaml"), source / "libyaml.tar.gz")
    job.lock(
        {
            "tools": ["cmake"],
            "libraries": {"libyaml": {"source": {"path": "source/libyaml.tar.gz"}, "run": LIBYAML_BUILD}},
            "build": {"env": {"PYYAML_FORCE_LIBYAML": "1"}},
            "test": {"run": PYYAML_TEST},
        }
    )

    def edit() -> None:
        with (source / "lib/yaml/__init__.py").open("a") as module:
            module.write(f"EDIT = '{os.urandom(8).hex()}'\n")

    peer = job.peer(
        before_all="mkdir /tmp/libyaml && tar -C /tmp/libyaml --strip-components=1 -xf libyaml.tar.gz "
        f"&& cd /tmp/libyaml && {LIBYAML_BUILD}",
        environment=f"PYYAML_FORCE_LIBYAML=1 PREFIX=/usr/local JOBS={len(os.sched_getaffinity(0))} "
        "CPATH=/usr/local/include LIBRARY_PATH=/usr/local/lib LD_LIBRARY_PATH=/usr/local/lib",
        test_command=PYYAML_TEST,
    )
    edited, theirs = race(job.ours(prepare=edit), peer, rounds=3)
    faster("PyYAML, one Python file edited", edited, "cibuildwheel", theirs, at_least=5)


def brotli(job: Job) -> None:
    source = job.unpack("brotli==1.2.0")
    job.lock({"test": {"run": BROTLI_TEST}})

    def edit() -> None:
        with (source / "c/dec/state.c").open("a") as file:
            file.write(f"int edit_{os.urandom(8).hex()};\n")

    # The first edit fills the lasting compiler cache. The peer does the same work with or without one.
    job.ours(prepare=edit)()
    uncached, peer, edited = race(
        job.ours("--no-cache"),
        job.peer(test_command=BROTLI_TEST),
        job.ours(prepare=edit),
        rounds=3,
        warm_up=False,
    )
    faster("brotli, five Pythons, no cached steps", uncached, "cibuildwheel", peer, at_least=5)
    faster("brotli, five Pythons, one C file edited", edited, "cibuildwheel", peer, at_least=10)


def main() -> None:
    with peer_image() as (folder, image, env):
        markupsafe(Job(folder / "markupsafe", image, env))
        brotli(Job(folder / "brotli", image, env, PYTHONS))
        pyyaml(Job(folder / "pyyaml", image, env))


if __name__ == "__main__":
    main()
