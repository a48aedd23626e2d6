#!/usr/bin/env python3
"""`unknown-reference` on clones of real projects. Each clone is reset, so give it none with work of yours.

    references.py history COMMITS CLONE...    what the gate says of each of the last commits
    references.py plant COUNT CLONE...        how many broken references it reports

References to break are found by patterns and checked against the files, so that no reader of guard's is trusted.
Each is broken in one of two ways: its name gains a word, or its target is moved or renamed.
"""

import json
import os
import posixpath
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

GUARD = os.environ.get("GUARD", "guard")
WORDS = ["extra", "helper", "batch", "unified", "cached", "smart", "shared", "quick"]
# guard is silent on these by design.
LEFT_OUT = re.compile(
    r"change(log|s)|history|release|plan|roadmap|todo|migrat|upgrad|blog|archive|versioned|template|fixture|testdata"
    r"|specs?/|adr|rfc|vendor|tests?/|20\d\d-\d\d",
    re.IGNORECASE,
)
SOURCE = re.compile(r"\.(py|tsx?|jsx?|go|rs|java|kt|cs|php|rb|dart|c|h|swift)$")
DEFINITION = r"\b(?:def|function|func|fn|fun|class)\s+(?:\([^)]*\)\s*)?(\w+)"


def git(clone: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=clone, capture_output=True, text=True, check=False).stdout


def unknown_references(clone: Path, *arguments: str) -> list[dict[str, Any]]:
    command = [GUARD, "gate", "--format", "json", *arguments]
    report = json.loads(subprocess.run(command, cwd=clone, capture_output=True, text=True, check=False).stdout)
    return [finding for finding in report["findings"] if finding["rule"] == "unknown-reference"]


def history(count: int, clones: list[Path]) -> None:
    for clone in clones:
        commits = git(clone, "rev-list", "--first-parent", "--min-parents=1", f"-{count}", "HEAD").split()
        flagged = 0
        for commit in commits:
            git(clone, "checkout", "--quiet", "--force", commit)
            findings = unknown_references(clone, "--base", "HEAD~")
            flagged += bool(findings)
            for it in findings:
                print(f"{clone.name} {commit[:8]} {it['path']}:{it['line']} {it['message']}", file=sys.stderr)
        git(clone, "checkout", "--quiet", "--force", commits[0])
        print(json.dumps({"project": clone.name, "commits": len(commits), "flagged": flagged}), flush=True)


@dataclass
class Reference:
    kind: str
    clone: Path
    path: str
    # The part of it that is to change.
    span: tuple[int, int]
    move: Callable[[str], None] | None = None


