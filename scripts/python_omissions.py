#!/usr/bin/env python3
"""Lists the public members that classes of Python's standard library have and typeshed's stubs leave out.

    python_omissions.py TYPESHED/stdlib LIB... > config/python/omitted.txt

Each LIB is the standard library of one version of Python, as in /usr/lib/python3.11. It is only parsed.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path


def classes(file: Path) -> Iterator[ast.ClassDef]:
    if file.is_file():
        yield from (node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.ClassDef))


def members(node: ast.AST, is_in_method: bool = False) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        match child:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                if not is_in_method:
                    yield name
                if not isinstance(child, ast.ClassDef):
                    yield from members(child, True)
            case ast.Name(id=name, ctx=ast.Store()) if not is_in_method:
                yield name
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                yield name
            case _:
                yield from members(child, is_in_method)


def described(stub: ast.ClassDef, neighbours: dict[str, ast.ClassDef]) -> set[str]:
    """The members of a stub's class, and of its bases in the same file."""
    bases = (neighbours.get(ast.unparse(base).partition("[")[0]) for base in stub.bases)
    return set(members(stub)).union(*(described(base, neighbours) for base in bases if base and base is not stub))


def main() -> None:
    typeshed, *libraries = map(Path, sys.argv[1:])
    omitted: set[str] = set()
    for file in typeshed.rglob("*.pyi"):
        stubs = {stub.name: stub for stub in classes(file)}
        sources = (library / file.relative_to(typeshed).with_suffix(".py") for library in libraries)
        for real in (real for source in sources for real in classes(source) if real.name in stubs):
            lacking = set(members(real)) - described(stubs[real.name], stubs)
            omitted.update(f"{real.name}.{name}" for name in lacking if not name.startswith("_"))
    print("Members that the standard library has and its stubs omit. Written by scripts/python_omissions.py.")
    print(*sorted(omitted), sep="\n")


if __name__ == "__main__":
    main()
