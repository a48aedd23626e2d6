#!/usr/bin/env python3
"""Write the names of Swift's standard library, and the members of its most used types, as guard's stubs.

usage: swift-symbolgraph-extract -module-name MODULE -target TARGET -output-dir GRAPHS
           for Swift, _Concurrency, _StringProcessing, Dispatch, Foundation, FoundationNetworking and XCTest
       scripts/swift_stubs.py GRAPHS RELEASE > config/swift/stdlib.txt
"""

from __future__ import annotations

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

# Each with its type parameters, and the type of its elements.
COLLECTIONS = {
    "Array": (["Element"], "'Element"),
    "ArraySlice": (["Element"], "'Element"),
    "Set": (["Element"], "'Element"),
    "Dictionary": (["Key", "Value"], "?"),
    "Dictionary.Values": (["Value"], "'Value"),
    "Dictionary.Keys": (["Key"], "'Key"),
    "String": ([], "?"),
}
# Other modules add little to these, so a type that has only them for bases is closed.
CLOSED = (
    "CaseIterable CodingKey Comparable CustomDebugStringConvertible CustomStringConvertible Decodable Encodable "
    "Equatable Error Hashable Identifiable LocalizedError NSObject NSObjectProtocol RawRepresentable"
).split()
BASES = {"Comparable": "Equatable", "Hashable": "Equatable", "LocalizedError": "Error", "NSObject": "NSObjectProtocol"}
# What the Objective-C runtime and key-value coding give an `NSObject` on Apple's systems, and not on Linux.
APPLE = (
    "addObserver attemptRecovery autoContentAccessingProxy automaticallyNotifiesObservers awakeAfter awakeFromNib "
    "cancelPreviousPerformRequests classFallbacksForKeyedArchiver classForCoder classForKeyedArchiver "
    "classForKeyedUnarchiver className conforms copy debugDescription dictionaryWithValues didChangeValue "
    "doesNotRecognizeSelector finalize forwardingTarget initialize instanceMethod instancesRespond isKind isMember "
    "isSubclass keyPathsForValuesAffectingValue load method mutableArrayValue mutableCopy mutableOrderedSetValue "
    "mutableSetValue observationInfo observe observeValue perform performSelector publisher removeObserver "
    "replacementObject resolveClassMethod resolveInstanceMethod responds setNilValueForKey setValue setValuesForKeys "
    "setVersion superclass validateValue value version willChangeValue"
).split()
# The extractor fails on the module that has these on Linux.
ESSENTIALS = (
    "AttributedString Calendar Data Date DateComponents DateInterval Decimal FileManager IndexPath JSONDecoder "
    "JSONEncoder Locale ProcessInfo PropertyListDecoder PropertyListEncoder TimeInterval TimeZone URL URLComponents "
    "URLQueryItem UUID"
).split()
TYPE_KINDS = ("swift.struct", "swift.class", "swift.enum", "swift.protocol", "swift.typealias", "swift.associatedtype")
Symbol = dict[str, Any]


def split(text: str, mark: str) -> list[str]:
    """The parts between the marks that stand outside all brackets."""
    parts, depth, start = [], 0, 0
    for at, char in enumerate(text):
        if depth == 0 and text.startswith(mark, at):
            parts.append(text[start:at].strip())
            start = at + len(mark)
        depth += (char in "(<[") - (char in ")>]" and text[at - 1 : at + 1] != "->")
    return [*parts, text[start:].strip()]


def spelt(text: str, owner: str, generics: list[str]) -> str:
    text = re.sub(r"^((@\w+|inout|borrowing|consuming) )+|( (re)?throws(\(\w+\))?| async)+$", "", text).rstrip("?")
    if len(sides := split(text, "->")) == 2:
        taken = split(re.sub(r"\)[^()]*(\(\w+\))?$", "", sides[0])[1:], ",")
        parameters = ",".join(spelt(part, owner, generics) for part in taken if part)
        return f"({parameters}){spelt(sides[1], owner, generics)}"
    if text.startswith("[") and len(split(text[1:-1], ":")) == 1:
        return f"Array<{spelt(text[1:-1], owner, generics)}>"
    if text in ("Element", "Self.Element"):
        return COLLECTIONS[owner][1]
    if text in generics:
        return f"'{text}"
    if view := re.fullmatch(r"Dictionary<Key, Value>\.(Key|Value)s", text):
        return f"Dictionary/{view[1]}s<'{view[1]}>"
    return text if text in ("String", "Self") else "?"


