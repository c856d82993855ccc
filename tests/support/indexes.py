"""A Python package index and a conda channel, on a loopback server."""

import hashlib
import io
import json
import os
import tarfile
import zipfile

from support import oci
from support.file_server import reply


def tar_of(files, compression):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as tar:
        for info, content in (oci.file(path, text, 0o755) for path, text in files.items()):
            tar.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def without_settings(home):
    """Variables that leave pip and micromamba no setting or certificate of this machine's."""
    prefixes = ("PIP_", "CONDA", "MAMBA", "SSL_CERT_", "REQUESTS_", "CURL_")
    blanks = {name: None for name in os.environ if name.startswith(prefixes)}
    return blanks | {"HOME": str(home), "no_proxy": "127.0.0.1"}


class PackageIndex:
    """Its files hold a salt, so that no cache has them."""

    def __init__(self, server, home):
        self.server = server
        self.pages = {}
        self.env = without_settings(home) | {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{server.url}/simple/",
            "PIP_RETRIES": "0",
        }

    def add(self, project, file, content, yanked=False):
        self.server.serve(f"/files/{file}", content)
        link = f'<a href="/files/{file}"{" data-yanked=broken" * yanked}>{file}</a>'
        self.pages[project] = self.pages.get(project, "") + link
        page = reply(200, self.pages[project].encode(), {"Content-Type": "text/html"})
        self.server.serve(f"/simple/{project}/", page)

    def add_sdist(self, name, version, **options):
        content = tar_of({f"{name}-{version}/salt": os.urandom(8).hex()}, "gz")
        self.add(name, f"{name}-{version}.tar.gz", content, **options)

    @staticmethod
    def wheel_of(name, version, *requires):
        info = f"{name}-{version}.dist-info"
        fields = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as wheel:
            wheel.writestr(f"{name}.py", f"# {os.urandom(8).hex()}")
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{fields}"
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
        return buffer.getvalue()

    def add_wheel(self, name, version, *requires, **options):
        self.add(
            name, f"{name}-{version}-py3-none-any.whl", self.wheel_of(name, version, *requires), **options
        )


class CondaChannel:
    """Each package has one program, which prints its name and version."""

    def __init__(self, server, path="/conda-forge"):
        self.server = server
        self.path = path
        self.url = server.url + path
        self.records = {}
        self.publish()

    def add(self, name, version, *depends):
        record = {"name": name, "version": version, "build": "0", "build_number": 0, "depends": depends}
        files = {
            f"bin/{name}": f"#!/bin/sh\necho {name} {version} # {os.urandom(8).hex()}",
            "info/index.json": json.dumps(record),
            "info/paths.json": json.dumps({"paths": [{"_path": f"bin/{name}"}], "paths_version": 1}),
        }
        file, content = f"{name}-{version}-0.tar.bz2", tar_of(files, "bz2")
        self.server.serve(f"{self.path}/noarch/{file}", content)
        facts = {"subdir": "noarch", "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        self.records[file] = record | facts
        self.publish()

    def publish(self):
        for subdir, packages in {"noarch": self.records, "linux-64": {}}.items():
            index = json.dumps({"info": {"subdir": subdir}, "packages": packages}).encode()
            answer = reply(200, index, {"Cache-Control": "public, max-age=3600"})
            self.server.serve(f"{self.path}/{subdir}/repodata.json", answer)
