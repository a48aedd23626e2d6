#!/usr/bin/env python3
"""Wrap a built guard binary as a Python wheel and an npm package, for users who have no Rust."""

from __future__ import annotations

import argparse
import base64
import hashlib
import io
import json
import re
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
LICENCES = {path.name: path.read_bytes() for path in sorted(ROOT.glob("LICENSE-*"))}
README = (ROOT / "README.md").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Platform:
    """Where a binary runs, in npm's words."""

    system: str
    is_arm: bool
    # The oldest glibc that it loads with. None if it is linked statically, or not for Linux.
    glibc: int | None = None

    @staticmethod
    def of(binary: bytes) -> Platform:
        """From the file's own header, so that a cross-compiled one is labelled rightly."""

        def number(at: int, size: int) -> int:
            return int.from_bytes(binary[at : at + size], "little")

        if binary.startswith(b"\x7fELF"):
            if b"/ld-musl-" in binary[:4096]:
                sys.exit("link a binary for musl statically")
            is_dynamic = b"/ld-linux" in binary[:4096]
            needed = [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", binary)]
            return Platform("linux", number(18, 2) == 183, max(17, *needed) if is_dynamic else None)
        if binary.startswith(b"MZ"):
            return Platform("win32", number(number(60, 4) + 4, 2) == 0xAA64)
        if binary.startswith(b"\xcf\xfa\xed\xfe"):
            return Platform("darwin", number(4, 4) == 0x0100000C)
        sys.exit("that is no 64-bit program for Linux, macOS or Windows")

    def wheel_tags(self) -> list[str]:
        if self.system == "win32":
            return ["win_arm64" if self.is_arm else "win_amd64"]
        if self.system == "darwin":
            return ["macosx_11_0_arm64" if self.is_arm else "macosx_11_0_x86_64"]
        libraries = [f"manylinux_2_{self.glibc}"] if self.glibc else ["manylinux_2_17", "musllinux_1_1"]
        return [f"{library}_{'aarch64' if self.is_arm else 'x86_64'}" for library in libraries]


def wheel(binary: Path, out: Path) -> Path:
    stem = f"{PACKAGE['name'].replace('-', '_')}-{PACKAGE['version']}"
    tags = Platform.of(binary.read_bytes()).wheel_tags()
    tag_lines = "".join(f"Tag: py3-none-{tag}\n" for tag in tags)
    metadata = (
        f"Metadata-Version: 2.4\nName: {PACKAGE['name']}\nVersion: {PACKAGE['version']}\n"
        f"Summary: {PACKAGE['description']}\nLicense-Expression: {PACKAGE['license']}\n"
        f"Description-Content-Type: text/markdown\n\n{README}"
    )
    script = f"{stem}.data/scripts/{binary.name}"
    files = {
        script: binary.read_bytes(),
        f"{stem}.dist-info/METADATA": metadata.encode(),
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\n{tag_lines}".encode(),
        **{f"{stem}.dist-info/licenses/{name}": text for name, text in LICENCES.items()},
    }
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode() for name, data in files.items()}
    record = "".join(f"{name},sha256={digests[name].rstrip('=')},{len(data)}\n" for name, data in files.items())
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()
    path = out / f"{stem}-py3-none-{'.'.join(tags)}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == script else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path


def npm_package(binary: Path, out: Path) -> Path:
    """`bin` is the binary itself: a launcher script would add Node's start to every hook."""
    platform = Platform.of(binary.read_bytes())
    cpu, script = "arm64" if platform.is_arm else "x64", f"bin/{binary.name}"
    name = f"{PACKAGE['name']}-{platform.system}-{cpu}"
    shared = {key: PACKAGE[key] for key in ("version", "description", "license")}
    manifest = {"name": name, **shared, "os": [platform.system], "cpu": [cpu], "bin": {"guard": script}}
    if platform.glibc:
        manifest["libc"] = ["glibc"]
    files = {
        "package.json": json.dumps(manifest, indent=2).encode(),
        "README.md": README.encode(),
        script: binary.read_bytes(),
        **LICENCES,
    }
    path = out / f"{name}-{PACKAGE['version']}.tgz"
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for file, data in files.items():
            entry = tarfile.TarInfo(f"package/{file}")
            entry.size, entry.mode = len(data), 0o755 if file == script else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="for any platform, such as target/dist/guard")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    print(wheel(args.binary, args.out), npm_package(args.binary, args.out), sep="\n")


if __name__ == "__main__":
    main()
