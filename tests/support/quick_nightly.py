"""A nightly job whose runs take a moment, and a `notify` that a test can hear."""

import json

from support.file_server import reply
from support.indexes import PackageIndex
from support.sources import Repository

# Its build takes no time: it copies the source's wheel, unless the file `state` names a fault.
QUICK_NIGHTLY = """
python: [3.12]
source: {path: src}
build: {nightly: true, run: "[ ! -s state ] || { cat state; false; }; cp *.whl $OUT # @SALT@"}
test: {run: "true", when: false}
publish: {dir: public, keep: 3}
"""


def quick_source(name="demo", state=""):
    """Files for QUICK_NIGHTLY. The wheel is another each time."""
    return {"state": state.encode(), f"{name}-1.0-py3-none-any.whl": PackageIndex.wheel_of(name, "1.0")}


def write_quick_nightly(project, recipe=QUICK_NIGHTLY):
    """Returns the repository in src/, which has one commit."""
    project.recipe(recipe)
    repository = Repository(project.path / "src")
    repository.commit(quick_source())
    return repository


def notify_to(server):
    """A recipe's `notify`, which tells `server` of the change."""
    server.otherwise = reply(200, b"")
    address = server.url.removeprefix("http://").replace(":", "/")
    script = rf"exec 3<>/dev/tcp/{address}; printf 'GET /%s HTTP/1.0\r\n\r\n' $CHANGE >&3; head -c 1 <&3"
    return f"notify: {json.dumps(script)}\n"


def news_at(server):
    return [request.path.removeprefix("/") for request in server.requests]
