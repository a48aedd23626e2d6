#!/usr/bin/env python3
"""Write the API of Rust's standard library as Rust without bodies, from the toolchain's `rust-docs` component.

usage: scripts/rust_stubs.py > config/rust/std.txt
"""

from __future__ import annotations

import html
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# guard takes any name in these modules on trust: they differ by processor, or change with every release.
LEFT_OUT = {"arch", "intrinsics", "simd"}
UNTRACKED_PRIMITIVES = {"fn", "never", "pointer", "reference", "tuple", "unit"}
IN_PRELUDE = {"option::Option", "vec::Vec", "string::String", "boxed::Box"}
# Members that stand for syntax: what `?`, a pattern, an index and a `for` give.
IMPLIED = {
    "option/Option": "impl<T> Option<T> { pub const _ok: T; }",
    "result/Result": "impl<T, E> Result<T, E> { pub const _ok: T; pub const _err: E; }",
    "primitive/slice": "impl<T> [T] { pub const _element: T; pub const _item: T; }",
    "primitive/array": "impl<T> Deref for array<T> { type Target = [T]; }",
    "collections/HashMap": "impl<K, V> HashMap<K, V> { pub const _item: (K, V); }",
    "collections/BTreeMap": "impl<K, V> BTreeMap<K, V> { pub const _item: (K, V); }",
    "collections/HashSet": "impl<T> HashSet<T> { pub const _item: T; }",
    "collections/BTreeSet": "impl<T> BTreeSet<T> { pub const _item: T; }",
    "collections/VecDeque": "impl<T> VecDeque<T> { pub const _item: T; }",
    "vec/Vec": "impl<T> Vec<T> { pub fn into_iter(self) -> std::vec::IntoIter<T>; }",
}
# What an iterator's adapters yield. Their own types say it through other types' items, which guard does not follow.
ADAPTERS = {
    **dict.fromkeys(
        "chain cloned copied cycle filter fuse inspect rev skip skip_while step_by take take_while".split(),
        "Self::Item",
    ),
    **dict.fromkeys(("filter_map", "map", "map_while"), "B"),
    "enumerate": "(usize, Self::Item)",
    "zip": "(Self::Item, _)",
}
# A smart pointer answers these itself, before what it points to is asked.
POINTER_METHODS = {"AsRef": "as_ref", "AsMut": "as_mut", "Deref": "deref", "DerefMut": "deref_mut"}
TYPE_LINK = re.compile(r'<a class="(?:struct|enum|union|type|trait)" [^>]*title="\w+ \w+::([\w:]+)">\w+</a>')
HEADER = re.compile(r'<h2 id="([^"]*)"|<h([34]) class="code-header">(.*?)</h\2>', re.DOTALL)
NOISE = re.compile(
    r'<div class="code-attribute">.*?</div>|<summary.*?</summary>|<span class="comment">.*?</span>', re.DOTALL
)
WHERE = re.compile(r'<div class="where">(.*?)</div>', re.DOTALL)


def code(markup: str, keeps_where: bool = False) -> str:
    """The Rust in a piece of HTML, on one line, with each linked type spelt by its whole path."""

    def path(link: re.Match[str]) -> str:
        return link[1].split("::")[-1] if link[1] in IN_PRELUDE else f"std::{link[1]}"

    markup = WHERE.sub(r" \1" if keeps_where else "", markup)
    text = html.unescape(re.sub(r"<[^>]*>", "", TYPE_LINK.sub(path, NOISE.sub("", markup))))
    text = re.sub(r"'\w+(?:, | |(?=>))", "", text.replace("ⓘ", "")).replace("<>", "").replace(" + >", ">")
    return re.sub(r"<(\w+) as [\w:]*Deref>::Target", r"\1", " ".join(text.split()))


def split_group(text: str) -> tuple[list[str], str]:
    """The items of the bracketed list that `text` starts with, and what follows it."""
    items, start, depth = [], 1, 0
    for index, char in enumerate(text):
        depth += (char in "(<[{") - (char in ")>]}" and text[index - 1 : index + 1] != "->")
        if depth == 0 or (depth == 1 and char == ","):
            items.append(text[start:index].strip())
            start = index + 1
        if depth == 0:
            break
    return [item for item in items if item], text[start:]


def generics(text: str) -> tuple[str, str]:
    """The type parameters that `text` may start with, by name alone, and what follows them."""
    if not text.startswith("<"):
        return "", text
    parameters, rest = split_group(text)
    names = [re.split(r"[: =]", item.removeprefix("const "))[0] for item in parameters if item[0].isalpha()]
    return (f"<{','.join(names)}>" if names else ""), rest


