//! `imports`, `contract` and `schema`.

use serde_json::json;

use crate::sandbox::{Sandbox, findings};

#[test]
fn imports_names_the_unknown_package_and_its_near_miss() {
    let project = Sandbox::plain(&[("app.py", "import os\nimport numpy\nimport reqeusts\nimport acme_core\n")]);
    let report = project.json(&["imports", "app.py", "--known", "acme-*"]);
    assert_eq!(
        (&report["imports_ok"], &report["suspicious"]),
        (&json!(false), &json!([{"package": "reqeusts", "line": 3}]))
    );
    assert_eq!(report["findings"][0]["suggestions"], json!(["requests"]));
    project.guard(&["imports", "import json"]).exits(0);
    project
        .guard_with_input(&["imports", "-", "--language", "js"], "require('expresss');\n")
        .exits(1)
        .says("`express`");
}

#[test]
fn a_site_generator_declares_its_aliases() {
    let page = "import '@theme/Layout';\nimport '@docusaurus/Link';\nimport '@docusaurus/wand';\n";
    let project = Sandbox::repository(&[("package.json", "{}"), ("page.js", page)]);
    let unknown = || findings(&project.json(&["imports", "page.js"]));
    assert_eq!(unknown().len(), 3);
    project.write("package.json", r#"{"dependencies": {"@docusaurus/core": "3"}}"#);
    assert_eq!(unknown(), ["page.js:3 warning unknown-package @docusaurus/wand"]);
}

#[test]
fn a_manifest_is_judged_by_what_it_has_gained() {
    let project = Sandbox::repository(&[("requirements.txt", "old-private\n")]);
    project.write(
        "requirements.txt",
        "-r base.txt\nold-private\nDjango>=5 # web\nsklearn\nin_house==1\nmine @ file:///mine\n",
    );
    project.write(".venv/lib/python3.12/site-packages/in_house-1.0.dist-info/RECORD", "");
    let report = project.json(&["imports", "--manifest", "requirements.txt"]);
    assert_eq!(findings(&report), ["requirements.txt:4 warning unknown-package sklearn"]);
    assert_eq!(report["findings"][0]["suggestions"], json!(["scikit-learn"]));
    assert_eq!((&report["preexisting_unknown"], &report["dependencies_checked"]), (&json!(["old-private"]), &json!(4)));
    project.write("package.json", "{");
    project.guard(&["imports", "--manifest", "package.json"]).exits(2).says("cannot read package.json");
}

#[test]
fn a_contract_is_judged_on_code_and_not_on_comments() {
    let code = "from os import system as sh\n# def load(): eval\nclass Cart:\n    def total(self):\n        return sh('eval')\n";
    let project = Sandbox::plain(&[
        ("app.py", code),
        ("cart.go", "package a\ntype Cart struct{}\nfunc (c *Cart) Total() { goto end\nend: }\n"),
    ]);
    let contract = r#"{"requires": ["Cart.total", "load", "sh"], "prohibits": ["eval", "os.system"]}"#;
    let report = project.json(&["contract", "app.py", "--contract", contract]);
    assert_eq!((&report["missing"], &report["prohibited_hits"]), (&json!(["load", "sh"]), &json!(["os.system"])));
    assert!(findings(&report).contains(&"app.py:5 error contract-broken os.system".to_owned()));
    project.guard(&["contract", "cart.go", "--require", "Cart.Total"]).exits(0);
    project.guard(&["contract", "cart.go", "--prohibit", "goto"]).exits(1);
    project
        .guard(&["contract", "app.py", "--contract", r#"{"require": ["x"]}"#])
        .exits(2)
        .says("unknown field `require`");
}

#[test]
fn schema_gives_the_path_and_the_line_of_each_error() {
    let project = Sandbox::plain(&[
        ("schema.json", r#"{"required": ["on"], "properties": {"ports": {"items": {"$ref": "port.yaml"}}}}"#),
        ("port.yaml", "properties:\n  number: {type: integer}\n"),
        ("good.json", r#"{"on": 1, "ports": []}"#),
        ("bad.yaml", "on: push\nports:\n  - number: 80\n  - number: http\n"),
    ]);
    project.guard(&["schema", "good.json", "schema.json"]).exits(0);
    let report = project.json(&["schema", "bad.yaml", "--schema", "schema.json"]);
    assert_eq!(findings(&report), ["bad.yaml:4 error schema-violation /ports/1/number"]);
    assert_eq!(report["valid"], false);
    project.guard(&["schema", "{", "schema.json"]).exits(2).says("not JSON");
}

#[test]
fn schema_fetches_no_remote_reference() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let schema = json!({"$ref": format!("http://{}/schema.json", server.local_addr().unwrap())}).to_string();
    Sandbox::plain(&[("schema.json", &schema)])
        .guard(&["schema", "{}", "schema.json"])
        .exits(2)
        .says("no remote reference");
    assert!(server.accept().is_err());
}

#[test]
fn a_command_is_judged_before_it_runs() {
    let project = Sandbox::repository(&[("guard.config.json", r#"{"known_packages": ["@acme/*"]}"#)]);
    let reply = |command: &str| {
        let event = json!({
            "session_id": "one", "cwd": project.root, "hook_event_name": "PreToolUse",
            "tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command,
        });
        project.guard_with_input(&["hook"], &event.to_string()).exits(0).stdout
    };
    for (command, named) in [
        ("cd api && .venv/bin/python -m pip install -U 'reqeusts>=2' 2>&1 | tail -1", "`requests`"),
        ("uv add --group dev flask-turbo-auth", "`flask-turbo-auth`"),
        ("npm i -D lodahs@4", "`lodash`"),
        ("cargo add tokoi --features full", "`tokio`"),
        ("go get github.com/spf13/cobraa@latest", "`github.com/spf13/cobra`"),
        ("git add . && git commit -nm 'a; b'", "hooks"),
    ] {
        assert!(reply(command).contains(named), "{command}");
    }
    for command in [
        "pip install -r requirements.txt -e . Django",
        "pip install --index-url http://localhost/simple in-house",
        "pnpm --filter web add react @acme/ui ./local",
        "npm install",
        "cat > notes.txt <<EOF\npip install reqeusts\nEOF",
        "git commit -m 'drop --no-verify'",
    ] {
        assert_eq!(reply(command).trim_matches(['{', '}', '\n']), "", "{command}");
    }
}