def member(symbol: Symbol, owner: str) -> str:
    name = symbol["pathComponents"][-1].split("(")[0]
    written = "".join(part["spelling"] for part in symbol["declarationFragments"]).split(" where ")[0].split(" {")[0]
    if owner not in COLLECTIONS or symbol["kind"]["identifier"] not in ("swift.method", "swift.property"):
        return f"val {name} ?"
    generics = COLLECTIONS[owner][0]
    if symbol["kind"]["identifier"] == "swift.property":
        return f"val {name} {spelt(written.split(': ', 1)[1], owner, generics)}"
    found = re.search(rf"func `?{name}`?(?:<(.*?)>)?(\(.*)", written)
    assert found, written
    own = [part.split(" ")[0] for part in split(found[1], ",")] if found[1] else []
    head, *result = split(found[2], "->")
    listed = split(re.sub(r"\)( (re)?throws(\(\w+\))?| async)*$", "", head)[1:], ",")
    parameters = []
    for label, declared in (part.split(": ", 1) for part in listed if part):
        typed = spelt(split(declared, "=")[0], owner, generics + own)
        parameters.append(
            label.split(" ")[0] + ("?" if " = " in declared else "") + (f":{typed}" if "'" in typed else "")
        )
    brackets = f"<{','.join(own)}>" if own else ""
    returns = spelt(result[0], owner, generics + own) if result else "?"
    return f"unjudged fn {name}{brackets}({','.join(parameters)}) {returns}"


def class_text(name: str, members: dict[str, set[str]]) -> str:
    generics, element = COLLECTIONS.get(name, ([], "?"))
    lines = set(members[name])
    if name in COLLECTIONS:
        lines.add(f"val <item> {element}")
        lines.add(
            {"Array": "fn <element>(_) 'Element", "Dictionary": "fn <element>(_) 'Value"}.get(name, "val <element> ?")
        )
    nested = [inner for inner in COLLECTIONS if inner.startswith(f"{name}.")]
    lines -= {f"val {inner.split('.')[1]} ?" for inner in nested}
    lines = {f"alias {line.split()[1]} ?" if line.split()[1][0].isupper() else line for line in lines}
    head = f"unjudged class {name.split('.')[-1]}" + (f"<{','.join(generics)}>" if generics else "")
    parts = [f"{head} {BASES.get(name, '')}".strip(), *sorted(lines), *(class_text(inner, members) for inner in nested)]
    return "\n".join([*parts, "end"])


def main() -> None:
    members: dict[str, set[str]] = defaultdict(set, NSObject={f"val {name} ?" for name in APPLE})
    names: dict[str, str] = {}
    for graph in sorted(Path(sys.argv[1]).glob("*.symbols.json")):
        for symbol in json.loads(graph.read_text())["symbols"]:
            *path, last = symbol["pathComponents"]
            name, owner = last.split("(")[0], ".".join(path)
            if not name.isidentifier() or name in ("init", "subscript"):
                continue
            if owner in COLLECTIONS or owner in CLOSED:
                members[owner].add(member(symbol, owner))
            elif not owner:
                is_type = symbol["kind"]["identifier"] in TYPE_KINDS
                names[name] = f"alias {name} ?" if is_type else f"val {name} ?"
    names |= {name: f"alias {name} ?" for name in ESSENTIALS}
    names |= {name: class_text(name, members) for name in [*COLLECTIONS, *CLOSED] if "." not in name}
    names["Codable"] = "class Codable Decodable Encodable\nend"
    print(f"// Code generated by scripts/swift_stubs.py from Swift {sys.argv[2]} (Apache-2.0). DO NOT EDIT.")
    for name in sorted(names):
        print(f"== {name}\n{names[name]}")


if __name__ == "__main__":
    main()
