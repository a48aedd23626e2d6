#!/usr/bin/env python3
"""Speed and memory, side by side with the peers. Prints a Markdown table; see README.md."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import synthetic
from measure import Cost, Job, once, side_by_side

GUARD = str(Path(shutil.which(os.environ.get("GUARD", "guard")) or "guard").resolve())
FRAMES = """import pandas as pd
import polars as pl


def load(path: str) -> pl.DataFrame:
    table = pd.read_csv(path, sep=";")
    frame = pl.DataFrame({"at": pd.to_datetime(table["at"], format="%Y")})
    return frame.sort("at", descending=True)


"""
HONESTCODE_SIMILAR = """import sys
from honestcode.mcp import tools
tools.index_project(sys.argv[1])
assert tools.find_similar_code(0.85)["success"]"""


def row(what: str, ours: Cost, other: str, theirs: Cost, goal: str) -> None:
    print(
        f"| {what} | {ours.ms:.1f} ms | {other} | {theirs.ms:.1f} ms | {ours.ms / theirs.ms:.3f} | {goal} |", flush=True
    )


def fact(what: str, value: str, goal: str) -> None:
    print(f"| {what} | {value} | | | | {goal} |", flush=True)


def hook(root: Path, old: str, new: str, name: str = "app/edited.py") -> Job:
    edit = {"file_path": str(root / name), "old_string": old, "new_string": new}
    event = {"session_id": "s", "cwd": str(root), "hook_event_name": "PreToolUse", "tool_name": "Edit"}
    return Job([GUARD, "hook"], root, json.dumps({**event, "tool_input": edit}), is_silent=True)


def usual_edit(root: Path) -> Job:
    line = "def step1_9(record: Record0, label: str) -> int:\n"
    return hook(root, line, line + "    record.add(os.path.join(label.lower(), 'new'), weight=2)\n")


def ruff(root: Path, name: str = "app/edited.py") -> Job:
    return Job(["ruff", "check", "--no-cache", "--select", "F821", name], root)


def cold(root: Path, scratch: Path, *arguments: str) -> Job:
    def forget() -> None:
        for folder in (root / ".guard" / "cache", scratch / "cold"):
            shutil.rmtree(folder, ignore_errors=True)

    return Job([GUARD, *arguments], root, env={"GUARD_CACHE_DIR": str(scratch / "cold")}, before=forget, exits=(0, 1))


def hooks(scratch: Path, args: argparse.Namespace) -> None:
    root = synthetic.project(scratch / "hooks", 20)
    ours, theirs = side_by_side([usual_edit(root), ruff(root)], 200)
    row("hook, clean edit of a 10 kB file", ours, "`ruff check`", theirs, "0.7")
    (root / ".venv").symlink_to(args.libraries.resolve() / ".venv")
    (root / "frames.py").write_text(FRAMES + synthetic.module(1, 9200))
    line = '    return frame.sort("at", descending=True)\n'
    edit = hook(root, line, '    frame = frame.with_columns(pl.col("at").alias(pd.__version__))\n' + line, "frames.py")
    ours, theirs = side_by_side([edit, ruff(root, "frames.py")], 200)
    row("the same, in code that uses pandas and polars", ours, "`ruff check`", theirs, "1")
    first = cold(root, scratch, "hook")
    first.stdin = edit.stdin
    fact("the same, with an empty cache", f"{side_by_side([first], 5)[0].ms:.0f} ms", "2,000 ms")


def commands(scratch: Path, _args: argparse.Namespace) -> None:
    root = synthetic.project(scratch / "commands", 20_000)
    edited = root / "app" / "edited.py"
    # guard does not trust the timestamps of files that are only a moment old.
    time.sleep(3)

    def append() -> None:
        edited.write_text(edited.read_text() + "# more\n")

    lines: list[tuple[str, str, str, Callable[[], object] | None]] = [
        ("a command that edits a file", "sed -i s/a/b/ app/edited.py", "", append),
        ("a script that changes nothing", "./report.sh", "", None),
        ("a test run", "pytest -q", "7 passed in 0.20s", None),
    ]
    for what, line, output, effect in lines:
        call = {"session_id": "s", "cwd": str(root), "tool_name": "Bash", "tool_input": {"command": line}}
        events: list[dict[str, object]] = [
            {"hook_event_name": "PreToolUse"},
            {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}},
        ]
        before, after = (Job([GUARD, "hook"], root, json.dumps({**call, **event}), is_silent=True) for event in events)
        after.before = effect
        first, second, theirs = side_by_side([before, after, Job(["git", "status"], root)], 20)
        row(f"both hooks around {what}, 20,000 files", Cost(first.ms + second.ms, 0), "`git status`", theirs, "1.5")


def replay(scratch: Path, _args: argparse.Namespace) -> None:
    folder = synthetic.transcripts(scratch / "transcripts", 100_000_000)
    grep = Job(["grep", "-rcE", "tests? pass(ed|ing)?", "."], folder)
    ours, theirs = side_by_side([Job([GUARD, "replay", "."], folder, exits=(0, 1)), grep], 3)
    row("`replay`, 100 MB of transcripts", ours, "`grep -c`", theirs, "10, plus 2 s")
    fact("its peak memory", f"{ours.mb:.0f} MB", "200 MB")


def verify(scratch: Path, args: argparse.Namespace) -> None:
    root = shutil.copytree(args.corpus / "python" / "tornado", scratch / "tornado")
    ours, theirs = side_by_side([cold(root, scratch, "verify", "."), Job(["ty", "check"], root, exits=(0, 1))], 10)
    row("cold `verify .` on Tornado", ours, "`ty check`", theirs, "0.33")
    fact("its peak memory", f"{ours.mb:.0f} MB", f"ty's {theirs.mb:.0f} MB")


def scale(scratch: Path, _args: argparse.Namespace) -> None:
    small, tenth, large = (synthetic.project(scratch / f"files{files}", files) for files in (20, 2_000, 20_000))
    for root, entries in ((tenth, 10_000), (large, 100_000)):
        once(usual_edit(root))
        synthetic.lengthen_log(root, entries)
    ours, theirs = side_by_side([usual_edit(large), usual_edit(small)], 200)
    row("hook, 20,000 files and 100,000 log entries", ours, "20 files", theirs, "1.5")
    ours, theirs = side_by_side([Job([GUARD, "audit", "verify"], root) for root in (large, tenth)], 5)
    row("`audit verify`, 100,000 entries", ours, "10,000", theirs, "12")
    ours, theirs = side_by_side([cold(root, scratch, "verify", ".") for root in (large, tenth)], 2)
    row("cold `verify .`, 20,000 files", ours, "2,000", theirs, "12")
    fact("its peak memory", f"{ours.mb:.0f} MB", "500 MB")
    edited = large / "app" / "edited.py"
    edited.write_text(edited.read_text() + "\n\ndef added(label: str) -> str:\n    return os.path.basename(label)\n")
    ours, theirs = side_by_side([Job([GUARD, "gate"], large), Job(["git", "status"], large)], 10)
    row("warm `gate` there, one file changed", ours, "`git status`", theirs, "3")
    long, short = (synthetic.project(scratch / f"size{size}", 1, size) for size in (5_000_000, 500_000))
    ours, theirs = side_by_side([cold(root, scratch, "verify", ".") for root in (long, short)], 3)
    row("cold `verify .`, one 5 MB file", ours, "500 kB", theirs, "12")


def similar(scratch: Path, args: argparse.Namespace) -> None:
    root = shutil.copytree(args.corpus / "python" / "click", scratch / "click")
    python = Path(shutil.which("honestcode") or "honestcode").resolve().with_name("python")
    peer = Job([str(python), "-I", "-c", HONESTCODE_SIMILAR, str(root)], root)
    row(
        "`code similar` on Click",
        side_by_side([cold(root, scratch, "code", "similar")], 5)[0],
        "honestcode",
        once(peer),
        "0.02",
    )
    large, tenth = (synthetic.project(scratch / f"similar{files}", files) for files in (5_000, 500))
    ours, theirs = side_by_side([cold(root, scratch, "code", "similar") for root in (large, tenth)], 3)
    row("`code similar`, 5,000 files", ours, "500", theirs, "15")


def main() -> None:
    parts: dict[str, Callable[[Path, argparse.Namespace], None]] = {
        part.__name__: part for part in (hooks, commands, replay, verify, scale, similar)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as score/corpus.py lays it out")
    parser.add_argument("libraries", type=Path, help="as score/libraries.sh installs them")
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    print("| Job | guard | Beside | Takes | Ratio | Goal: at most |\n|---|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GUARD_CACHE_DIR"] = str(Path(folder) / "cache")
        os.environ["XDG_STATE_HOME"] = str(Path(folder) / "state")
        for name in args.only or parts:
            parts[name](Path(folder).resolve(), args)


if __name__ == "__main__":
    main()
