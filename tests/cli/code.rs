//! `guard code`: questions answered by resolved identity.

use serde_json::Value;

use crate::sandbox::Sandbox;

const SHOP: [(&str, &str); 6] = [
    ("shop/__init__.py", "from .cart import Cart as Basket\n"),
    (
        "shop/cart.py",
        "from dataclasses import dataclass\n\n\n@dataclass\nclass Cart:\n    \"\"\"What a customer will buy.\"\"\"\n\n    \
         owner: str\n    note: str = \"\"\n\n    def save(self, force=False):\n        return tax(force)\n\n\n\
         def tax(amount):\n    return amount\n\n\ndef _forgotten():\n    return _helper()\n\n\ndef _helper():\n    return 1\n",
    ),
    ("shop/user.py", "class User:\n    def save(self):\n        return 1\n\n\ndef log(**fields):\n    return fields\n"),
    (
        "main.py",
        "from shop import Basket\nfrom shop.user import User, log\n\n\ndef run(thing):\n    Basket(\"a\").save()\n    \
         User().save()\n    thing.save()\n\n\nlog(run=run)\n",
    ),
    ("tests/test_cart.py", "from shop import Basket\n\n\ndef test_cart():\n    assert Basket(\"a\").save(True)\n"),
    ("tests/test_user.py", "from shop.user import User\n\n\ndef test_user():\n    assert User().save()\n"),
];

fn ask(sandbox: &Sandbox, question: &[&str]) -> Value {
    sandbox.json(&[&["code"], question].concat())
}

