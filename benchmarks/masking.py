"""What a long secret adds to steps that do nothing but print, beside the same steps without it."""

import base64
import json
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import ROOT, WHEELWORKS, Cost, command, overhead, race

STEPS = 4
# Just under the size from which a log is cut, so that all of it is stored.
MEGABYTES = 60


def private_key(chance: random.Random) -> str:
    """Shaped as a 4096-bit one is."""
    digits = base64.b64encode(chance.randbytes(2349)).decode()
    lines = [digits[start : start + 64] for start in range(0, len(digits), 64)]
    return "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *lines, "-----END RSA PRIVATE KEY-----\n"])


def write_log(path: Path) -> None:
    """Real logs of failed builds, over and over."""
    logs = b"".join(log.read_bytes() for log in sorted((ROOT / "tests/data/failure-logs").rglob("*.log")))
    path.parent.mkdir()
    with path.open("wb") as file:
        while file.tell() < MEGABYTES * 1_000_000:
            file.write(logs)


def build(folder: Path, secret: str | None) -> Callable[[], Cost]:
    folder.mkdir()
    options = f"needs: [log], cache: false, secrets: [{'KEY' if secret else ''}]"
    steps = "".join(f"  s{n}: {{run: 'cat $IN/log/log # {n}', {options}}}\n" for n in range(STEPS))
    log = "  log: {source: {path: ../source}, run: cp log $OUT}\n"
    (folder / "wheelworks.yaml").write_text("name: bench\nimage: manylinux2014\nsteps:\n" + log + steps)
    env = {"WHEELWORKS_CACHE": str(ROOT / "build" / "test-cache"), "WHEELWORKS_STATE": str(folder / "state")}
    return command([WHEELWORKS, "build", "-j1"], cwd=folder, env=env | {"KEY": secret or ""})


def main() -> None:
    chance = random.Random(1)
    account = {"type": "service_account", "uri": "https://example.org/token", "key": private_key(chance)}
    secrets = {
        "a 3 kB private key": private_key(chance),
        "such a key in JSON": json.dumps(account, indent=2),
        "a 16 kB token": base64.urlsafe_b64encode(chance.randbytes(12_000)).decode(),
    }
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_log(scratch / "source" / "log")
        masked = [build(scratch / f"masked-{n}", secret) for n, secret in enumerate(secrets.values())]
        plain, *costs = race(build(scratch / "plain", None), *masked)
    for what, cost in zip(secrets, costs, strict=True):
        overhead(f"{STEPS} logs of {MEGABYTES} MB with {what}", cost, "no secret", plain, at_most=1.5)


if __name__ == "__main__":
    main()