class Project:
    def __init__(self, clone: Path) -> None:
        self.clone = clone
        self.paths = {path for path in git(clone, "ls-files", "-z").split("\0") if (clone / path).is_file()}

    def text(self, path: str) -> str:
        return (self.clone / path).read_bytes().decode("latin-1")

    def named(self, pattern: str) -> list[str]:
        is_kept = re.compile(pattern).search
        return sorted(it for it in self.paths if is_kept(it) and not LEFT_OUT.search(it) and not self.is_link(it))

    def is_link(self, path: str) -> bool:
        return (self.clone / path).is_symlink()

    @cached_property
    def code(self) -> str:
        return "\n".join(self.text(path) for path in self.paths if SOURCE.search(path))

    def matches(self, paths: str, pattern: str) -> Iterator[tuple[str, re.Match[str]]]:
        for path in self.named(paths):
            yield from ((path, match) for match in re.finditer(pattern, self.text(path), re.MULTILINE))

    def replace(self, paths: list[str], pattern: str, new: str) -> None:
        for path in paths:
            text = self.text(path)
            if (changed := re.sub(pattern, new, text, flags=re.MULTILINE)) != text:
                (self.clone / path).write_bytes(changed.encode("latin-1"))

    def renaming(self, old: str) -> Callable[[str], None]:
        """As a refactoring does it: everywhere but in the documents."""
        paths = [path for path in self.paths if not re.search(r"\.(mdx?|mdc|rst|txt)$", path)]
        return lambda new: self.replace(paths, rf"(?<!\w){re.escape(old)}(?!\w)", new)

    def file(self, kind: str, path: str, match: re.Match[str], folder: str) -> Iterator[Reference]:
        target = posixpath.normpath(posixpath.join(folder, match[1]))
        name = re.search(r"([A-Za-z][\w-]*)(\.[\w.]+)?/?$", match[1])
        is_tracked = target in self.paths or any(it.startswith(target + "/") for it in self.paths)
        if name and is_tracked and not f"{path}/".startswith(target + "/"):
            old = self.clone / target

            def move(new: str) -> None:
                git(self.clone, "mv", str(old), str(old.with_name(old.name.replace(name[1], new, 1))))

            yield Reference(
                kind, self.clone, path, (match.start(1) + name.start(1), match.start(1) + name.end(1)), move
            )

    def task(self, kind: str, path: str, match: re.Match[str], holder: str, form: str) -> Iterator[Reference]:
        pattern = form.format(re.escape(match[1]))
        if holder in self.paths and re.search(pattern, self.text(holder), re.MULTILINE):
            yield Reference(kind, self.clone, path, match.span(1), lambda new: self.replace([holder], pattern, new))

    def in_documents(self) -> Iterator[Reference]:
        pages = r"\.md$"
        for path, match in self.matches(pages, r"\]\(([\w./-]+)\)"):
            yield from self.file("link", path, match, posixpath.dirname(path))
        for path, match in self.matches(pages, r"\]\(#([a-z-]+)\)"):
            yield from self.task("heading", path, match, path, "(?i)(?<=# )" + match[1].replace("-", " ") + "$")
        for path, match in self.matches(pages, r"(?<!\[)`([\w.-]+/[\w./-]+)`"):
            yield from self.file("path", path, match, "")
        for path, match in self.matches(pages, r"(?:^|`)(?:npm run|pnpm run|yarn|pnpm) ([a-z][\w:-]+)"):
            manifest = posixpath.join(posixpath.dirname(path), "package.json")
            yield from self.task("command", path, match, manifest, '(?<="){}(?=": ")')
        for path, match in self.matches(pages, r"(?:^|`)(?:make|just) ([a-z][\w-]+)"):
            for holder in ["Makefile", "justfile"]:
                yield from self.task("command", path, match, holder, "^{}(?=:)")
        defined = set(re.findall(DEFINITION, self.code))
        for path, match in self.matches(pages, r"(?<!\[)`(?:\w+\.)?(\w{6,})\(\)`"):
            if match[1] in defined:
                yield Reference("symbol", self.clone, path, match.span(1), self.renaming(match[1]))
        packages = {Path(it).parent.name for it in self.paths if re.fullmatch(r"(\w+/)?\w+/__init__\.py", it)}
        for path, match in self.matches(pages, r"^from (?:\w+)[\w.]* import (\w{6,})"):
            if match[1] in defined and re.split(r"[ .]", match[0])[1] in packages:
                yield Reference("example", self.clone, path, match.span(1), self.renaming(match[1]))
        own = re.sub("[-_]", "[-_]", self.clone.name)
        for path, match in self.matches(pages, rf"(?i)^(?:\$ )?{own} [\w ./-]*?--([a-z]+-[a-z-]+)"):
            if f'"--{match[1]}"' in self.code or f"{match[1].replace('-', '_')}:" in self.code:
                yield Reference("flag", self.clone, path, match.span(1))
        for path, match in self.matches(pages, rf"`({own.upper()}_[A-Z_]+)`"):
            if match[1] in self.code:
                yield Reference("variable", self.clone, path, match.span(1), self.renaming(match[1]))

    def in_manifests(self) -> Iterator[Reference]:
        for path, match in self.matches(r"package\.json$", r"(?:npm|pnpm|yarn|bun) run ([a-z][\w:-]+)"):
            yield from self.task("script", path, match, path, '(?<="){}(?=": ")')
        for path, match in self.matches(r"package\.json$", r"(?:node|tsx|bash|bun) ([\w./-]+\.\w+)"):
            yield from self.file("script", path, match, posixpath.dirname(path))
        for path, match in self.matches(r"pyproject\.toml$", r'^[\w-]+ = "[\w.]+:(\w+)"'):
            yield Reference("entry point", self.clone, path, match.span(1))
        for path, match in self.matches(r"Cargo\.toml$", r'^path = "([\w./-]+)"'):
            yield from self.file("entry point", path, match, posixpath.dirname(path))
        workflows = r"^\.github/workflows/"
        for path, match in self.matches(
            workflows, r"(?:uses: |working-directory: |run: (?:python3? |node |bash )?)([\w./-]+)$"
        ):
            yield from self.file("workflow", path, match, "")
        for path, match in self.matches(workflows, r"run: (?:npm run|pnpm run|pnpm|yarn) ([a-z][\w:-]+)"):
            yield from self.task("workflow", path, match, "package.json", '(?<="){}(?=": ")')
        for path, match in self.matches(r"Dockerfile[\w.]*$", r"^COPY (?:--ch\S+ )*([\w./-]+) "):
            yield from self.file("dockerfile", path, match, "")
        for path, match in self.matches(r"tsconfig\.json$", r'^    "([a-z]\w+)": (?:true|false)'):
            yield Reference("setting", self.clone, path, match.span(1))
        tables = r"^\[(?:package|tool\.(?:ruff|mypy|pytest)[\w.]*)\]\n(?:[a-z].*\n)*?([a-z]+[_-][\w-]+) ="
        for path, match in self.matches(r"(pyproject|Cargo)\.toml$", tables):
            yield Reference("setting", self.clone, path, match.span(1))


