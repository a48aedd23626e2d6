#!/usr/bin/env python3
"""`guard prove` and `--coverage` on a clone's real commits, beside the same work done by hand. See README.md."""

from __future__ import annotations

import argparse
import ast
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from speed import GUARD

SOURCE = re.compile(r"\.(py|ts|go|rs)$")
TEST = re.compile(r"(^|/)(tests?|__tests__)/|_test\.go$|\.(test|spec|test-d)\.ts$")
FIX = re.compile(r"\bfix|\bbug", re.IGNORECASE)
RUST_TESTS = "#[cfg(test)]\nmod "


def git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


def text_at(commit: str, path: str) -> str:
    return subprocess.run(["git", "show", f"{commit}:{path}"], capture_output=True, text=True).stdout


def changed(base: str, commit: str) -> list[str]:
    return git("diff", "--name-only", "--no-renames", base, commit).splitlines()


def halves(text: str) -> tuple[str, str]:
    """A Rust file's code, and the module of tests at its end."""
    code, mark, tests = text.partition(RUST_TESTS)
    return code, mark + tests


def sides(commit: str, path: str) -> tuple[tuple[str, str], tuple[str, str]]:
    old, new = text_at(f"{commit}^", path), text_at(commit, path)
    return (("", old), ("", new)) if TEST.search(path) else (halves(old), halves(new))


def fixes() -> Iterator[str]:
    """The newest commits that call themselves a fix, and alter both code and tests."""
    for line in git("log", "--no-merges", "--format=%H %s", "--", os.environ.get("BELOW", ".")).splitlines():
        commit = line.split()[0]
        if FIX.search(line):
            pairs = [sides(commit, path) for path in changed(f"{commit}^", commit) if SOURCE.search(path)]
            if all(any(old[half] != new[half] for old, new in pairs) for half in (0, 1)):
                yield commit


@contextmanager
def checked_out(commit: str) -> Iterator[None]:
    branch = git("rev-parse", "--abbrev-ref", "HEAD").strip()
    git("checkout", "-qf", "--detach", commit)
    try:
        yield
    finally:
        git("reset", "-q", "--hard")
        git("clean", "-qfd")
        git("checkout", "-qf", branch)


def mix(commit: str, *, new_code: bool, new_tests: bool) -> None:
    for path in changed(f"{commit}^", commit):
        if SOURCE.search(path) or TEST.search(path):
            old, new = sides(commit, path)
            text = (new if new_code else old)[0] + (new if new_tests else old)[1]
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text) if text else Path(path).unlink(missing_ok=True)


def passes(command: list[str]) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def guard(*arguments: str) -> Any:
    return json.loads(subprocess.run([GUARD, "--format", "json", *arguments], capture_output=True).stdout)


def green_fixes(count: int, command: list[str]) -> Iterator[str]:
    """Checks each out in turn. One whose own tests fail with today's tools says nothing about guard."""
    for commit in fixes():
        if count == 0:
            return
        with checked_out(commit):
            if passes(command):
                count -= 1
                yield commit


def commits(count: int, command: list[str]) -> None:
    for commit in green_fixes(count, command):
        started = time.monotonic()
        passes(command)
        middle = time.monotonic()
        proof = guard("prove", "--base", "HEAD^", "--", *command)["proof"]
        row = {"commit": commit[:10], "verdict": proof["verdict"], "reason": proof["reason"]}
        row |= {"run_s": round(middle - started, 1), "prove_s": round(time.monotonic() - middle, 1)}
        mix(commit, new_code=False, new_tests=True)
        row["by_hand"] = "unproved" if passes(command) else "proved"
        mix(commit, new_code=True, new_tests=False)
        row["without_tests"] = guard("prove", "--base", "HEAD^", "--", *command)["proof"]["verdict"]
        print(json.dumps(row), flush=True)


def function(text: str, name: str) -> ast.FunctionDef | None:
    """The last of that qualified name, since overloads come first."""
    node: Any = ast.parse(text)
    for part in name.split("."):
        node = next((it for it in reversed(node.body) if getattr(it, "name", None) == part), None)
        if node is None:
            return None
    return node if isinstance(node, ast.FunctionDef) else None


def reverted(old: str, new: str, name: str) -> str | None:
    """A Python file with one function's old body, or with the function raising if it is new."""
    was, now = function(old, name), function(new, name)
    if now is None:
        return None
    body = [" " * now.body[0].col_offset + "raise RuntimeError\n"]
    if was is not None:
        body = old.splitlines(keepends=True)[was.body[0].lineno - 1 : was.end_lineno]
    lines = new.splitlines(keepends=True)
    return "".join([*lines[: now.body[0].lineno - 1], *body, *lines[now.end_lineno :]])


def each(count: int, command: list[str]) -> None:
    base = f"HEAD~{count}"
    for found in guard("prove", "--each", "--base", base, "--", *command)["proof"]["definitions"]:
        path = Path(found["path"])
        new = path.read_text()
        if text := reverted(text_at(base, found["path"]), new, found["name"]):
            try:
                path.write_text(text)
                row = {"name": found["name"], "noticed": found["noticed"], "by_hand": not passes(command)}
            finally:
                path.write_text(new)
            print(json.dumps(row), flush=True)


def coverage(count: int, command: list[str]) -> None:
    report, *command = command
    for commit in green_fixes(count, command):
        ours = guard("gate", "--base", "HEAD^", "--coverage", report)["coverage"]
        peer = ["diff-cover", report, "--compare-branch", "HEAD^", "--format", "json:.guard/diff-cover.json"]
        subprocess.run(peer, check=True, capture_output=True)
        theirs = json.loads(Path(".guard/diff-cover.json").read_text())
        missing = {path: it["violation_lines"] for path, it in theirs["src_stats"].items() if it["violation_lines"]}
        agrees = (ours["changed"], ours["missing"]) == (theirs["total_num_lines"], missing)
        print(json.dumps({"commit": commit[:10], "agrees": agrees, **ours}), flush=True)
        if not agrees:
            print(theirs["total_num_lines"], missing, file=sys.stderr)


def main() -> None:
    modes = {"commits": commits, "each": each, "coverage": coverage}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("count", type=int, help="how many commits")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="runs the tests; for coverage, after its report")
    args = parser.parse_args()
    modes[args.mode](args.count, args.command)


if __name__ == "__main__":
    main()
