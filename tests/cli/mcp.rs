//! The MCP server: its tools, its transports, and how it finds the project.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::mcp_client::{Client, assert_has, assert_mentions, server};
use crate::sandbox::{self, GUARD, Sandbox};

const SHOP: &str = "class Cart:\n    def __init__(self, owner):\n        self.owner = owner\n\n\ndef total(prices, tax=0):\n    return sum(prices) + tax\n\n\ndef checkout():\n    return total([1]), Cart('a')\n\n\ndef _unused():\n    return 1\n";
const TEST: &str = "import unittest\n\nfrom shop import Cart, total\n\n\nclass T(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(total([1, 2]), 3, Cart('t'))\n";

fn shop() -> Sandbox {
    let files = [
        ("shop.py", SHOP),
        ("test_shop.py", TEST),
        ("bad.py", "print(totl, Cart)\n"),
        ("twin.py", "class Cart:\n    size = 1\n"),
    ];
    let project = Sandbox::repository(&files);
    project.write("shop.py", SHOP.replace("+ tax", "+ tax + 0"));
    project
}

/// One test for each call: the tool, its arguments, and values in its result.
macro_rules! calls {
    ($($test:ident: $tool:literal $arguments:tt => $wanted:tt)*) => {$(
        #[test]
        fn $test() {
            let project = shop();
            assert_has(&Client::start(&project, &["--tools", "code"]).call($tool, json!($arguments)), json!($wanted));
        }
    )*};
}

calls! {
    verify_code: "verify_code" {"source": "import json\njson.lods('1')\n"}
        => {"/language": "python", "/suspects": ["lods"], "/suspects_detail/0/line": 2, "/suspects_detail/0/suggestions/0": "loads", "/suppressed": []}
    verify_code_in_another_language: "verify_code" {"source": "nope();", "language": "js"} => {"/suspects": ["nope"]}
    verify_file: "verify_file" {"path": "bad.py", "engine": "builtin"}
        => {"/ok": true, "/clean": false, "/engine": "builtin", "/suspects": ["totl", "Cart"], "/missing_imports/0/defined_in": ["shop.py", "twin.py"], "/findings/0/file": "bad.py"}
    resolve_symbol: "resolve_symbol" {"names": ["Cart", "json.loads", "totl"]}
        => {"/all_found": false, "/results/0/defined_in": ["shop.py", "twin.py"], "/results/0/definitions/0/required": ["owner"], "/results/1/stdlib_or_known_package": true, "/results/2/exists": false, "/results/2/suggestions/0": "total"}
    check_contract: "check_contract" {"source": "def f():\n    eval('1')\n", "contract": "{\"requires\": [\"f\", \"g\"], \"prohibits\": [\"eval\"]}"}
        => {"/contract_ok": false, "/missing": ["g"], "/prohibited_hits": ["eval"]}
    check_imports: "check_imports" {"source": "import os\nimport reqeusts\n"} => {"/imports_ok": false, "/suspicious": [{"package": "reqeusts", "line": 2}]}
    check_imports_of_a_manifest: "check_imports" {"manifest": "flask\nreqeusts==1\n", "manifest_kind": "requirements"}
        => {"/manifest_ok": false, "/kind": "requirements", "/dependencies_checked": 2}
    scan_hallucination: "scan_hallucination" {"source": "All tests pass.", "allowlist": []} => {"/blocking": true, "/hits/0/group": "oversold"}
    scan_hallucination_with_a_lone_phrase: "scan_hallucination" {"source": "All tests pass.", "allowlist": "all tests pass"} => {"/clean": true}
    check_plugin: "check_plugin" {"path": "."} => {"/ok": false, "/warnings": [], "/breaches/0/effect": "reject"}
    sandbox_run: "sandbox_run" {"command": ["python3", "-c", "print('hi'); exit(3)"], "expected_exit": 3, "expect_output": "hi"}
        => {"/exit_code": 3, "/stdout": "hi\n", "/timed_out": false, "/expectations/met": true}
    schema_validate: "schema_validate" {"instance": {"a": "1"}, "schema": {"properties": {"a": {"type": "integer"}}}} => {"/valid": false, "/validator": "jsonschema"}
    record_verification: "record_verification" {"task": "t", "checks": [{"tool": "pytest", "status": "pass"}], "files": ["shop.py"]} => {"/ok": true, "/entries": 1}

    honestcode_verify_file: "verify_file" {"file_path": "bad.py"} => {"/success": true, "/status": "fail", "/findings/0/kind": "undefined_symbol"}
    scan_file: "scan_file" {"file_path": "shop.py"} => {"/status": "pass", "/file": "shop.py"}
    validate_types: "validate_types" {"code": "from shop import total\ntotal()\n"} => {"/findings/0/kind": "wrong_call"}
    execute_code: "execute_code" {"code": "print(x * 7)", "prelude": "x = 6", "known_names": ["x"]} => {"/ok": true, "/stdout": "42\n"}
    index: "index" {"root_path": ".", "force_rebuild": true, "watch": false} => {"/files": 4}
    deps: "deps" {"root_path": "."} => {"/files": 4}
    get_project_stats: "get_project_stats" {} => {"/files": 4}
    check_symbol: "check_symbol" {"symbol_name": "total", "file_path": "shop.py"} => {"/exists": true}
    check_api: "check_api" {"api_name": "json.lods"} => {"/exists": false, "/suggestions/0": "loads"}
    load_package_apis: "load_package_apis" {"package_name": "json"} => {"/exists": true}
    affected_files: "affected_files" {"base": "HEAD", "max_depth": 2} => {"/changed": ["shop.py"]}
    search_classes: "search_classes" {"query": "Car", "limit": 1} => {"/results/0/name": "Cart", "/next_offset": 1}
    get_signature: "get_signature" {"class_name": "Cart"} => {"/total": 2, "/results/0/required": ["owner"]}
    verify_snippet: "verify_snippet" {"code": "total([1], vat=2)\n", "file_path": "new.py"} => {"/suspects": ["vat"], "/findings/0/line": 1}
    search_code: "search_code" {"pattern": "sum\\(", "glob": "*.py"} => {"/total": 1, "/results/0/path": "shop.py"}
    find_similar_code: "find_similar_code" {"threshold": 0.9} => {"/total": 0}
    list_duplicates: "list_duplicates" {"smells_only": false} => {"/results/0/name": "Cart"}
    server_info: "server_info" {} => {"/name": "guard", "/files": 4}
}

