// Writes config/javascript/{declarations,types}.txt from TypeScript's own declarations and from Node itself.
//
//   npm install --prefix FOLDER typescript@5 @types/node
//   node scripts/javascript_tables.mjs FOLDER [OTHER_NODE...]
//
// Run it with the newest Node. A name that any of the versions has is kept, so give the oldest one too.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

const [folder, ...otherNodes] = process.argv.slice(2);
const load = createRequire(path.resolve(folder, "index.js"));
const ts = load("typescript");

const ERRORS = ["Error", "TypeError", "RangeError", "SyntaxError", "ReferenceError"];
const COLLECTIONS = ["Array", "Map", "Set", "WeakMap", "WeakSet"];
const CLASSES = ["Boolean", "Date", "EventTarget", "Number", "Promise", "RegExp", "String", ...COLLECTIONS, ...ERRORS];
const OBJECTS = ["JSON", "Math", "Object", "console"];
const ELEMENTS = { Array: "T", Map: "[K, V]", Set: "T", String: "string" };
// Types whose members are some or all of their argument's.
const ALIASES = {
  ...Object.fromEntries(["Partial", "Readonly", "Required", "NoInfer", "NonNullable"].map((name) => [name, "<T> = T"])),
  ...Object.fromEntries(["Omit", "Pick"].map((name) => [name, "<T, K> = intrinsic"])),
  ...Object.fromEntries(["Awaited", "ReturnType"].map((name) => [name, "<T> = intrinsic"])),
  ...Object.fromEntries(["ArrayLike", "IterableIterator", "Generator"].map((name) => [name, "<T> = Iterable<T>"])),
  ReadonlyArray: "<T> = T[]",
  ReadonlySet: "<T> = Set<T>",
  ReadonlyMap: "<K, V> = Map<K, V>",
};
// Types whose other members are not listed.
const OPEN_TYPES = {
  Iterable: "<T> { __element: T; [member: string]: any }",
  PromiseLike: "<T> { then<U>(next?: (value: T) => U | PromiseLike<U>, ...given): PromiseLike<U>; [member: string]: any }",
  Record: "<K, V> { [key: string]: V }",
};
const EACH = "(value: T, index: number, array: T[])";
const guarded = (name, of) => [`${name}<S>(test: ${EACH} => value is S, ...given): ${of("S")}`, `${name}(test: ${EACH} => any, ...given): ${of("T")}`];
const folded = (name) => [`${name}<U>(step: (sum: U, value: T, index: number, array: T[]) => U, start: U): U`, `${name}(step: (sum: T, value: T, index: number, array: T[]) => any, ...given): T`];
// The signatures through which types flow, cut down to what guard follows. They take the place of the derived ones.
const SIGNATURES = {
  Array: [
    ...guarded("filter", (type) => `${type}[]`),
    ...["find", "findLast"].flatMap((name) => guarded(name, (type) => type)),
    ...["reduce", "reduceRight"].flatMap(folded),
    ...["findIndex", "findLastIndex"].map((name) => `${name}(test: ${EACH} => any, ...given): number`),
    ...["every", "some"].map((name) => `${name}(test: ${EACH} => any, ...given): boolean`),
    ...["push", "unshift"].map((name) => `${name}(...items: T[]): number`),
    `forEach(visit: ${EACH} => any, ...given): void`,
    `map<U>(change: ${EACH} => U, ...given): U[]`,
    `flatMap<U>(change: ${EACH} => U | U[], ...given): U[]`,
    "sort(compare?: (a: T, b: T) => any): this",
    "toSorted(compare?: (a: T, b: T) => any): T[]",
    "entries(): Iterable<[number, T]>",
    "values(): Iterable<T>",
    "static from<S>(items: Iterable<S>): S[]",
    "static from<S, U>(items: Iterable<S>, change: (value: S, index: number) => U, ...given): U[]",
    "static isArray(value): value is any[]",
  ],
  Map: [
    "entries(): Iterable<[K, V]>",
    "forEach(visit: (value: V, key: K) => any, ...given): void",
    "keys(): Iterable<K>",
    "set(key: K, value: V): this",
    "values(): Iterable<V>",
  ],
  Object: [
    "entries<T>(object: Record<string, T>): [string, T][]",
    "keys(object): string[]",
    "values<T>(object: Record<string, T>): T[]",
  ],
  Promise: [
    "then<U>(next: (value: T) => U | Promise<U>): Promise<U>",
    "then(next?: (value: T) => any, ...given): Promise<any>",
    "static all<S>(values: Iterable<S>): Promise<Awaited<S>[]>",
    "static resolve<S>(value?: S): Promise<Awaited<S>>",
  ],
  Set: [
    "constructor(values?: Iterable<T>)",
    "forEach(visit: (value: T) => any, ...given): void",
    "keys(): Iterable<T>",
    "values(): Iterable<T>",
  ],
};
// Projects derive their own classes from those of these modules.
const WITH_CLASSES = ["events", "stream", "async_hooks"];
// What these have depends on the platform and the host.
const OPEN_MODULES = ["process", "constants", "console", "module", "repl", "sys"];