def with_word(name: str, word: str) -> str:
    if name.isupper():
        return f"{name}_{word.upper()}"
    if not name.islower():
        return name + word.title()
    return name + ("_" if "_" in name else "-" if "-" in name else "") + word


def is_reported(reference: Reference, moves: bool, word: str) -> bool:
    file, (start, end) = reference.clone / reference.path, reference.span
    text = file.read_bytes().decode("latin-1")
    new = with_word(text[start:end], word)
    if moves and reference.move:
        reference.move(new)
    else:
        file.write_bytes((text[:start] + new + text[end:]).encode("latin-1"))
    findings = unknown_references(reference.clone, "--base", "HEAD")
    git(reference.clone, "reset", "--quiet", "--hard")
    git(reference.clone, "clean", "--quiet", "--force", "-d")
    wanted = text[start:end] if moves else new
    return any(it["path"] == reference.path and wanted in it["symbol"] for it in findings)


def plant(count: int, clones: list[Path]) -> None:
    chance = random.Random(int(os.environ.get("SEED", "1")))
    piles: dict[str, dict[Path, list[Reference]]] = {}
    for project in map(Project, clones):
        for reference in [*project.in_documents(), *project.in_manifests()]:
            piles.setdefault(reference.kind, {}).setdefault(project.clone, []).append(reference)

    def in_turn(lists: list[list[Reference]]) -> list[Reference]:
        return [it for row in zip_longest(*chance.sample(lists, len(lists))) for it in row if it]

    by_kind = [in_turn([chance.sample(pile, len(pile)) for pile in of_kind.values()]) for of_kind in piles.values()]
    planted: Counter[str] = Counter()
    reported: Counter[str] = Counter()
    for reference in in_turn(by_kind)[:count]:
        moves = reference.move is not None and planted[reference.kind] % 2 == 1
        planted[reference.kind] += 1
        if is_reported(reference, moves, chance.choice(WORDS)):
            reported[reference.kind] += 1
        else:
            line = (reference.clone / reference.path).read_bytes()[: reference.span[0]].count(b"\n") + 1
            how = "moved" if moves else "edited"
            print(f"missed {reference.kind}, {how}: {reference.clone / reference.path}:{line}", file=sys.stderr)
    for kind in sorted(planted):
        print(json.dumps({"kind": kind, "planted": planted[kind], "reported": reported[kind]}))
    print(json.dumps({"kind": "all", "planted": planted.total(), "reported": reported.total()}))


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in ("history", "plant"):
        sys.exit(__doc__)
    (history if sys.argv[1] == "history" else plant)(int(sys.argv[2]), [Path(it).resolve() for it in sys.argv[3:]])
