#!/usr/bin/env python3
"""List the members of all the traits in some widely used crates, from Cargo's source cache.

usage: scripts/rust_traits.py ~/.cargo/registry/src/REGISTRY > config/rust/traits.txt
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

FUTURES = ["futures-core", "futures-io", "futures-sink", "futures-task", "futures-util"]
# Each crate, with those whose traits it re-exports.
CRATES = {
    "anyhow": [],
    "bytes": [],
    "clap": ["clap_builder"],
    "futures": FUTURES,
    "futures-core": [],
    "futures-util": FUTURES,
    "http": [],
    "http-body": [],
    "http-body-util": [],
    "serde": ["serde_core"],
    "tokio": [],
}
# Several of them re-export the standard `Future` or `Error`.
STANDARD = {"Output", "poll", "cause", "description", "provide", "source"}


def newest(registry: Path, crate: str) -> tuple[tuple[int, ...], Path]:
    matches = (re.fullmatch(rf"{crate}-(\d+)\.(\d+)\.(\d+)", folder.name) for folder in registry.iterdir())
    found = [(tuple(map(int, match.groups())), registry / match[0]) for match in matches if match]
    if not found:
        sys.exit(f"{crate} is not in {registry}: run `cargo fetch` in a package that depends on it")
    return max(found)


def trait_members(source: str) -> Iterator[str]:
    code = re.sub(r"(?m)^\s*//.*", "", source)
    for head in re.finditer(r"(?m)^( *)pub (?:unsafe )?trait [^{]*\{(?!\s*\})", code):
        body = code[head.end() :].split(f"\n{head[1]}}}")[0]
        yield from re.findall(r"\b(?:fn|type|const) (\w+)", body)


def main() -> None:
    registry = Path(sys.argv[1])
    print("A crate, its version, and the members of all its traits. Written by scripts/rust_traits.py.")
    for crate, parts in sorted(CRATES.items()):
        paths = [path for part in [crate, *parts] for path in (newest(registry, part)[1] / "src").rglob("*.rs")]
        members = STANDARD.union(*(trait_members(path.read_text(encoding="utf-8")) for path in paths))
        print(crate, ".".join(map(str, newest(registry, crate)[0])), " ".join(sorted(members)), sep="\t")


if __name__ == "__main__":
    main()
