#!/usr/bin/env python3
"""Break functions one at a time, and hold `guard code affected` against the tests that really fail."""

from __future__ import annotations

import argparse
import ast
import json
import os
import random
import re
import subprocess
from pathlib import Path

GUARD = os.environ.get("GUARD", "guard")


def output(root: Path, *argv: str) -> str:
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(argv, cwd=root, env=env, capture_output=True, text=True, check=False, timeout=900).stdout


def failing_files(root: Path, python: str, suite: set[str]) -> set[str]:
    report = output(root, python, "-m", "pytest", "-q", "-rfE", "--tb=no", "--continue-on-collection-errors")
    has_run = re.search(r"\d+ (passed|failed|error)", report)
    return set(re.findall(r"^(?:FAILED|ERROR) ([^\s:]+)", report, re.MULTILINE)) if has_run else suite


def functions(source: Path) -> list[tuple[Path, str, ast.stmt]]:
    """Each function that has a real body, with its first statement."""
    return [
        (path, node.name, node.body[1 if ast.get_docstring(node) and len(node.body) > 1 else 0])
        for path in sorted(source.rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not ast.unparse(node).endswith("...")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a clean git checkout, installed in editable mode")
    parser.add_argument("source", help="the folder of the code to break, such as src")
    parser.add_argument("python", help="the interpreter that has pytest")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    root, python = args.root.resolve(), os.path.abspath(args.python)
    suite = set(re.findall(r"^([^\s:]+)::", output(root, python, "-m", "pytest", "--collect-only", "-q"), re.MULTILINE))
    failing_anyway = failing_files(root, python, suite)
    failed = listed = selected = 0
    for path, name, first in random.Random(args.seed).sample(functions(root / args.source), args.count):
        original = path.read_text()
        lines = original.splitlines(keepends=True)
        above = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])]) - 1
        lines.insert(above, " " * first.col_offset + "raise RuntimeError('broken')\n")
        try:
            path.write_text("".join(lines))
            chosen = set(output(root, GUARD, "code", "affected", "--base", "HEAD").split()) & suite
            failing = failing_files(root, python, suite) - failing_anyway
        finally:
            path.write_text(original)
        failed, listed, selected = failed + len(failing), listed + len(failing & chosen), selected + len(chosen)
        print(
            json.dumps(
                {"function": name, "failed": len(failing), "selected": len(chosen), "missed": sorted(failing - chosen)}
            )
        )
    print(
        json.dumps({"failed": failed, "listed": listed, "share_of_suite": round(selected / len(suite) / args.count, 3)})
    )


if __name__ == "__main__":
    main()