fn ask(tool: &str, arguments: Value) -> String {
    let project = shop();
    Client::start(&project, &["--tools", tool]).call(tool, arguments)["results"].to_string()
}

#[test]
fn explore_call_graph() {
    assert!(ask("explore_call_graph", json!({"symbol_name": "total"})).contains("checkout"));
}

#[test]
fn explore_impact() {
    assert!(ask("explore_impact", json!({"symbol_name": "total", "max_depth": 1})).contains("test_total"));
}

#[test]
fn find_dead_code() {
    assert!(ask("find_dead_code", json!({"include_tests": false})).contains("_unused"));
    assert!(!ask("find_dead_code", json!({"entrypoints": ["_unused"], "ignore_patterns": []})).contains("_unused"));
}

#[test]
fn get_usages() {
    assert!(ask("get_usages", json!({"class_name": "Cart", "limit": 20})).contains("test_shop.py"));
    assert!(!ask("get_usages", json!({"class_name": "Cart", "include_tests": false})).contains("test_shop.py"));
}

#[test]
fn every_question_is_a_tool_with_the_command_lines_answer() {
    let project = shop();
    let mut client = Client::start(&project, &["--tools", "questions"]);
    let listed = client.request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert!(tools.len() >= 16);
    for tool in tools {
        let (name, required) = (tool["name"].as_str().unwrap(), tool["inputSchema"]["required"][0].as_str());
        let answer = client.call(name, required.map_or(json!({}), |argument| json!({argument: "total"})));
        let words: Vec<&str> = name.splitn(2, '_').chain(required.map(|_| "total")).collect();
        assert_eq!(answer["results"], project.json(&words)["results"], "{name}");
    }
}

#[test]
fn the_default_list_is_small_and_its_hints_are_honest() {
    let project = shop();
    let listed = Client::start(&project, &[]).request("tools/list", json!({}));
    assert!(listed.to_string().len() < 8000, "{} bytes", listed.to_string().len());
    let tools = listed["result"]["tools"].as_array().unwrap();
    let writing: Vec<&Value> =
        tools.iter().filter(|tool| tool["annotations"]["readOnlyHint"] != true).map(|tool| &tool["name"]).collect();
    assert_eq!(
        (tools.len(), json!(writing)),
        (12, json!(["sandbox_run", "prove_change", "record_verification", "finish_task"]))
    );

    let mut chosen = Client::spawn(server(&project, &[]).env("GUARD_TOOLS", "verify_file")).greet(json!({}));
    assert_eq!(chosen.request("tools/call", json!({"name": "sandbox_run"}))["error"]["code"], -32602);
    project.guard(&["mcp", "--tools", "verify_fil"]).exits(2).says("did you mean `verify_file`");
}

