#!/usr/bin/env python3
"""Wrap a built guard binary as a Python wheel and an npm package, for users who have no Rust."""

from __future__ import annotations

import argparse
import base64
import hashlib
import io
import json
import platform
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
LICENCES = {path.name: path.read_bytes() for path in sorted(ROOT.glob("LICENSE-*"))}
README = (ROOT / "README.md").read_text(encoding="utf-8")
IS_ARM = platform.machine().lower() in ("arm64", "aarch64")


def wheel_platform() -> str:
    """The binary runs where the C library is no older than this machine's."""
    if sys.platform == "win32":
        return "win_arm64" if IS_ARM else "win_amd64"
    if sys.platform == "darwin":
        return f"macosx_11_0_{platform.machine()}"
    return f"manylinux_{platform.libc_ver()[1].replace('.', '_')}_{platform.machine()}"


def wheel(binary: Path, out: Path) -> Path:
    stem, tag = f"{PACKAGE['name'].replace('-', '_')}-{PACKAGE['version']}", f"py3-none-{wheel_platform()}"
    metadata = (
        f"Metadata-Version: 2.4\nName: {PACKAGE['name']}\nVersion: {PACKAGE['version']}\n"
        f"Summary: {PACKAGE['description']}\nLicense-Expression: {PACKAGE['license']}\n"
        f"Description-Content-Type: text/markdown\n\n{README}"
    )
    script = f"{stem}.data/scripts/{binary.name}"
    files = {
        script: binary.read_bytes(),
        f"{stem}.dist-info/METADATA": metadata.encode(),
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        **{f"{stem}.dist-info/licenses/{name}": text for name, text in LICENCES.items()},
    }
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode() for name, data in files.items()}
    record = "".join(f"{name},sha256={digests[name].rstrip('=')},{len(data)}\n" for name, data in files.items())
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()
    path = out / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == script else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path


def npm_package(binary: Path, out: Path) -> Path:
    """`bin` is the binary itself: a launcher script would add Node's start to every hook."""
    cpu, script = "arm64" if IS_ARM else "x64", f"bin/{binary.name}"
    name = f"{PACKAGE['name']}-{sys.platform}-{cpu}"
    shared = {key: PACKAGE[key] for key in ("version", "description", "license")}
    manifest = {"name": name, **shared, "os": [sys.platform], "cpu": [cpu], "bin": {"guard": script}}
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
    parser.add_argument("binary", type=Path, help="built on this machine, such as target/release/guard")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    print(wheel(args.binary, args.out), npm_package(args.binary, args.out), sep="\n")


if __name__ == "__main__":
    main()
