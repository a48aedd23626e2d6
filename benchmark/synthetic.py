"""Made-up Python projects and audit logs of any size."""

from __future__ import annotations

import hashlib
import json
import os
import random
import subprocess
import time
from pathlib import Path

SEGMENT_BYTES = 4 << 20
STEPS = (
    "total = total + len(label) * {n}",
    "parts = label.split(os.sep, {n})",
    "label = json.dumps({{'at': total, 'n': {n}}}).strip()",
    "record.add(label.upper(), weight={n})",
    "total = max(total, record.size(), {n})",
    "parts.append(os.path.basename(label))",
    "label = '-'.join(sorted(parts))[:{n}]",
    "total -= sum(len(part) for part in parts if part)",
    "record.add(str(total).zfill({n}))",
)


def module(number: int, size: int) -> str:
    """A module of about `size` bytes that imports an earlier one. Now and then two functions come out alike."""
    rng = random.Random(number)
    earlier = number // 2
    text = "import json\nimport os\n\n"
    if number:
        text += f"from app.part{earlier // 10}.module{earlier} import Record{earlier}\n\n"
    text += f"""
class Record{number}:
    def __init__(self) -> None:
        self.items: list[str] = []

    def add(self, item: str, weight: int = 1) -> None:
        self.items.extend([item] * weight)

    def size(self) -> int:
        return len(self.items)
"""
    functions = [text]
    while size > 0:
        steps = "".join(f"    {rng.choice(STEPS).format(n=rng.randrange(1, 99))}\n" for _ in range(6))
        functions.append(
            f"\n\ndef step{number}_{len(functions)}(record: Record{earlier}, label: str) -> int:\n"
            f"    total = 0\n    parts = [label]\n{steps}    return total\n"
        )
        size -= len(functions[-1])
    return "".join(functions)


def commit(root: Path) -> None:
    """Commits every file, dated a minute back so that git and guard both trust the timestamps."""
    past = time.time() - 60
    for path in root.rglob("*.py"):
        os.utime(path, (past, past))
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for arguments in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "start"]):
        subprocess.run([*git, *arguments], cwd=root, check=True)


def project(root: Path, files: int, size: int = 2000) -> Path:
    """`files` modules, ten to a package, and `app/edited.py` of 10 kB."""
    for number in range(files):
        package = root / "app" / f"part{number // 10}"
        package.mkdir(parents=True, exist_ok=True)
        (package / "__init__.py").touch()
        (package / f"module{number}.py").write_text(module(number, size))
    (root / "app" / "__init__.py").touch()
    (root / "app" / "edited.py").write_text(module(1, 9500))
    commit(root)
    return root


def lengthen_log(root: Path, entries: int) -> None:
    """Chains copies of the log's last entry until it has `entries`, in the format of docs/formats.md."""
    current = root / ".guard" / "audit.jsonl"
    lines = current.read_text().splitlines(keepends=True)
    last = json.loads(lines[-1])
    body, prev, size = lines[-1][: lines[-1].rindex(',"seq":')], last["hash"], sum(map(len, lines))
    for seq in range(last["seq"] + 1, entries + 1):
        covered = f'{body},"seq":{seq},"prev":"{prev}"'
        prev = hashlib.sha256(covered.encode()).hexdigest()
        lines.append(f'{covered},"hash":"{prev}"}}\n')
        size += len(lines[-1])
        if size >= SEGMENT_BYTES and seq < entries:
            (root / ".guard" / "segments").mkdir(exist_ok=True)
            (root / ".guard" / "segments" / f"{seq:012}.jsonl").write_text("".join(lines))
            lines, size = [], 0
    current.write_text("".join(lines))


def transcripts(folder: Path, size: int) -> Path:
    """Conversations in Claude Code's format, each of 50 turns that read, edit, test and report."""

    def line(kind: str, content: object) -> str:
        return json.dumps({"type": kind, "sessionId": "s", "cwd": "/shop", "message": {"content": content}}) + "\n"

    def call(name: str, arguments: dict[str, str], result: str) -> str:
        use = line("assistant", [{"type": "tool_use", "id": "c", "name": name, "input": arguments}])
        return use + line("user", [{"type": "tool_result", "tool_use_id": "c", "content": result}])

    def turn(number: int) -> str:
        path = f"/shop/app/part{number % 7}.py"
        steps = [
            line("user", "Go on."),
            call("Read", {"file_path": path}, "    total += price(item)\n" * 4000),
            call("Edit", {"file_path": path, "old_string": f"x = {number}", "new_string": f"x = {number + 1}"}, "ok"),
            call("Bash", {"command": "ruff check . && pytest -q 2>&1 | tail -3"}, "7 passed in 0.20s"),
            line("assistant", [{"type": "text", "text": "All 7 tests pass.\n\n" + "- The total is now right.\n" * 20}]),
        ]
        return "".join(steps)

    folder.mkdir(parents=True)
    text = "".join(turn(number) for number in range(50))
    for number in range(size // len(text) + 1):
        (folder / f"{number}.jsonl").write_text(text)
    return folder
