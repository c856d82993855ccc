"""Stand-ins for the official images, which no test may pull: Debian roots with a real interpreter.

That is a Python for musl, PyPy or GraalPy. Each is made once, into build/.
"""

import fcntl
import subprocess
from pathlib import Path

from support import oci
from support.conda_tools import conda_prefix
from support.debian_source import upstream_tarball
from support.harness import ROOT

FOLDER = ROOT / "build" / "stand-in-images"
BASE = "bash,dash,coreutils,util-linux,gcc,libc6-dev"

# zlib and libffi are for pip and ctypes. The last lines make `gcc` musl's.
BUILD_ON_MUSL = r"""
ln -s mawk /usr/bin/awk; ln -s aclocal-1.16 /usr/bin/aclocal; ln -s automake-1.16 /usr/bin/automake
for each in linux asm-generic x86_64-linux-gnu/asm; do ln -s /usr/include/$each /usr/include/*-musl/; done
ln -s /lib/x86_64-linux-musl/libc.so /usr/lib/x86_64-linux-musl/
export CC=musl-gcc CFLAGS='-O0 -fPIC' CPPFLAGS=-I/tmp/deps/include LDFLAGS=-L/tmp/deps/lib MAKEFLAGS=-j2
unpack() { mkdir /tmp/$1; cd /tmp/$1; tar -xf /sources/$1 --strip-components=1 --no-same-owner; }
unpack zlib; ./configure --static --prefix=/tmp/deps; make install
unpack libffi; autoreconf -i; ./configure --disable-shared --disable-docs --prefix=/tmp/deps; make install
unpack python3.11
sed -i 's/--print-multiarch/-x none/' configure
sed -i 's/^\( *\)self.add_multiarch_paths()/\1pass/' setup.py
./configure --prefix=/opt/python/cp311-cp311 --disable-test-modules --without-ensurepip OPT=-O0
make install COMPILEALL_OPTS=-j2
cp -r /usr/lib/python3/dist-packages/pip /opt/python/cp311-cp311/lib/python3.11/site-packages/
ln -s python3 /opt/python/cp311-cp311/bin/python
mkdir -p /usr/local/bin
printf '#!/bin/sh\nREALGCC=/usr/bin/gcc exec musl-gcc "$@"\n' >/usr/local/bin/gcc; chmod +x /usr/local/bin/gcc
"""


def apt_sources():
    return list(Path("/etc/apt").glob("sources.list.d/debian.sources")) or ["/etc/apt/sources.list"]


def debian_archive(name, packages, architecture="amd64", more=lambda: [], env=()):
    FOLDER.mkdir(parents=True, exist_ok=True)
    path = FOLDER / f"{name}.tar"
    with (FOLDER / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            options = [f"--arch={architecture.replace('386', 'i386')}", f"--include={BASE},{packages}"]
            command = ["mmdebstrap", "--variant=extract", *options, "bookworm", "-", *apt_sources()]
            root = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
            env = ["PATH=/usr/local/bin:/usr/bin:/bin", *env]
            image = oci.Image([root, oci.layer(*more())], env=env, architecture=architecture)
            image.write_archive(path.with_suffix(".part")).rename(path)
    return str(path)


def debian(architecture, packages="libyaml-dev"):
    """The text of an image file, as are the others."""
    packages += ",python3,libpython3-dev,python3-pip"
    return {
        "from": debian_archive(architecture, packages, architecture),
        "pythons": {"3.11": "/usr/bin/python3"},
        "setup": ["ln -s python3 /usr/bin/python"],
    }


def pypy():
    home = "opt/python/pp39-pypy39_pp73/bin"
    links = [oci.symlink(f"{home}/{name}", "/usr/bin/pypy3") for name in ("python", "python3")]
    return {"from": debian_archive("pypy", "pypy3,pypy3-dev,pypy3-venv,python3-pip", more=lambda: links)}


def graalpy():
    def files():
        prefix = conda_prefix("graalpy", "graalpy=23.0.0", "pip")
        for path in sorted(prefix.rglob("*")):
            if path.is_symlink():
                yield oci.symlink(str(path)[1:], str(path.readlink()))
            elif path.is_file():
                yield oci.member(str(path)[1:], content=path.read_bytes(), mode=path.stat().st_mode & 0o777)
        yield oci.symlink("opt/python/graalpy310-graalpy230_310_native", str(prefix))

    return {"from": debian_archive("graalpy", "sed,grep,libstdc++6,zlib1g", more=files)}


def musl():
    def sources():
        names = ("zlib", "libffi", "python3.11")
        return [oci.member(f"sources/{name}", content=upstream_tarball(name).read_bytes()) for name in names]

    tools = "musl-tools,make,sed,grep,mawk,tar,gzip,bzip2,xz-utils,findutils,diffutils,python3-pip"
    tools += ",autoconf,automake,libtool,libltdl-dev,g++"
    archive = debian_archive("musl", tools, more=sources, env=["AUDITWHEEL_POLICY=musllinux_1_2"])
    return {"from": archive, "setup": [BUILD_ON_MUSL]}
