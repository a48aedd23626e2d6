#!/usr/bin/env python3
"""Lists the keys that TypeScript, Cargo, ruff, mypy and pytest take in their settings.

    setting_keys.py CARGO_UTIL_SCHEMAS PYTHON TYPESCRIPT... > config/settings.txt

CARGO_UTIL_SCHEMAS is that crate's folder. PYTHON has ruff, mypy, pytest and the usual plugins of pytest installed.
Each TYPESCRIPT is the folder of one version of that package, the newest last.
"""

import json
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

# By `tool/section`. In a section, `*` stands for any key or any item of a list.
Sections = defaultdict[str, set[str]]

LIST_TYPESCRIPT = "console.log(require(process.argv[1]).optionDeclarations.map(it => it.name).join(' '))"
LIST_PYTEST = """
import importlib.metadata, _pytest.config
parser = _pytest.config._prepareconfig([])._parser
print(*parser._inidict, *parser._ini_aliases)
print(*{it.dist.name.lower().replace("_", "-") for it in importlib.metadata.entry_points(group="pytest11")})
"""
LIST_MYPY = """
from mypy import config_parser, main, options
flags = [flag[2:].replace("-", "_") for flag in main.define_options()[0]._option_string_actions if flag[:2] == "--"]
defaults = options.Options()
fields = [name for name in dir(defaults) if not callable(getattr(defaults, name))]
switches = [name for name in fields if isinstance(getattr(defaults, name), bool)]
opposites = {"disallow": "allow", "allow": "disallow", "hide": "show"}
inverted = [opposites[word] + name.removeprefix(word) for name in switches if (word := name.split("_")[0]) in opposites]
print(*flags, *fields, *inverted, *("no_" + name for name in switches), *config_parser.ini_config_types)
"""
# ruff takes these and does not list them, or did so once.
UNLISTED_RUFF = {"ruff/": {"show-source", "tab-size"}, "ruff/lint": {"extend-unfixable"}}
CARGO_TABLES = {
    "TomlPackage": ["package"],
    "TomlWorkspace": ["workspace"],
    "InheritablePackage": ["workspace.package"],
    "TomlTarget": ["lib", "bin.*", "example.*", "test.*", "bench.*"],
    "TomlProfile": ["profile.*"],
    "TomlPlatform": ["target.*"],
}


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def typescript(sections: Sections, folders: list[Path]) -> str:
    for folder in folders:
        published = folder / "schemas/tsconfig.schema.json"
        if published.exists():
            schema = json.loads(published.read_text())
            sections["typescript/"] |= {*schema["properties"], "watchOptions"}
            sections["typescript/compilerOptions"] |= set(schema["definitions"]["compilerOptions"]["properties"])
        else:
            listed = output("node", "-e", LIST_TYPESCRIPT, str(folder.resolve()))
            sections["typescript/compilerOptions"] |= set(listed.split())
    return str(json.loads((folders[-1] / "package.json").read_text())["version"])


def cargo(sections: Sections, crate: Path) -> str:
    schema = json.loads((crate / "manifest.schema.json").read_text())
    sections["cargo/"] = set(schema["properties"])
    for definition, tables in CARGO_TABLES.items():
        for table in tables:
            sections[f"cargo/{table}"] = set(schema["$defs"][definition]["properties"])
    detailed = {*schema["$defs"]["TomlDetailedDependency"]["properties"], "workspace"}
    for kind in ["dependencies", "dev-dependencies", "build-dependencies"]:
        sections[f"cargo/{kind}.*"] = sections[f"cargo/target.*.{kind}.*"] = detailed
    sections["cargo/workspace.dependencies.*"] = detailed
    return str(tomllib.loads((crate / "Cargo.toml").read_text())["package"]["rust-version"])


def ruff(sections: Sections, python: str) -> None:
    for option in json.loads(output(python, "-m", "ruff", "config", "--output-format", "json")):
        # The linter's settings may also stand at the top, as they once had to.
        for parts in {option, option.removeprefix("lint.")}:
            names = parts.split(".")
            for depth, name in enumerate(names):
                sections["ruff/" + ".".join(names[:depth])].add(name)
    for section, keys in UNLISTED_RUFF.items():
        sections[section] |= keys
        sections["ruff/"] |= keys


def main() -> None:
    crate, python, *folders = sys.argv[1:]
    sections: Sections = defaultdict(set)
    versions = {"typescript": typescript(sections, [Path(it) for it in folders]), "cargo": cargo(sections, Path(crate))}
    ruff(sections, python)
    mypy_keys = {key for key in output(python, "-c", LIST_MYPY).split() if not key.startswith("_")}
    sections["mypy/"], sections["mypy/overrides.*"] = mypy_keys | {"overrides"}, mypy_keys | {"module"}
    keys, plugins = output(python, "-c", LIST_PYTEST).splitlines()
    sections["pytest/"], sections["pytest plugins"] = set(keys.split()), set(plugins.split())
    for tool in ["ruff", "mypy", "pytest"]:
        versions[tool] = output(python, "-c", f"import importlib.metadata as it; print(it.version('{tool}'))").strip()
    rows = versions | {section: " ".join(sorted(keys)) for section, keys in sections.items()}
    print("Each tool's newest known version, and the keys of each section. Written by scripts/setting_keys.py.")
    print(*(f"{key}\t{value}" for key, value in sorted(rows.items())), sep="\n")


if __name__ == "__main__":
    main()