/** Runs in each Node. Gives the member names of each global and module, and under `NAME#` those of its instances. */
function reflect(globals, withClasses) {
  const names = (object) =>
    object && object !== Object.prototype && object !== Function.prototype
      ? [...Object.getOwnPropertyNames(object), ...names(Object.getPrototypeOf(object))]
      : [];
  const found = {};
  const add = (key, value) => Object.assign(found, { [key]: names(value), [`${key}#`]: names(value.prototype) });
  globals.forEach((name) => add(name, globalThis[name]));
  found["Object#"] = Object.getOwnPropertyNames(Object.prototype);
  found["Function#"] = Object.getOwnPropertyNames(Function.prototype);
  for (const listed of require("node:module").builtinModules.filter((name) => !name.startsWith("_"))) {
    const name = listed.replace("node:", "");
    found[`node/${name}`] = [];
    try {
      const exported = require(listed);
      add(`node/${name}`, exported);
      for (const [key, value] of withClasses.includes(name) ? Object.entries(exported) : []) {
        if (/^[A-Z]/.test(key) && value?.prototype) {
          add(`node/${name}.${key}`, value);
          found[`node/${name}.${key}#`].push(...names(name === "stream" ? new value() : null));
        }
      }
    } catch (error) {
      console.error(`${process.version} cannot load ${listed}: ${error.code}`);
    }
  }
  return { version: process.version, found };
}

const asked = JSON.stringify([[...CLASSES, ...OBJECTS], WITH_CLASSES]);
const reflectIn = (node) => execFileSync(node, ["--no-warnings", "-p", `JSON.stringify((${reflect})(...${asked}))`]);
const runtimes = [process.execPath, ...otherNodes].map((node) => JSON.parse(reflectIn(node)));
const reflected = (key) => runtimes.flatMap((runtime) => runtime.found[key] ?? []);

const nodeTypes = path.join(path.dirname(load.resolve("@types/node/package.json")), "index.d.ts");
const program = ts.createProgram([nodeTypes], { lib: ["lib.esnext.full.d.ts", "lib.webworker.d.ts"], types: [] });
const checker = program.getTypeChecker();
const byName = (symbols) => new Map(symbols.map((symbol) => [symbol.name, symbol]));
const everything = ts.SymbolFlags.Value | ts.SymbolFlags.Type | ts.SymbolFlags.Namespace;
const globalSymbols = byName(checker.getSymbolsInScope(program.getSourceFile(nodeTypes), everything));
const isName = (name) => /^[A-Za-z_$][\w$]*$/.test(name) && !["constructor", "prototype"].includes(name);
const sorted = (names) => [...new Set(names)].filter(isName).sort();

/** A type as guard can follow it, or "any". */
function plain(node, parameters) {
  if (!node) return "any";
  if (["string", "number", "boolean", "this", ...parameters].includes(node.getText())) return node.getText();
  if (ts.isArrayTypeNode(node)) return `${plain(node.elementType, parameters)}[]`;
  if (ts.isUnionTypeNode(node)) {
    const parts = node.types.filter((part) => !["undefined", "null"].includes(part.getText()));
    return parts.length === 1 ? plain(parts[0], parameters) : "any";
  }
  if (ts.isTypeReferenceNode(node) && CLASSES.includes(node.typeName.getText())) {
    const given = node.typeArguments?.map((argument) => plain(argument, parameters));
    return node.typeName.getText() + (given ? `<${given.join(", ")}>` : "");
  }
  return "any";
}

function memberOf(name, declarations, parameters) {
  const inherited = (it) => parameters.filter((name) => !it.typeParameters?.some((own) => own.name.text === name));
  const types = [...new Set(declarations.map((it) => plain(it.type, inherited(it))))];
  const areArrays = types.length > 0 && types.every((type) => type.endsWith("[]"));
  const type = types.length === 1 ? types[0] : areArrays ? "any[]" : "any";
  return type === "any" ? name : `${name}${declarations.every(ts.isMethodSignature) ? "(...given)" : ""}: ${type}`;
}

const lines = (members) => members.map((member) => `  ${member};\n`).join("");

