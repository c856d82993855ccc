"""Writes small valid inputs for a fuzzer to start from: seeds.py elf|zip|proxy FOLDER"""

import io
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

LINK = ["-nostdlib", "-fPIC", "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096"]
VARIANTS = {
    "gnu-hash": ["-shared", "-Wl,--hash-style=gnu,-soname,libseed.so.1,-rpath,/stray:$ORIGIN"],
    "sysv-hash": ["-shared", "-Wl,--hash-style=sysv,--disable-new-dtags,-rpath,/stray"],
    "debug": ["-shared", "-g", "-Wl,--spare-dynamic-tags=1,-z,execstack"],
    "program": ["-pie", "-Wl,-e,use,--build-id"],
}


def elf_seeds(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "dep.c").write_text("int dep(void) { return 1; }")
        Path(scratch, "dep.map").write_text("DEP_1 { global: dep; };")
        Path(scratch, "use.c").write_text("int dep(void); int use(void) { return dep(); }")
        for machine in (["-m64", "-Wl,-z,x86-64-v2"], ["-m32"]):
            gcc = ["gcc", *machine, *LINK]
            dependency = ["-shared", "dep.c", "-Wl,--version-script=dep.map", "-o", "libdep.so"]
            subprocess.run([*gcc, *dependency], cwd=scratch, check=True)
            for name, flags in VARIANTS.items():
                output = folder / (name + machine[0])
                subprocess.run([*gcc, "use.c", "libdep.so", *flags, "-o", output], cwd=scratch, check=True)


class Stream(io.BytesIO):
    """zipfile writes data descriptors to what it cannot seek in."""

    def seek(self, offset: int, whence: int = 0) -> int:
        raise OSError


def zip_seeds(folder: Path) -> None:
    for name, stream, zip64_from in [
        ("plain", io.BytesIO(), 2**31),
        ("streamed", Stream(), 2**31),
        ("zip64", io.BytesIO(), 40),
    ]:
        zipfile.ZIP64_LIMIT = zip64_from  # type: ignore[misc]
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = name.encode()
            archive.writestr("a/", "")
            archive.writestr("a/long.txt", "wheel works " * 300)
            archive.writestr("a/é.txt", "stored", zipfile.ZIP_STORED)
            archive.writestr("b", "")
        (folder / name).write_bytes(stream.getvalue())


def proxy_seeds(folder: Path) -> None:
    get = "GET http://example.org/a HTTP/1.1\r\n"
    post = "POST http://example.org/r.git/git-upload-pack HTTP/1.1\r\nHost: example.org\r\n"
    conversations = {
        "get": "GET http://u:p@example.org:81/a/%2e./b?c=d#e HTTP/1.1\r\nAuthorization: Basic eA==\r\n\r\n",
        "two": "HEAD http://[::1]/ HTTP/1.1\r\nHost: x\r\n\r\nGET https://example.org/../a HTTP/1.0\r\n\r\n",
        "sized": post + "Expect: 100-continue\r\nContent-Length: 4\r\n\r\n0000",
        "chunked": post + "Transfer-Encoding: chunked\r\n\r\n4;x=y\r\n0000\r\n0\r\nTrailer: z\r\n\r\n",
        "ranges": get + 'Range: bytes=0-3, -2, 7-\r\nIf-Range: "v1"\r\nLocation: ../b?c#d\r\n\r\n',
        "tags": get + 'If-None-Match: "v0", W/"v1"\r\n\r\n',
        "date": get + "If-Modified-Since: Mon, 01 Jan 2024 00:00:00 GMT\r\n\r\n",
        "tunnel": "CONNECT example.org:80 HTTP/1.1\r\n\r\nGET /a HTTP/1.1\r\nHost: example.org\r\n\r\n",
        "tls": "CONNECT example.org:443 HTTP/1.1\r\n\r\n\x16\x03\x01\x00\x05\x01\x00\x00\x01\x03",
    }
    for name, text in conversations.items():
        # The first byte is how many come at a time.
        (folder / name).write_bytes(b"\x10" + text.encode())


if __name__ == "__main__":
    {"elf": elf_seeds, "zip": zip_seeds, "proxy": proxy_seeds}[sys.argv[1]](Path(sys.argv[2]).resolve())