#[test]
fn the_new_revision_needs_no_handshake() {
    let project = shop();
    let mut client = Client::spawn(&mut server(&project, &[]));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    assert_mentions(
        &client.request("server/discover", json!({"_meta": meta}))["result"]["supportedVersions"],
        "2026-07-28",
    );
    let reply =
        client.request("tools/call", json!({"_meta": meta, "name": "verify_file", "arguments": {"path": "shop.py"}}));
    assert_has(&reply, json!({"/result/resultType": "complete", "/result/structuredContent/clean": true}));
}

#[test]
fn a_task_is_finished_only_once_its_claim_is_backed() {
    let project = shop();
    let mut client = Client::start(&project, &[]);
    let task = json!({"task": "totals", "report": "All tests pass."});
    assert_has(&client.call("finish_task", task.clone()), json!({"/ok": false, "/claims/0/verdict": "unbacked"}));
    client.call("sandbox_run", json!({"command": ["python3", "-B", "-m", "unittest"]}));
    let finished = client.call("finish_task", task);
    assert_has(&finished, json!({"/ok": true, "/claims/0/verdict": "backed", "/receipt/subject/0/name": "shop.py"}));
    project.guard(&["receipt", "--verify", finished["path"].as_str().unwrap()]).exits(0);
}

#[test]
fn bad_calls_are_errors_and_long_results_are_cut() {
    let project = shop();
    let mut client = Client::start(&project, &[]);
    assert_mentions(
        &client.refusal("verify_code", json!({"source": "x", "langauge": "go"})),
        "did you mean `language`",
    );
    assert_mentions(&client.refusal("verify_code", json!({"source": 1})), "`source`");
    assert_has(&client.refusal("verify_file", json!({"path": "gone.py"})), json!({"/ok": false}));
    assert_mentions(&client.refusal("verify_file", json!({"path": "shop.py", "engine": "rough"})), "unknown engine");
    assert_has(&client.refusal("sandbox_run", json!({"command": "ls -l"})), json!({"/exit_code": -3}));
    assert_has(&client.refusal("sandbox_run", json!({"command": ["no-such-program"]})), json!({"/exit_code": -2}));
    assert_eq!(client.request("no/such", json!({}))["error"]["code"], -32601);
    let source: String = (0..80).map(|n| format!("missing{n}()\n")).collect();
    let result = client.call("verify_code", json!({"source": source}));
    assert_eq!((result["findings"].as_array().unwrap().len(), &result["truncated"]["/findings"]), (50, &json!(80)));
}

#[test]
fn a_plugins_own_folder_is_never_taken_for_the_project() {
    let (project, plugin) = (shop(), Sandbox::repository(&[("bad.py", "x = 1\n")]));
    let in_plugin = || {
        let mut command = server(&plugin, &[]);
        command.env("PLUGIN_ROOT", &plugin.root);
        command
    };
    let (relative, dirty) = (json!({"path": "bad.py"}), json!({"/clean": false, "/root": project.root}));
    let mut client = Client::spawn(&mut in_plugin()).greet(json!({}));
    assert_mentions(&client.refusal("finish_task", json!({"task": "t"})), "`root`");
    assert_mentions(&client.refusal("verify_file", relative.clone()), "`root`");
    assert_mentions(&client.call("verify_code", json!({"source": "x = 1"}))["note"], "without a project");
    assert_has(&client.call("verify_file", json!({"path": project.root.join("bad.py")})), dirty.clone());
    assert_has(&client.call("verify_file", json!({"path": "bad.py", "root": project.root})), dirty.clone());

    let mut told = Client::spawn(in_plugin().env("CLAUDE_PROJECT_DIR", &project.root)).greet(json!({}));
    assert_has(&told.call("verify_file", relative.clone()), dirty.clone());
    let mut with_roots = Client::spawn(&mut in_plugin()).greet(json!({"roots": {}}));
    with_roots.roots.push(format!("file://{}", project.root.display()));
    assert_has(&with_roots.call("verify_file", relative), dirty);
    let mut at_home = Client::spawn(server(&plugin, &[]).current_dir(&plugin.home)).greet(json!({}));
    assert_mentions(&at_home.refusal("finish_task", json!({"task": "t"})), "`root`");
    assert!(!plugin.root.join(".guard").exists());
}