function membersOf(type, key, { prefix = "", parameters = [], isTyped = true } = {}) {
  const declared = byName(type ? checker.getPropertiesOfType(type) : []);
  const declarations = (name) => (isTyped && declared.get(name)?.declarations) || [];
  const names = sorted([...declared.keys(), ...reflected(key)]);
  const written = (name) => SIGNATURES[key.replace("#", "")]?.filter((it) => it.split(/[<(]/)[0] === prefix + name) ?? [];
  const signatures = (name) => (written(name).length ? written(name) : [prefix + memberOf(name, declarations(name), parameters)]);
  return lines([...(prefix ? [] : written("constructor")), ...names.flatMap(signatures)]);
}

const sections = new Map();
const declare = (name, text) => sections.set(name, `${text}\nexport {};`);
const valueOf = (name) => checker.getTypeOfSymbol(globalSymbols.get(name));

for (const name of CLASSES) {
  const type = checker.getDeclaredTypeOfSymbol(globalSymbols.get(name));
  const parameters = type.typeParameters?.map((parameter) => parameter.symbol.name) ?? [];
  const members =
    membersOf(type, `${name}#`, { parameters }) +
    membersOf(valueOf(name), name, { prefix: "static " }) +
    lines(ELEMENTS[name] ? [`__element: ${ELEMENTS[name]}`] : []);
  declare(name, `declare class ${name}${parameters.length ? `<${parameters.join(", ")}>` : ""} {\n${members}}`);
}
for (const name of OBJECTS) {
  const [type, base] = name === "Object" ? ["ObjectConstructor", " extends FunctionPrototype"] : [name, ""];
  declare(name, `interface ${type}${base} {\n${membersOf(valueOf(name), name)}}\ndeclare const ${name}: ${type};`);
}
declare("ObjectPrototype", `interface ObjectPrototype {\n${membersOf(null, "Object#")}  __element;\n}`);
declare("FunctionPrototype", `interface FunctionPrototype {\n${membersOf(null, "Function#")}  prototype;\n}`);
Object.entries(ALIASES).forEach(([name, rest]) => declare(name, `type ${name}${rest};`));
Object.entries(OPEN_TYPES).forEach(([name, rest]) => declare(name, `interface ${name}${rest}`));

const ambientModules = byName(checker.getAmbientModules());
const isModule = (key) => /^node\/[^.#]+$/.test(key);
const moduleKeys = new Set(runtimes.flatMap((runtime) => Object.keys(runtime.found)).filter(isModule));

function classOf(name, symbol, key, statics) {
  const target = symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const members = membersOf(target && checker.getDeclaredTypeOfSymbol(target), `${key}#`, { isTyped: false });
  return `declare class ${name} {\n${members}${statics}}\n`;
}

function moduleOf(key) {
  const name = key.slice("node/".length);
  if (OPEN_MODULES.includes(name) || reflected(key).length === 0) return "declare const main: any;\nexport = main;";
  const [value, symbol] = [load(`node:${name}`), ambientModules.get(`"node:${name}"`)];
  const exported = byName(symbol ? checker.getExportsOfModule(symbol) : []);
  const names = sorted([...exported.keys(), ...reflected(key)]).filter((member) => member !== "default");
  const classes = names.filter((member) => reflected(`${key}.${member}#`).length > 0 && value[member] !== value);
  const statics = (member) => membersOf(null, `${key}.${member}`, { prefix: "static " });
  const text = classes.map((it) => classOf(it, exported.get(it), `${key}.${it}`, statics(it))).join("");
  if (typeof value === "function" && WITH_CLASSES.includes(name)) {
    const typed = (it) => (value[it] === value ? `: typeof ${value.name}` : classes.includes(it) ? `: typeof ${it}` : "");
    const members = lines(names.map((member) => `static ${member}${typed(member)}`));
    return `${text}${classOf(value.name, checker.resolveExternalModuleSymbol(symbol), key, members)}export = ${value.name};`;
  }
  if (typeof value === "function") {
    const type = name.replace("/", "_");
    return `interface ${type} extends FunctionPrototype {\n${lines(names)}}\ndeclare const main: ${type};\nexport = main;`;
  }
  const inner = names.filter((member) => moduleKeys.has(`${key}/${member}`));
  const listed = names.filter((it) => !inner.includes(it)).map((it) => `  ${classes.includes(it) ? "" : "_ as "}${it},\n`);
  const nested = inner.map((member) => `export * as ${member} from "node:${name}/${member}";\n`);
  return `${text}${nested.join("")}declare const _: any;\nexport {\n${listed.join("")}};`;
}
moduleKeys.forEach((key) => sections.set(key, moduleOf(key)));

const versions = `TypeScript ${ts.version}, @types/node ${load("@types/node/package.json").version}`;
const origin = `Made by scripts/javascript_tables.mjs from ${versions} and Node ${runtimes.map((it) => it.version).join(", ")}.`;
const write = (name, text) => writeFileSync(new URL(`../config/javascript/${name}`, import.meta.url), `${origin}\n${text}\n`);
write("declarations.txt", [...sections.keys()].sort().map((key) => `== ${key}\n${sections.get(key)}`).join("\n"));
write("types.txt", sorted(globalSymbols.keys()).join("\n"));
