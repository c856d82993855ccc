"""A project whose one module calls outside libraries, and ways to look at its wheel."""

import json
import re
import shutil
import sys
import zipfile

from support.harness import DEMO_C
from support.workshop import members, run

HOST_PYTHON = "{}.{}".format(*sys.version_info)


def write_module(project, prelude, value, link, folder="."):
    """Its answer() is `value`, a number or else a call that makes a Python object."""
    project.write_extension(folder)
    made = value if value.startswith("Py") else f"PyLong_FromLong({value})"
    code = DEMO_C.replace("PyLong_FromLong(42)", made).replace("\n", f"\n{prelude}\n", 1)
    project.write(f"{folder}/demo.c", code + "/* @SALT@ */")
    project.write(f"{folder}/backend.py", project.read(f"{folder}/backend.py").replace("$LDFLAGS", link))


def configure(project, **settings):
    """Gives the project at the top these cibuildwheel settings, for the host's Python."""
    settings["build"] = f"cp{HOST_PYTHON.replace('.', '')}-manylinux*"
    lines = "".join(f"{key.replace('_', '-')} = {json.dumps(value)}\n" for key, value in settings.items())
    project.write("pyproject.toml", f"{project.read('pyproject.toml')}[tool.cibuildwheel]\n{lines}")


def write_recipe(project, **sections):
    head = {"image": "manylinux_2_28", "python": HOST_PYTHON, "source": {"path": "src"}}
    project.recipe("".join(f"{key}: {json.dumps(value)}\n" for key, value in (head | sections).items()))


def bundled(wheel):
    """The names of its bundled libraries, such as "libyaml"."""
    return sorted(re.findall(r"\.libs/(lib[^-.]+)", "\n".join(members(wheel))))


def components(wheel):
    (sbom,) = (text for name, text in members(wheel).items() if name.endswith("/sboms/wheelworks.cdx.json"))
    return {component["name"]: component for component in json.loads(sbom)["components"]}


def licences(wheel):
    """The texts of each bundled package."""
    found = {}
    for name, text in members(wheel).items():
        if match := re.search("/licenses/bundled/([^/]+)/", name):
            found[match[1]] = found.get(match[1], b"") + text
    return found


def unpack(wheel, folder):
    shutil.rmtree(folder, ignore_errors=True)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def with_authority(certificate, folder):
    """The start of a command for which the system trusts only `certificate`."""
    folder.mkdir(exist_ok=True)
    subject = run("openssl", "x509", "-hash", "-noout", "-in", certificate).stdout.strip()
    for name in (f"{subject}.0", "ca-certificates.crt"):
        shutil.copy(certificate, folder / name)
    return ["bwrap", "--dev-bind", "/", "/", "--bind", folder, "/etc/ssl/certs", "--clearenv"]


def answer_on_host(project, prefix=()):
    site = unpack(project.wheels()[0], project.path.parent / "site")
    return run(*prefix, sys.executable, "-c", "import demo; print(demo.answer())", cwd=site).stdout.strip()
