"""Reads and edits a lock, whose entries are found by the fields of their keys."""

import json

import yaml


class Lock:
    def __init__(self, text):
        self.entries = yaml.load(text, yaml.BaseLoader)["entries"]

    @classmethod
    def of(cls, project):
        return cls(project.read("wheelworks.lock"))

    def find(self, **key):
        return [entry for entry in self.entries if key.items() <= entry["key"].items()]

    def one(self, **key):
        (entry,) = self.find(**key)
        return entry

    def files(self, **key):
        """Each is [name, version, file, sha256]."""
        return [file for entry in self.find(**key) for file in entry.get("files", [])]

    def additions(self):
        """The packages that runs have added to the whole recipe."""
        return next(
            (entry.get("facts", {}) for entry in self.entries if entry["key"] == {"kind": "added"}), {}
        )

    def downloads(self):
        """What scripts got, by names such as "URL", "git URL refs/*" and "package FILE"."""
        words = {
            "download": "",
            "git-refs": "git",
            "git-commit": "commit",
            "package": "package",
            "index": "index",
        }
        return {
            f"{words[key['kind']]} {key['subject']} {key.get('detail', '')}".strip(): entry
            for entry in self.entries
            if (key := entry["key"])["kind"] in words
        }

    def remove(self, **key):
        self.entries.remove(self.one(**key))
        return self

    def save(self, project):
        project.write("wheelworks.lock", yaml.dump({"format": 2, "entries": self.entries}))

    def save_in_format_1(self, project, named):
        """As a release wrote it: the parts of images that this lock has, and the `named` entries."""
        entries = {}
        for entry in self.find(kind="image"):
            key = entry["key"]
            part = key.get("python") or key["purpose"] + (f"-for-{key['target']}" if "target" in key else "")
            entries[f"image {key['subject']} {key['architecture']} {part}"] = without_key(entry)
        project.write("wheelworks.lock", json.dumps({"format": 1, "entries": entries | named}))


def without_key(entry):
    return {name: value for name, value in entry.items() if name not in ("key", "sum")}
