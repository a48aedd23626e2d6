#!/usr/bin/env python3
"""Lists the private names of Python's standard library, which typeshed's stubs leave out.

    python_private_names.py PYTHON... > config/python/private.txt

Each PYTHON is the interpreter of one version. Its source is read as words, and its compiled modules are imported.
"""

import re
import subprocess
import sys
from pathlib import Path

PRIVATE = re.compile(r"\b_[A-Za-z0-9]\w*", re.ASCII)
NOT_SHIPPED_FOR_USE = {"site-packages", "test", "tests", "idle_test", "pydoc_data"}
LIST_COMPILED = """
import importlib, os, pkgutil, sys
folder = os.path.dirname(os.__file__)
print(folder)
for name in [*sys.builtin_module_names, *(it.name for it in pkgutil.iter_modules([folder + "/lib-dynload"]))]:
    if "test" not in name and not name.startswith(("xx", "_xx")):
        members = vars(importlib.import_module(name))
        print(name, *members, *(inner for it in members.values() if isinstance(it, type) for inner in vars(it)))
"""


def private_names(python: str) -> set[str]:
    listing = subprocess.run([python, "-W", "ignore", "-c", LIST_COMPILED], capture_output=True, text=True, check=True)
    folder, compiled = listing.stdout.split("\n", 1)
    sources = (it for it in Path(folder).rglob("*.py") if NOT_SHIPPED_FOR_USE.isdisjoint(it.relative_to(folder).parts))
    texts = [compiled, *(source.read_text("latin-1") for source in sources)]
    return {name for text in texts for name in PRIVATE.findall(text)}


def main() -> None:
    print("The private names of the standard library. Written by scripts/python_private_names.py.")
    print(*sorted(set[str]().union(*map(private_names, sys.argv[1:]))), sep="\n")


if __name__ == "__main__":
    main()