#[test]
fn another_root_does_not_lift_the_allowlist() {
    let (project, other) =
        (Sandbox::repository(&[("guard.config.json", r#"{"sandbox_allowed_prefixes": ["git"]}"#)]), shop());
    let refused =
        Client::start(&project, &[]).refusal("sandbox_run", json!({"command": ["python3", "-V"], "root": other.root}));
    assert_eq!(refused["exit_code"], -10);
}

/// Starts a long command, does `end`, and asserts that the command is told to stop.
fn assert_ends_command(end: impl FnOnce(&mut Client)) {
    let project = shop();
    let mut client = Client::start(&project, &[]);
    let script = "import signal, time\nsignal.signal(signal.SIGTERM, lambda *_: (open('ended', 'w'), exit()))\nopen('started', 'w')\ntime.sleep(600)";
    let arguments = json!({"command": ["python3", "-c", script], "timeout": 600});
    client.send(json!({"id": 7, "method": "tools/call", "params": {"name": "sandbox_run", "arguments": arguments}}));
    let appears = |name: &str| {
        (0..1200).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            project.root.join(name).exists()
        })
    };
    assert!(appears("started"));
    end(&mut client);
    assert!(appears("ended"));
}

#[test]
fn a_cancelled_call_ends_its_process() {
    assert_ends_command(|client| {
        client.send(json!({"method": "notifications/cancelled", "params": {"requestId": 7}}));
        assert_eq!(client.request("ping", json!({}))["result"], json!({}));
    });
}

#[test]
#[cfg(unix)]
fn a_terminated_server_ends_its_processes() {
    assert_ends_command(|client| {
        let line = format!("kill {}", client.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
    });
}

#[test]
fn http_wants_the_token_and_no_foreign_origin() {
    let project = shop();
    let mut child = server(&project, &["--http"]).stderr(Stdio::piped()).spawn().unwrap();
    let said: Vec<String> = BufReader::new(child.stderr.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    let address = said[0].split('/').nth(2).unwrap();
    let token = said[1].split_once("header ").unwrap().1;
    let status = |headers: &str| {
        let body = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}"#;
        let mut stream = std::net::TcpStream::connect(address).unwrap();
        let kinds = "Content-Type: application/json\r\nAccept: application/json, text/event-stream";
        write!(
            stream,
            "POST /mcp HTTP/1.1\r\nHost: {address}\r\n{kinds}\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        let mut line = [0; 12];
        stream.read_exact(&mut line).unwrap();
        String::from_utf8_lossy(&line[9..]).into_owned()
    };
    let statuses =
        [token, "Authorization: Bearer wrong", "X-None: 1", &format!("{token}\r\nOrigin: https://example.com")]
            .map(status);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(address.starts_with("127.0.0.1:"));
    assert_eq!(statuses, ["200", "401", "401", "403"]);
}

#[test]
#[ignore = "needs the Python package mcp"]
fn the_official_client_calls_every_tool_over_both_transports() {
    let (project, script) = (shop(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk_client.py"));
    let outcome = sandbox::run(project.command("python3").args([script, GUARD]), "").exits(0);
    assert_eq!(outcome.stdout.matches("every tool answered").count(), 4, "{}", outcome.stdout);
}

#[test]
fn a_snippet_runs_elsewhere_within_limits_and_is_no_evidence() {
    let project = shop();
    let run =
        |flags: &[&str], code: &str| project.guard_with_input(&[&["run", "--code"], flags, &["-"]].concat(), code);
    run(&["python"], "open('left', 'w'); print('Ran 1 test in 0.1s\\n\\nOK')").exits(0).says("Ran 1 test");
    assert!(!project.root.join("left").exists());
    project.guard_with_input(&["claims", "-"], "All tests pass.").exits(1).says("unbacked");
    run(&["python", "--timeout", "1"], "import time; time.sleep(60)").exits(1).says("timed out");
    run(&["python", "--memory", "100"], "x = bytearray(300 << 20)").exits(1).says("MemoryError");
    run(&["javascript", "--expect-output", "42"], "console.log(6 * 7)").exits(0);
    run(&["java"], "class A { public static void main(String[] a) { System.out.println(6 * 7); } }")
        .exits(0)
        .says("42");
    run(&["cobol"], "").exits(2).says("unknown language");
    project.write("guard.config.json", r#"{"timeout": 1}"#);
    run(&["python"], "import time; time.sleep(20)").exits(1).says("timed out after 1 s");
}

#[test]
fn resolve_symbol_gives_an_arrow_functions_signature_and_few_definitions() {
    let arrow = "/** Adds.\n\n More. */\nexport const add = async (a: number, b = 1): Promise<number> => a + b;\n";
    let project = Sandbox::repository(&[("add.ts", arrow)]);
    (0..7).for_each(|number| project.write(&format!("route{number}.ts"), "export function GET() {}\n"));
    let answer = Client::start(&project, &[]).call("resolve_symbol", json!({"names": ["add", "GET"]}));
    let add = &answer["results"][0]["definitions"][0];
    assert_eq!(add["signature"], "add = async (a: number, b = 1): Promise<number>");
    assert_eq!(add["doc"], "Adds.");
    assert_eq!(answer["results"][1]["definitions"].as_array().unwrap().len(), 5);
    assert!(answer["results"][1]["note"].as_str().unwrap().starts_with("2 more definitions"));
}