def taken(declared: str, bounds: str) -> str:
    """A parameter's type if it is a type parameter, with a closure's signature in place of its name."""
    closure = re.search(rf"\b{re.escape(declared)}: (?:for<[^>]*> |for )?[\w:]*Fn\w*(\(.*)", bounds)
    if closure := closure or re.fullmatch(r"impl [\w:]*Fn\w*(\(.*)", declared):
        parameters, rest = split_group(closure[1])
        result = split_group(f"({rest})")[0][0].split(" + ")[0] if rest.startswith(" ->") else ""
        signature = f"impl Fn({','.join(parameters)}){result}"
        return "_" if " as " in signature else signature
    return declared if re.fullmatch("[A-Z]", declared) else "_"


def member(text: str, is_iterators: bool = False) -> str:
    text, _, bounds = text.partition(" where ")
    if function := re.search(r"\bfn (\w+)(.*)", text):
        own, rest = generics(function[2])
        bounds += " " + function[2].removesuffix(rest).removesuffix(">")
        parameters, rest = split_group(rest)
        listed = []
        for pattern, _, declared in (item.partition(": ") for item in parameters):
            name = pattern.split()[-1].lstrip("&")
            listed.append(
                name if name == "self" else f"{name if name.isidentifier() else '_'}:{taken(declared, bounds)}"
            )
        returns = "" if re.search(r"\b(impl|dyn|as|fn)\b", rest) else rest.rstrip()
        if is_iterators and function[1] in ADAPTERS:
            returns = f" -> impl std::iter::Iterator<Item = {ADAPTERS[function[1]]}>"
        return f"pub fn {function[1]}{own}({','.join(listed)}){returns};"
    if value := re.search(r"\b(?:const|static)(?: mut)? (\w+): ([^=]*)", text):
        return f"pub const {value[1]}: {value[2].strip().rstrip(';')};"
    associated = re.search(r"\btype (\w+)", text)
    return f"type {associated[1]};" if associated else ""


def headers(page: str) -> Iterator[tuple[str, bool, str]]:
    """Each header's section, whether it opens an `impl`, and its code."""
    section = ""
    for match in HEADER.finditer(page):
        if match[1]:
            section = match[1]
        elif section not in ("synthetic-implementations", "blanket-implementations", "implementors", "foreign-impls"):
            yield section, match[2] == "3", code(match[3], keeps_where=match[2] == "4")


def implementations(page: str, name: str) -> list[str]:
    blocks: dict[str, list[str]] = defaultdict(list)
    seen: set[str] = set()
    traits: dict[str, str] = {}
    item: list[str] = []
    parameters = target = trait = ""
    for section, opens, text in headers(page):
        if opens and text.startswith("impl"):
            parameters, rest = generics(text.removeprefix("impl"))
            trait, _, target = rest.strip().rpartition(" for ")
            target = re.sub(rf"^std::[\w:]*::{name}\b", name, target)
            trait = trait.split("<")[0].split("::")[-1]
            if section == "trait-implementations" and re.match(rf"{name}\b|\[", target):
                traits.setdefault(trait, f"impl{parameters} {{}}{target}")
        elif section == "implementations" and (line := member(text)) not in seen:
            seen.add(line)
            blocks[f"impl{parameters} {target}"].append(line)
        elif section == "trait-implementations" and trait == "Deref" and text.startswith("type Target"):
            blocks[f"impl{parameters} Deref for {target}"].append(f"{text};")
        elif section == "trait-implementations" and trait == "Iterator" and text.startswith("type Item"):
            item = [] if " as " in text else [f"{text.partition(' where ')[0]};"]
    if "Iterator" in traits and "Deref" not in traits:
        blocks[traits["Iterator"].format("Iterator for ")] = item
    if "Clone" in traits and name not in ("slice", "str"):
        blocks[traits["Clone"].format("")].append("pub fn clone(self) -> Self;")
    for trait, method in POINTER_METHODS.items():
        if trait in traits and "Deref" in traits:
            blocks[traits[trait].format("")].append(f"pub fn {method}(self);")
    return ["\n".join([f"{head} {{", *lines]) + "}" for head, lines in blocks.items()]


def declaration(page: str) -> str:
    found = re.search(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL)
    return code(found[1]) if found else ""