/// The named fields of each result, joined by spaces.
fn rows(answer: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |result: &Value| fields.iter().map(|field| text(&result[field])).collect::<Vec<_>>().join(" ");
    answer["results"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn find_takes_exact_partial_fuzzy_and_library_names() {
    let shop = Sandbox::plain(&SHOP);
    assert_eq!(rows(&ask(&shop, &["find", "save"]), &["qualified", "match"]), ["Cart.save exact", "User.save exact"]);
    assert_eq!(rows(&ask(&shop, &["find", "forgot"]), &["name", "match"]), ["_forgotten partial"]);
    assert_eq!(rows(&ask(&shop, &["find", "Usre"]), &["name", "match"]), ["User fuzzy"]);
    assert_eq!(rows(&ask(&shop, &["find", "json.dumps"]), &["name", "library"]), ["dumps true"]);
    shop.guard(&["code", "find", "json.parse"]).exits(1).says("did you mean `loads`");
}

#[test]
fn signature_gives_arguments_fields_and_docstring() {
    let shop = Sandbox::plain(&SHOP);
    let fields = ["required", "accepted", "open_ended", "doc"];
    let cart = rows(&ask(&shop, &["signature", "Cart"]), &fields);
    assert_eq!(cart, [r#"["owner"] ["owner","note"] false What a customer will buy."#]);
    assert_eq!(rows(&ask(&shop, &["signature", "save"]), &["accepted"]), [r#"["force"]"#, "[]"]);
    shop.guard(&["code", "signature", "log"]).exits(0).says("open-ended");
}

#[test]
fn usages_follow_aliases_and_leave_out_namesakes() {
    let shop = Sandbox::plain(&SHOP);
    let uses = rows(&ask(&shop, &["usages", "Cart.save"]), &["path", "line", "certainty"]);
    assert_eq!(uses, ["main.py 6 proved", "tests/test_cart.py 5 proved", "main.py 8 likely"]);
    assert!(rows(&ask(&shop, &["usages", "Cart"]), &["path", "line", "role"]).contains(&"main.py 6 call".to_owned()));
}

#[test]
fn calls_and_impact_follow_the_graph() {
    let shop = Sandbox::plain(&SHOP);
    let calls = rows(&ask(&shop, &["calls", "Cart.save"]), &["direction", "name"]);
    assert_eq!(calls, ["caller run", "caller test_cart", "callee tax"]);
    assert_eq!(rows(&ask(&shop, &["impact", "tax", "--depth", "1"]), &["name"]), ["Cart.save"]);
    assert_eq!(
        rows(&ask(&shop, &["impact", "tax"]), &["depth", "name"]),
        ["1 Cart.save", "2 run", "2 test_cart", "3 (top level)"]
    );
    shop.guard(&["code", "calls", "tax", "--mermaid"]).exits(0).says("flowchart LR").says("[\"Cart.save\"] --> ");
}

#[test]
fn affected_lists_the_tests_that_a_change_reaches() {
    let shop = Sandbox::repository(&SHOP);
    shop.write("shop/cart.py", shop.read("shop/cart.py").replace("return amount", "return amount * 2"));
    assert_eq!(shop.guard(&["code", "affected"]).exits(0).stdout, "tests/test_cart.py\n");
    shop.commit("tax");
    shop.write("shop/user.py", "class User: ...\n");
    assert_eq!(shop.guard(&["code", "affected", "--base", "HEAD^", "--head", "HEAD"]).stdout, "tests/test_cart.py\n");
    shop.write("pytest.ini", "[pytest]\n");
    assert_eq!(shop.guard(&["code", "affected"]).stdout, "tests/test_cart.py\ntests/test_user.py\n");
}

#[test]
fn conflicts_accept_layers_and_fail_on_clashes() {
    let project =
        Sandbox::plain(&[("app/db/order.py", "class Order: ...\n"), ("app/domain/order.py", "class Order: ...\n")]);
    project.guard(&["code", "conflicts"]).exits(0).says("Order: accepted (in different layers)");
    project.write("app/billing.py", "class Invoice: ...\n");
    project.write("app/mail.py", "class Invoice: ...\n");
    project.guard(&["code", "conflicts"]).exits(1).says("Invoice: clash: app/billing.py:1, app/mail.py:1");
}

#[test]
fn dead_knows_entry_points() {
    let shop = Sandbox::plain(&SHOP);
    shop.write("views.py", "import flask\n\n\n@flask.route()\ndef index(): ...\n\n\ndef on_open(): ...\n\n\ndef job(): ...\n\n\nglobals()[\"on_\" + input()]\n");
    let dead = |extra: &[&str]| rows(&ask(&shop, &[&["dead"], extra].concat()), &["name", "reason"]);
    assert_eq!(dead(&[]), ["_forgotten never used", "_helper used only by dead code", "job never used"]);
    assert_eq!(dead(&["--entry", "_forg*"]), ["job never used"]);
    shop.write("pyproject.toml", "[build-system]\n");
    assert_eq!(dead(&["--ignore", "_helper"]), ["_forgotten never used"]);
}

#[test]
fn dead_spares_enum_members_and_types_named_in_comments() {
    let project = Sandbox::plain(&[
        ("a.ts", "enum Kind { A, B }\nconsole.log(Kind.A);\n"),
        ("a.py", "Pair = tuple\nUnused = list\nprint([])  # type: Pair\n"),
    ]);
    assert_eq!(rows(&ask(&project, &["dead"]), &["name"]), ["Unused"]);
}

#[test]
fn similar_sees_through_renamed_locals() {
    let function = |name: &str, local: &str| {
        format!(
            "def {name}(rows):\n    {local} = []\n    for row in rows:\n        if row.kind == 'a' and row.size > 10:\n            \
             {local}.append((row.name.strip(), row.size * 2))\n    return sorted({local}, key=len)\n"
        )
    };
    let other = "def other(a, b):\n    while a < b:\n        a, b = b - a // 2, a + 1\n        print(a, b, a * b, a - b, [a], {b})\n    return {a: b}\n";
    let project =
        Sandbox::plain(&[("a.py", &function("first", "kept")), ("b.py", &function("second", "out")), ("c.py", other)]);
    project
        .guard(&["code", "similar"])
        .exits(0)
        .says("1.00 alike:\n    a.py:1: function first\n    b.py:1: function second\n");
    assert_eq!(ask(&project, &["similar"])["total"], 1);
    project.guard(&["code", "similar", "--threshold", "2"]).exits(2).says("from 0.5 to 1");
}

#[test]
fn search_names_the_definition_and_answers_are_paged() {
    let shop = Sandbox::plain(&SHOP);
    let first = ask(&shop, &["search", r"\.save\(", "--limit", "2"]);
    assert_eq!(rows(&first, &["within"]), ["run", "run"]);
    assert_eq!((&first["total"], &first["next_offset"]), (&5.into(), &2.into()));
    assert_eq!(rows(&ask(&shop, &["search", r"\.save\(", "--offset", "4"]), &["within"]), ["test_user"]);
    shop.guard(&["code", "search", "("]).exits(2).says("cannot read the pattern");
}

#[test]
fn structure_is_hashed_stored_and_compared() {
    let shop = Sandbox::repository(&SHOP);
    let hash = || shop.guard(&["code", "hash"]).exits(0).stdout;
    let first = hash();
    shop.guard(&["code", "snapshot", "v1"]).exits(0);
    shop.write("shop/cart.py", shop.read("shop/cart.py").replace("return amount", "return -amount"));
    assert_eq!(hash(), first);
    shop.write("shop/user.py", "class User:\n    def save(self, now):\n        return 1\n\n\ndef greet(): ...\n");
    assert_ne!(hash(), first);
    let expected = ["changed tax", "re-signed User.save", "added greet", "removed log"];
    assert_eq!(rows(&ask(&shop, &["diff", "v1"]), &["change", "name"]), expected);
    assert_eq!(rows(&ask(&shop, &["diff"]), &["change", "name"]), expected);
    shop.commit("first");
    shop.write("shop/cart.py", shop.read("shop/cart.py").replace("-amount", "+amount"));
    shop.commit("second");
    assert_eq!(rows(&ask(&shop, &["churn"]), &["changes", "name"]), ["2 tax", "1 User.save"]);
    shop.guard(&["code", "snapshot", "../x"]).exits(2).says("is no label");
}

#[test]
fn a_structure_snapshot_of_version_1_opens() {
    let stored = r#"{"version":1,"files":{"a.py":{"f":{"kind":"function","signature":"def f(a)","body":"0"}}}}"#;
    let project = Sandbox::plain(&[("a.py", "def f(a, b): ...\n"), (".guard/structure/old.json", stored)]);
    assert_eq!(rows(&ask(&project, &["diff", "old"]), &["change", "before"]), ["re-signed def f(a)"]);
    project.write(".guard/structure/old.json", stored.replace(":1,", ":2,"));
    project.guard(&["code", "diff", "old"]).exits(2).says("upgrade guard");
}

#[test]
fn map_keeps_to_its_budget_and_stats_count() {
    let shop = Sandbox::plain(&SHOP);
    assert!(shop.guard(&["code", "map", "--budget", "20"]).exits(0).stdout.len() <= 80);
    shop.guard(&["code", "map", "shop"]).exits(0).says("shop/user.py\n  1: class User\n    2: def save(self)\n");
    assert_eq!(rows(&ask(&shop, &["stats"]), &["language", "files"]), ["python 6"]);
}

#[test]
fn other_languages_are_answered_by_identity_too() {
    let go = "package a\n\ntype A struct{}\ntype B struct{}\n\nfunc (A) Run() {}\nfunc (B) Run() {}\n\nfunc Use() {\n\tA{}.Run()\n\tB{}.Run()\n}\n";
    let project = Sandbox::plain(&[
        ("go.mod", "module a\n"),
        ("a.go", go),
        ("lib.ts", "export const double = (n: number) => n * 2;\n"),
        ("use.ts", "import { double as twice } from './lib';\ntwice(1);\n"),
    ]);
    assert_eq!(rows(&ask(&project, &["usages", "A.Run"]), &["line", "certainty"]), ["10 proved"]);
    assert!(
        rows(&ask(&project, &["usages", "double"]), &["path", "line", "role"]).contains(&"use.ts 2 call".to_owned())
    );
}

#[test]
fn a_stale_claim_names_the_tests_to_run_and_a_receipt_carries_the_structure() {
    let shop = Sandbox::repository(&SHOP);
    shop.write("tests/__init__.py", "");
    shop.write("tests/test_plain.py", "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(len('a'), 1)\n");
    shop.commit("tests");
    shop.guard(&["run", "--", "python3", "-B", "-m", "unittest"]).exits(0);
    shop.write("shop/cart.py", shop.read("shop/cart.py").replace("return amount", "return amount * 2"));
    shop.guard_with_input(&["claims", "-"], "All tests pass.")
        .exits(1)
        .says("stale")
        .says("the change reaches tests/test_cart.py");
    let receipt: Value =
        serde_json::from_str(&shop.read(shop.json(&["receipt", "tax"])["path"].as_str().unwrap())).unwrap();
    assert_eq!(receipt["predicate"]["structure"][0]["name"], "tax");
}

#[test]
fn affected_lists_only_files_that_a_runner_takes() {
    let project = Sandbox::repository(&[
        ("calc.py", "def add(a, b):\n    return a + b\n"),
        ("tests/conftest.py", "from calc import add\n\nTHREE = add(1, 2)\n"),
        ("tests/helpers.py", "from calc import add\n\n\ndef three():\n    return add(1, 2)\n"),
        ("tests/test_calc.py", "from helpers import three\n\n\ndef test_three():\n    assert three() == 3\n"),
    ]);
    project.write("calc.py", "def add(a, b):\n    return b + a\n");
    assert_eq!(project.guard(&["code", "affected"]).exits(0).stdout, "tests/test_calc.py\n");
}
