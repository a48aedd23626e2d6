"""Times whole processes, taking turns so that a busy machine slows each side alike."""

from __future__ import annotations

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Job:
    argv: Sequence[str]
    cwd: Path
    stdin: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    before: Callable[[], object] | None = None
    """Runs before each turn, outside the timing."""
    exits: tuple[int, ...] = (0,)
    is_silent: bool = False
    """The job must print nothing, as a hook does on a clean edit."""


@dataclass
class Cost:
    ms: float
    mb: float


def once(job: Job) -> Cost:
    if job.before:
        job.before()
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(job.stdin.encode())
        stdin.seek(0)
        env = {**os.environ, **job.env}
        start = time.perf_counter()
        child = subprocess.Popen(job.argv, cwd=job.cwd, env=env, stdin=stdin, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        elapsed = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read().decode(errors="replace")
    if child.returncode not in job.exits or (job.is_silent and printed.strip()):
        raise SystemExit(f"{' '.join(job.argv)} exited {child.returncode}: {printed[-500:]}")
    return Cost(elapsed * 1000, usage.ru_maxrss / 1024)


def side_by_side(jobs: Sequence[Job], turns: int) -> list[Cost]:
    """Each job's median time and peak memory, after one turn that is not counted."""
    rounds = [[once(job) for job in jobs] for _ in range(turns + 1)][1:]
    return [
        Cost(statistics.median(cost.ms for cost in costs), max(cost.mb for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]