def trait_text(page: str, name: str) -> str:
    parameters, rest = generics(declaration(page).split("{")[0].partition(f"trait {name}")[2])
    bases = " + ".join(re.findall(r"(?:^:|\+) *(std::[\w:]+)", rest))
    members = [member(text, name == "Iterator") for _, opens, text in headers(page) if not opens]
    lines = list(dict.fromkeys(line.removeprefix("pub ") for line in members))
    if name == "Iterator":
        lines.append("const _item: Self::Item;")
    return "\n".join([f"pub trait {name}{parameters}{': ' + bases if bases else ''} {{", *lines]) + "}"


def type_text(page: str, kind: str, name: str) -> str:
    if kind == "primitive":
        head = f"pub struct {name}{'<T>' if name in ('slice', 'array') else ''} {{}}"
    else:
        parameters, rest = generics(declaration(page).partition(f"{kind} {name}")[2])
        rest = re.sub(r"\bwhere [^;{]*", "", rest)
        head = f"pub {kind} {name}{parameters}{rest}" + ("" if rest.rstrip().endswith((";", "}")) else ";")
    return "\n".join([head, *implementations(page, name)])


class Library:
    def __init__(self) -> None:
        self.items: dict[str, str] = {}
        self.modules: dict[str, set[str]] = defaultdict(set)
        self.by_source: dict[tuple[str, str], str] = {}

    def read(self, folder: Path, module: str) -> None:
        """Add what is new in one module, then in those below it."""
        lines = self.modules[module]
        index = (folder / "index.html").read_text()
        if "http-equiv" in index[:400]:
            return
        for use in re.findall(r"<code>(pub use .*?)</code>", index.partition('id="reexports"')[2]):
            lines.add(html.unescape(re.sub(r"<[^>]*>", "", use)))
        for path in sorted(folder.glob("*.*.html")):
            kind, name, _ = path.name.split(".")
            if "http-equiv" not in (page := path.read_text())[:400]:
                self.add(f"{module}/primitive" if kind == "primitive" else module, kind, name, page)
        for below in sorted(index.parent for index in folder.glob("*/index.html")):
            if below.name in LEFT_OUT:
                self.modules.setdefault(f"{module}/{below.name}", set())
            elif "http-equiv" not in (below / "index.html").read_text()[:400]:
                self.read(below, f"{module}/{below.name}")

    def add(self, module: str, kind: str, name: str, page: str) -> None:
        lines, key = self.modules[module], f"{module}/{name}"
        if kind in ("macro", "derive", "attr"):
            lines.add(f"macro_rules! {name} {{}}")
        elif kind in ("fn", "constant", "static"):
            if not any(re.match(rf"pub \w+ {name}\b", line) for line in lines):
                lines.add(member(declaration(page)))
        elif kind in ("type", "traitalias"):
            if not any(re.match(rf"pub type {name}\b", line) for line in lines):
                parameters, rest = generics(declaration(page).partition(f" {name}")[2])
                lines.add(f"pub type {name}{parameters}{rest if kind == 'type' else ' = _;'}")
        elif kind != "keyword" and key not in self.items and name not in UNTRACKED_PRIMITIVES:
            source = re.search(r'class="src" href="[./]*([^"]*)"', page)
            first = self.by_source.setdefault((source[1] if source and kind != "primitive" else key, name), key)
            if first != key:
                self.items[key] = f"pub use {first.replace('/', '::')};"
            else:
                text = trait_text(page, name) if kind == "trait" else type_text(page, kind, name)
                self.items[key] = "\n".join(filter(None, [text, IMPLIED.get(key.removeprefix("std/"))]))


def main() -> None:
    def rustc(*arguments: str) -> str:
        return subprocess.run(["rustc", *arguments], capture_output=True, text=True, check=True).stdout.strip()

    library = Library()
    for crate in ("std", "alloc", "core"):
        library.read(Path(rustc("--print", "sysroot"), "share/doc/rust/html", crate), "std")
    preludes = [lines for module, lines in library.modules.items() if module == "std" or "/prelude/" in module]
    prelude = {line.replace("crate::", "std::") for lines in preludes for line in lines}
    prelude = {line for line in prelude if re.match(r"macro_rules|pub use std::\w+::(?!macros)\w", line)}
    sections = library.items | {f"{module}/mod": "\n".join(sorted(lines)) for module, lines in library.modules.items()}
    sections["prelude"] = "\n".join(sorted(prelude))
    release = rustc("--version").split()[1]
    print(f"// Code generated by scripts/rust_stubs.py from Rust {release} (MIT OR Apache-2.0). DO NOT EDIT.")
    for key in sorted(sections):
        print(f"== {key}\n{sections[key]}")


if __name__ == "__main__":
    main()
