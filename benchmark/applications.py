#!/usr/bin/env python3
"""The hook and the gate on real projects, with a warm cache. Prints a Markdown table; see README.md."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import synthetic
from measure import Job, once, side_by_side
from speed import GUARD, ruff

SUFFIXES = {
    "bash": (".bash", ".sh"),
    "c": (".c",),
    "cpp": (".cpp", ".cc"),
    "csharp": (".cs",),
    "dart": (".dart",),
    "go": (".go",),
    "java": (".java",),
    "javascript": (".js",),
    "kotlin": (".kt",),
    "lua": (".lua",),
    "php": (".php",),
    "python": (".py",),
    "r": (".R",),
    "ruby": (".rb",),
    "rust": (".rs",),
    "swift": (".swift",),
    "typescript": (".ts", ".tsx"),
    "zig": (".zig",),
}
NEW_FILE_BYTES = 8_000
SAMPLES = 5


def git(root: Path, *arguments: str) -> list[str]:
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout.splitlines()


def new_files(root: Path) -> list[Job]:
    """The project's own files that are nearest to 8 kB, each written anew beside itself."""
    files = [root / name for name in git(root, "ls-files") if name.endswith(SUFFIXES[root.parent.name])]
    files = sorted((it for it in files if it.is_file()), key=lambda it: abs(it.stat().st_size - NEW_FILE_BYTES))
    event = {"session_id": str(root), "cwd": str(root), "hook_event_name": "PreToolUse", "tool_name": "Write"}
    writes = [{"file_path": str(it.with_name(f"new_{it.name}")), "content": it.read_text()} for it in files[:SAMPLES]]
    return [Job([GUARD, "hook"], root, json.dumps({**event, "tool_input": write})) for write in writes]


def commit_costs(root: Path, count: int) -> list[tuple[float, float]]:
    """For each of the last commits, the gate on it and `git status`. The cache is as the commit before left it."""
    [branch] = git(root, "rev-parse", "--abbrev-ref", "HEAD")
    gate, costs = Job([GUARD, "gate", "--base", "HEAD^"], root, exits=(0, 1, 2)), []
    try:
        for commit in reversed(git(root, "rev-list", "--first-parent", f"-{count + 1}", "HEAD")):
            git(root, "checkout", "-qf", "--detach", commit)
            costs.append((once(gate).ms, side_by_side([Job(["git", "status"], root)], 1)[0].ms))
    finally:
        git(root, "checkout", "-qf", branch)
    return costs[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "projects", type=Path, nargs="+", help="clones, each as LANG/NAME; their commits are checked out"
    )
    parser.add_argument("--commits", type=int, default=40)
    args = parser.parse_args()
    print("| Language | Project | Hook | Times `ruff check` | Median commit | Its goal | Slowest commit |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(GUARD_CACHE_DIR=f"{folder}/cache", XDG_STATE_HOME=f"{folder}/state")
        peer = ruff(synthetic.project(Path(folder) / "peer", 20))
        for root in (project.resolve() for project in args.projects):
            once(Job([GUARD, "verify", "."], root, exits=(0, 1, 2)))
            theirs, *ours = side_by_side([peer, *new_files(root)], 10)
            hook = statistics.median(cost.ms for cost in ours)
            cells = [root.parent.name, root.name, f"{hook:.0f} ms", f"{hook / theirs.ms:.1f}"]
            if args.commits:
                gates, statuses = zip(*commit_costs(root, args.commits), strict=True)
                goal = 3 * statistics.median(statuses) + 100
                cells += [f"{ms:.0f} ms" for ms in (statistics.median(gates), goal, max(gates))]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
