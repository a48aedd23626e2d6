#!/usr/bin/env python3
"""Write the API of the Dart SDK as Dart without bodies, one section for each name.

usage: scripts/dart_stubs.py SDK > config/dart/sdk.txt
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

LIBRARIES = (
    "_http",
    "_internal",
    "async",
    "collection",
    "convert",
    "core",
    "developer",
    "io",
    "isolate",
    "math",
    "typed_data",
)
TOKEN = re.compile(r"//[^\n]*|/\*.*?\*/|r?(?:'{3}|\"{3}|'|\")|[\w$]+|=>|==|<=|>=|\S", re.DOTALL)
CLOSING = {"(": ")", "[": "]", "{": "}"}
TYPES = ("class", "mixin", "enum", "extension")
Tokens = list[str]


def tokens(text: str, at: int = 0, in_template: bool = False) -> tuple[Tokens, int]:
    """The code from an offset on, with each string as one token, and where it ends."""
    found: Tokens = []
    depth = 0
    while match := TOKEN.search(text, at):
        token, at = match[0], match.end()
        if token[-1] in "'\"" and not token.startswith("/"):
            quote, start = token.removeprefix("r"), at
            while not text.startswith(quote, at):
                if token == quote and text.startswith("${", at):
                    at = tokens(text, at + 2, in_template=True)[1]
                else:
                    at += 2 if token == quote and text[at] == "\\" else 1
            token, at = f"'{text[start:at]}'", at + len(quote)
        depth += (token == "{") - (token == "}")
        if in_template and depth < 0:
            break
        if not token.startswith(("//", "/*")):
            found.append(token)
    return found, at


def end_of_group(code: Tokens, start: int) -> int:
    at = start + 1
    while code[at] != CLOSING[code[start]]:
        at = end_of_group(code, at) if code[at] in CLOSING else at + 1
    return at + 1


def without_defaults(code: Tokens) -> Tokens:
    """A declaration's head without annotations, and without the default values of its parameters."""
    kept: Tokens = []
    at = 0
    while at < len(code):
        if code[at] == "@":
            takes_arguments = code[at + 1][0].isupper() or code[at + 1] == "pragma"
            at += 2
            while code[at] == ".":
                at += 2
            at = end_of_group(code, at) if code[at] == "(" and takes_arguments else at
        elif code[at] == "=" and "(" in kept and kept[-1] != "]":
            angles = 0
            while angles or code[at] not in ",]})":
                angles += (code[at] == "<") - (code[at] == ">")
                at = end_of_group(code, at) if code[at] in CLOSING else at + 1
        else:
            kept.append(code[at])
            at += 1
    return kept


def declarations(code: Tokens) -> Iterator[tuple[Tokens, Tokens]]:
    """Each declaration's head, and what is between its braces if it is a type."""
    at = 0
    while at < len(code):
        start, head_end = at, None
        while at < len(code) and code[at] != ";":
            is_operator = "operator" in code[max(start, at - 3) : at] and code[at] == "="
            if (
                head_end is None
                and code[at] in ("=", "=>", ":")
                and not is_operator
                and "typedef" not in code[start:at]
            ):
                head_end = at
            is_assigned = head_end is not None and code[head_end] != ":"
            if code[at] == "{" and not is_assigned and code[at - 1] not in ("=", ">", "const", "??"):
                break
            if code[at] == "{" and head_end is None:
                break
            at = end_of_group(code, at) if code[at] in CLOSING else at + 1
        end = end_of_group(code, at) if code[at : at + 1] == ["{"] else at + 1
        head = without_defaults(code[start : head_end or at] + [";"])[:-1]
        while head[-1:] in (["async"], ["sync"], ["*"]):
            head.pop()
        if head:
            yield [word for word in head if word != "external"], code[at + 1 : end - 1]
        at = end


def name_of(head: Tokens) -> str:
    """The last word before the parameters, type parameters or bases."""
    name, angles = "", 0
    for index, (before, word, after) in enumerate(zip(["", *head], head, [*head[1:], ""], strict=False)):
        if not angles and (
            word in ("extends", "implements", "with", "on", "=")
            and name
            or word == "("
            and name not in ("", "Function")
            and before != "?"
        ):
            break
        angles += (word == "<") - (word == ">")
        if word == "(" and not angles:
            return name_of(head[end_of_group(head, index) :])
        if not angles and re.fullmatch(r"[\w$]+", word) and after != "operator":
            name = word
        if word == "operator":
            return word
    return name


def spelt(code: Tokens) -> str:
    return re.sub(r"(?<![\w$?>)]) | (?![\w$])", "", " ".join(code))


