"""Small made-up packages on a loopback index, for collections."""

import hashlib
import html
import io
import os
import zipfile

from support.file_server import reply
from support.harness import Project
from support.indexes import PackageIndex, tar_of

# It builds MODULE.py, and MODULE.c if there is one, with the metadata of PKG-INFO.
BACKEND = """\
import base64, email, hashlib, os, subprocess, sys, sysconfig, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    metadata = open("PKG-INFO", "rb").read()
    if os.path.exists("more"):
        metadata += open("more", "rb").read()
    fields = email.message_from_bytes(metadata)
    name, tag = fields["Name"], "py3-none-any"
    files = {name + ".py": open(name + ".py", "rb").read()}
    if os.path.exists("fast.c"):
        module = f"_{name}" + sysconfig.get_config_var("EXT_SUFFIX")
        include = sysconfig.get_path("include")
        subprocess.check_call(f"cc -shared -fPIC -I{include} $CFLAGS fast.c -o {module}", shell=True)
        files[module] = open(module, "rb").read()
        tag = "cp3{0}-cp3{0}-linux_{1}".format(sys.version_info[1], os.uname().machine)
    stem = f"{name}-{fields['Version']}"
    files[stem + ".dist-info/METADATA"] = metadata
    wheel = f"Wheel-Version: 1.0\\nRoot-Is-Purelib: {str(tag == 'py3-none-any').lower()}\\nTag: {tag}\\n"
    files[stem + ".dist-info/WHEEL"] = wheel.encode()
    digest = lambda data: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    record = "".join(f"{path},sha256={digest(data)},{len(data)}\\n" for path, data in files.items())
    files[stem + ".dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\\n".encode()
    with zipfile.ZipFile(f"{folder}/{stem}-{tag}.whl", "w") as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return f"{stem}-{tag}.whl"
"""
FAST_C = """\
#include <Python.h>
#ifndef ANSWER
#define ANSWER 42
#endif
static PyObject *answer(PyObject *self, PyObject *args) { return PyLong_FromLong(ANSWER); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_NAME", NULL, -1, methods};
PyMODINIT_FUNC PyInit__NAME(void) { return PyModule_Create(&module); }
"""


def metadata_of(name, version, requires, form="2.2"):
    fields = [f"Metadata-Version: {form}", f"Name: {name}", f"Version: {version}", "Requires-Python: >=3.9"]
    fields += ["Provides-Extra: more"] if "extra" in "".join(requires) else []
    return "".join(f"{line}\n" for line in fields + [f"Requires-Dist: {each}" for each in requires])


def project_files(name, version, *requires, code="", c="", builds_with=(), form="2.2", files=None):
    """`c` is added to its extension module, and None means that it has none."""
    system = f'requires = {list(builds_with)}\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    own = {
        "PKG-INFO": metadata_of(name, version, requires, form),
        "pyproject.toml": "[build-system]\n" + system,
        "backend.py": "".join(f"import {each}\n" for each in builds_with) + BACKEND,
        f"{name}.py": (f"from _{name} import answer\n" if c is not None else "") + code + "\n",
    }
    own |= {"fast.c": FAST_C.replace("NAME", name) + c} if c is not None else {}
    return own | {path: own.get(path, "") + text for path, text in (files or {}).items()}


def sdist_of(name, version, *requires, **options):
    files = project_files(name, version, *requires, **options)
    return tar_of({f"{name}-{version}/{path}": text for path, text in files.items()}, "gz")


def wheel_of(name, version, *requires, code="", tag="py3-none-any"):
    info = f"{name}-{version}.dist-info"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        wheel.writestr(f"{name}.py", f"IS_PUBLISHED = True\n{code}\n")
        wheel.writestr(f"{info}/METADATA", metadata_of(name, version, requires))
        wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        wheel.writestr(f"{info}/RECORD", "")
    return buffer.getvalue()


class ReleaseIndex(PackageIndex):
    """Its releases have upload times, and can be withdrawn."""

    def __init__(self, server, home):
        super().__init__(server, home)
        self.digests = {}

    def compiled(self, name, version, *requires, uploaded="2020-01-01", **options):
        salt = {"files": {"salt": os.urandom(8).hex()} | options.pop("files", {})}
        self.upload(
            f"{name}-{version}.tar.gz", sdist_of(name, version, *requires, **options, **salt), uploaded
        )

    def pure(self, name, version, *requires, code="", uploaded="2020-01-01", **options):
        self.compiled(name, version, *requires, code=code, c=None, uploaded=uploaded, **options)
        self.wheel(name, version, *requires, code=code, uploaded=uploaded)

    def wheel(self, name, version, *requires, code="", tag="py3-none-any", uploaded="2020-01-01"):
        self.upload(
            f"{name}-{version}-{tag}.whl", wheel_of(name, version, *requires, code=code, tag=tag), uploaded
        )

    def upload(self, file, content, uploaded):
        self.server.serve(f"/files/{file}", content)
        if file.endswith(".whl"):
            metadata = zipfile.ZipFile(io.BytesIO(content)).read(
                "-".join(file.split("-")[:2]) + ".dist-info/METADATA"
            )
            self.server.serve(f"/files/{file}.metadata", metadata)
        self.digests[file] = hashlib.sha256(content).hexdigest()
        name = file.split("-")[0]
        self.pages.setdefault(name, {})[file] = (
            f'data-upload-time="{html.escape(uploaded)}T00:00:00Z"'
            + ' data-core-metadata="true"' * file.endswith(".whl")
        )
        self.show(name)

    def withdraw(self, name, version):
        for file in [
            each
            for each in self.pages[name]
            if each.startswith((f"{name}-{version}.tar", f"{name}-{version}-"))
        ]:
            del self.pages[name][file], self.server.routes[f"/files/{file}"]
        self.show(name)

    def show(self, name):
        links = (
            f'<a href="/files/{file}#sha256={self.digests[file]}" {more}>{file}</a>'
            for file, more in self.pages[name].items()
        )
        self.server.serve(
            f"/simple/{name}/", reply(200, "".join(links).encode(), {"Content-Type": "text/html"})
        )


class Farm(Project):
    """A project whose every run asks its own index, with a cache of its own."""

    def __init__(self, path, server):
        super().__init__(path)
        self.use_private_cache()
        self.index = ReleaseIndex(server, path.parent)
        # For a run that needs more from conda-forge than the image has.
        self.conda = {name: os.environ.get(name) for name in self.index.env if not name.startswith("PIP_")}
        (path / "overrides").mkdir()

    def environment(self, env=None):
        return super().environment(self.index.env | (env or {}))

    def collection(self, requires, more=""):
        self.recipe(f"python: [3.12]\ncollection: {{requires: [{requires}], overrides: overrides}}\n{more}\n")
