"""Makes libraries and wheels with the host's compilers, and judges wheels with tools other than ours."""

import base64
import csv
import hashlib
import io
import json
import os
import shutil
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

ROOT = Path(__file__).resolve().parents[2]
WHEELWORKS = Path(os.environ.get("WHEELWORKS", ROOT / "build" / "wheelworks")).resolve()
PYTHON_TAG = f"cp3{sys.version_info.minor}"
LINUX = f"{PYTHON_TAG}-{PYTHON_TAG}-linux_x86_64"


def run(*argv, expect=0, env=None, **options):
    """Runs a command that cannot find libraries through our own environment."""
    clean = {
        name: value
        for name, value in os.environ.items()
        if name not in ("LD_LIBRARY_PATH", "SOURCE_DATE_EPOCH", "GITHUB_ACTIONS")
    }
    done = subprocess.run(
        [str(word) for word in argv],
        capture_output=True,
        text=True,
        errors="replace",
        env=clean | (env or {}),
        **options,
    )
    assert done.returncode == expect, f"{argv} exited with {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def audit(wheel, *options, expect=0):
    return json.loads(run(WHEELWORKS, "audit", wheel, "--json", *options, expect=expect).stdout)


def findings(report, kind):
    return [finding for finding in report["findings"] if finding["kind"] == kind]


def auditwheel_tag(wheel):
    return json.loads(run(sys.executable, "-m", "auditwheel", "show", "--json", wheel).stdout)["overall_tag"]


def record_hash(content):
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def write_zip(
    path, files, *, modes=None, time=(2020, 1, 1, 0, 0, 0), method=zipfile.ZIP_DEFLATED, level=None
):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(name, time)
            info.external_attr = (0o100000 | (modes or {}).get(name, 0o644)) << 16
            archive.writestr(info, content, method, level)
    return path


def assert_well_formed(wheel):
    """What a package index demands of the archive, and an installer of RECORD."""
    raw = wheel.read_bytes()
    with zipfile.ZipFile(wheel) as archive:
        infos = archive.infolist()
        position = 0
        for info in infos:
            assert info.header_offset == position, "bytes lie between two members"
            flags, _, _, crc, _, _, name_size, extra_size = struct.unpack_from("<HHIIIIHH", raw, position + 6)
            assert not (flags | info.flag_bits) & 8, f"{info.filename} has a data descriptor"
            assert (crc, info.comment) == (info.CRC, b"")
            assert info.external_attr >> 16 in (0o100644, 0o100755)
            position += 30 + name_size + extra_size + info.compress_size
        assert raw[-22:-18] == b"PK\5\6"
        *files, record = [info.filename for info in infos]
        assert record.endswith(".dist-info/RECORD")
        expected = [[name, record_hash(content := archive.read(name)), str(len(content))] for name in files]
        assert list(csv.reader(io.StringIO(archive.read(record).decode()))) == [*expected, [record, "", ""]]


def dynamic(content, tag):
    """The strings of one kind of dynamic entry, such as "needed" or "rpath"."""
    (segment,) = ELFFile(io.BytesIO(content)).iter_segments("PT_DYNAMIC")
    return [getattr(entry, tag) for entry in segment.iter_tags(f"DT_{tag.upper()}")]


def loads(content):
    return [segment.header for segment in ELFFile(io.BytesIO(content)).iter_segments("PT_LOAD")]


class Workshop:
    """Libraries go to `outside`, which install() removes, so that only bundled copies can be loaded."""

    def __init__(self, folder):
        self.folder = folder
        self.outside = folder / "outside"
        self.outside.mkdir()
        self.out = folder / "out"
        self.site = folder / "site"
        self.compiler = "gcc"

    def compile(self, output, code, *flags, language="c"):
        output.parent.mkdir(parents=True, exist_ok=True)
        source = ["-x", language, "-", "-x", "none"]
        link = [f"-L{self.outside}", f"-Wl,--no-as-needed,-rpath-link,{self.outside}"]
        run(self.compiler, "-fPIC", *link, *source, *flags, "-o", output, input=code)
        return output

    def library(self, soname, code, *flags, **options):
        return self.compile(
            self.outside / soname, code, "-shared", f"-Wl,-soname,{soname}", *flags, **options
        )

    def extension(self, code, *flags, **options):
        return self.compile(self.folder / "extension.so", code, "-shared", *flags, **options).read_bytes()

    def program(self, code, *flags):
        return self.compile(self.folder / "program", code, *flags).read_bytes()

    def wheel(self, files, tags=LINUX, *, purelib=False, **options):
        files = {
            name: content.encode() if isinstance(content, str) else content for name, content in files.items()
        }
        files["demo-1.0.dist-info/METADATA"] = b"Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n"
        files["demo-1.0.dist-info/WHEEL"] = (
            f"Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: {str(purelib).lower()}\nTag: {tags}\n\n"
        ).encode()
        record = io.StringIO()
        csv.writer(record).writerows(
            [name, record_hash(content), len(content)] for name, content in files.items()
        )
        files["demo-1.0.dist-info/RECORD"] = record.getvalue() + "demo-1.0.dist-info/RECORD,,\r\n"
        return write_zip(self.folder / "in" / f"demo-1.0-{tags}.whl", files, **options)

    def run_repair(self, wheel, *options, **settings):
        shutil.rmtree(self.out, ignore_errors=True)
        paths = ["--out", self.out, "--library-path", self.outside]
        return run(WHEELWORKS, "repair", wheel, *paths, *options, **settings)

    def repair(self, wheel, *options, **settings):
        """Returns the new wheel, and leaves what was said of it in `warnings`."""
        self.warnings = self.run_repair(wheel, *options, **settings).stderr
        (repaired,) = self.out.iterdir()
        assert_well_formed(repaired)
        return repaired

    def refusal(self, wheel, *options, expect=1):
        said = self.run_repair(wheel, *options, expect=expect).stderr
        assert not list(self.out.glob("*")), "a refused wheel left something behind"
        return said

    def uv(self, *arguments):
        return run(sys.executable, "-m", "uv", "--no-config", "--no-cache", "--offline", *arguments)

    def install(self, wheel):
        shutil.rmtree(self.outside)
        self.uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", self.site, wheel)

    def call(self, *calls):
        """Loads installed files in one fresh process, and returns what each "file:function" gives."""
        code = "import ctypes, sys\nfor call in sys.argv[1:]:\n"
        code += "  file, name = call.split(':'); print(getattr(ctypes.CDLL(file), name)())"
        done = run(sys.executable, "-I", "-c", code, *(self.site / call for call in calls))
        return [int(line) for line in done.stdout.split()]