def is_type(head: Tokens) -> bool:
    return any(word in TYPES for word in head[:4])


def with_storage(member: Tokens, is_field: bool) -> Tokens:
    """A member with no body, as the grammar takes it."""
    if not is_field:
        return ["external", *member] if "static" in member or "factory" in member else member
    is_typed = len(member) > 1 + ("static" in member) and "var" not in member
    return member if is_typed or "var" in member else [*member[:-1], "var", member[-1]]


def members(head: Tokens, body: Tokens) -> list[tuple[str, str]]:
    """The name and line of each public member."""
    lines = []
    if "enum" in head:
        end = body.index(";") if ";" in body else len(body)
        entries, body = without_defaults([*body[:end], ";"]), body[end + 1 :]
        names = [
            word
            for before, word in zip([",", *entries], entries, strict=False)
            if before == "," and word.isidentifier()
        ]
        lines.append(("", ",".join(names) + ";"))
    for member, _ in declarations(body):
        if not name_of(member).startswith("_"):
            is_field = "get" not in member and member[-1] != ")"
            words = [word for word in member if word not in ("abstract", "const", "final", "late")]
            lines.append((name_of(member), spelt(with_storage(words, is_field)) + ";"))
    return lines


class Sdk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.texts: dict[str, list[str]] = defaultdict(list)
        self.libraries: dict[str, set[str]] = defaultdict(set)
        self.members: dict[str, list[str]] = defaultdict(list)
        self.exports: list[tuple[str, str, set[str]]] = []

    def read(self, library: str, path: Path) -> None:
        for head, body in declarations(tokens(path.read_text())[0]):
            if head[0] == "part" and head[1] != "of":
                self.read(library, path.parent / head[1].strip("'"))
            elif head[0] == "export":
                self.exports.append((library, head[1].strip("'").removeprefix("dart:"), set(head[3:])))
            elif head[0] not in ("import", "library", "part"):
                self.add(library, head, body)

    def add(self, library: str, head: Tokens, body: Tokens) -> None:
        name = name_of(head)
        if not is_type(head):
            has_value = head[0] != "typedef" and "(" not in head and "get" not in head
            text = spelt(head) + ("=0;" if has_value else ";" if head[0] == "typedef" else "{}")
        elif head[0] == "extension" and head[1] != "type":
            for member, line in members(head, body):
                if member != "operator" and not name.startswith("_"):
                    self.texts[member].append(f"{spelt(head)}{{{line}}}")
                    self.libraries[member].add(library)
                    self.members[name].append(member)
            text = spelt(head) + "{}"
        else:
            text = "\n".join([spelt(head) + "{", *(line for _, line in members(head, body))]) + "}"
        self.texts[name].append(text)
        self.libraries[name].add(library)

    def public(self) -> Iterator[str]:
        """The names that code can use, and the private classes that those descend from."""
        for _ in range(2):
            for library, source, shown in self.exports:
                for name in [name for name, homes in self.libraries.items() if source in homes]:
                    if not shown or name in shown or any(name in self.members[extension] for extension in shown):
                        self.libraries[name].add(library)
        pending = [name for name in self.texts if not name.startswith("_")]
        seen = set(pending)
        while pending:
            yield (name := pending.pop())
            heads = " ".join(text.split("\n")[0] for text in self.texts[name])
            for base in set(re.findall(r"\b_\w+", heads)) & self.texts.keys() - seen:
                seen.add(base)
                pending.append(base)


def main() -> None:
    sdk = Sdk(Path(sys.argv[1]))
    for library in LIBRARIES:
        name = library.removeprefix("_")
        sdk.read(library, sdk.folder / "lib" / (library if library == "_http" else name) / f"{name}.dart")
    said = subprocess.run([sdk.folder / "bin/dart", "--version"], capture_output=True, text=True, check=True).stdout
    release = said.split()[3]
    print(f"// Code generated by scripts/dart_stubs.py from Dart {release} (BSD-3-Clause). DO NOT EDIT.")
    for name in sorted(sdk.public()):
        if not name:
            sys.exit(f"found no name in {sdk.texts[name][0]}")
        # The language gives these two a narrower result than they declare.
        texts = [
            re.sub(r"^num (clamp|remainder)\(", r"dynamic \1(", text, flags=re.MULTILINE) for text in sdk.texts[name]
        ]
        print(f"== {name}\n// {' '.join(sorted(sdk.libraries[name]))}", *texts, sep="\n")


if __name__ == "__main__":
    main()
