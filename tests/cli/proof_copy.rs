//! The copy that `guard prove` works in: it is what the tests load, and the project is never written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::agent::holds;
use crate::proofs::{BROKEN, FIXED, UNITTEST, fixed, proof, tests};
use crate::sandbox::{Sandbox, run, symlink};

/// Every file outside `.guard`, with its content and its time.
fn files(project: &Sandbox) -> BTreeMap<PathBuf, (Vec<u8>, std::time::SystemTime)> {
    let walk = ignore::WalkBuilder::new(&project.root)
        .standard_filters(false)
        .filter_entry(|it| it.file_name() != ".guard")
        .build();
    let paths = walk.flatten().map(|entry| entry.into_path()).filter(|path| path.is_file());
    paths
        .map(|path| (path.clone(), (std::fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap())))
        .collect()
}

#[test]
fn what_tests_write_stays_in_the_copy_and_decides_no_later_run() {
    let project = fixed();
    project.write("data/rows.txt", "one\n");
    project.write("local.log", "ignored, and needed\n");
    symlink(project.root.join("data"), project.root.join("linked")).unwrap();
    project.commit("data");
    project.write("cart.py", format!("{FIXED}X = 1\n"));
    let writes = "test ! -e made && test -e local.log && ! grep -q two data/rows.txt && echo two >> linked/rows.txt && \
        touch made && mkdir run.log && git add data && git rev-parse HEAD~1 && python3 -B -m unittest";
    project.git(&["status"]);
    let before = files(&project);
    proof(&project, &["sh", "-c", writes], 1, "unproved");
    assert_eq!(files(&project), before);
}

#[test]
fn an_editable_install_leads_to_the_copy() {
    let project =
        Sandbox::repository(&[("pyproject.toml", ""), ("src/cart/__init__.py", BROKEN), (".gitignore", "env/\n")]);
    run(project.command("python3").args(["-m", "venv", "--without-pip", "env"]), "").exits(0);
    let packages =
        project.root.join("env/lib").read_dir().unwrap().next().unwrap().unwrap().path().join("site-packages");
    std::fs::write(packages.join("cart.pth"), project.root.join("src").to_str().unwrap()).unwrap();
    project.write("src/cart/__init__.py", FIXED);
    project.write("test_cart.py", tests());
    proof(&project, &["env/bin/python", "-m", "unittest"], 0, "proved");
    // `-I` takes no folder from the environment.
    let found = proof(&project, &["env/bin/python", "-B", "-I", "-m", "unittest"], 2, "unknown");
    holds(found["reason"].as_str().unwrap(), "load it from elsewhere");
}

#[test]
fn an_absolute_path_is_redirected_in_the_command_and_caught_in_a_test() {
    let project = fixed();
    let root = project.root.to_str().unwrap();
    proof(&project, &[&UNITTEST[..], &["discover", "-s", root]].concat(), 0, "proved");
    project.write("test_cart.py", format!("import sys\nsys.path.insert(0, {root:?})\n{}", tests()));
    proof(&project, &UNITTEST, 2, "unknown");
}

#[test]
fn a_workspaces_links_lead_to_the_copy() {
    let project = Sandbox::repository(&[
        ("package.json", "{}"),
        ("packages/cart/package.json", r#"{"name": "@shop/cart"}"#),
        ("packages/cart/index.js", "exports.total = (n) => require('zero');\n"),
        ("packages/app/package.json", "{}"),
        (".gitignore", "node_modules\n"),
    ]);
    project.write("node_modules/zero/index.js", "module.exports = 0;\n");
    std::fs::create_dir(project.root.join("node_modules/@shop")).unwrap();
    symlink("../../packages/cart", project.root.join("node_modules/@shop/cart")).unwrap();
    project.write("packages/cart/index.js", "exports.total = (n) => n + require('zero');\n");
    let test = "require('node:test')('one', () => require('assert').equal(require('@shop/cart').total(1), 1));\n";
    project.write("packages/app/cart.test.js", test);
    let found = proof(&project, &["node", "--test"], 0, "proved");
    assert_eq!(found["tests"], serde_json::json!([{"id": "one", "before": "failed", "after": "passed"}]));

    project.commit("fix");
    project.write("packages/cart/index.js", project.read("packages/cart/index.js") + "exports.tax = () => 19;\n");
    project.write("packages/app/tax.test.js", "require('node:test')('tax', () => require('@shop/cart').tax());\n");
    assert_eq!(proof(&project, &["node", "--test"], 0, "proved")["tests"][0]["before"], "error");
}

#[test]
fn what_was_built_from_a_new_file_goes_with_it() {
    let project = Sandbox::repository(&[("src/old.py", "X = 1\n"), (".gitignore", "built/\n")]);
    project.write("src/cart.py", FIXED);
    project.write("built/cart.py", FIXED);
    project.write("test_cart.py", tests());
    proof(&project, &["sh", "-c", "cp src/* built && PYTHONPATH=built python3 -m unittest"], 0, "proved");
}

#[test]
fn the_changed_tests_themselves_must_load_the_copy() {
    let project = fixed();
    project.git(&["checkout", "test_cart.py"]);
    let pinned = format!(
        "import importlib.machinery as m\ncart = m.SourceFileLoader('pinned', {:?}).load_module()\n",
        project.root.join("cart.py")
    );
    project.write("test_pinned.py", tests().replace("import cart\n", &pinned));
    proof(&project, &UNITTEST, 2, "unknown");
}

#[test]
fn a_path_through_the_shells_link_to_the_project_is_redirected() {
    let project = fixed();
    let link = project.home.join("link");
    symlink(&project.root, &link).unwrap();
    let line = format!("touch {}/made; python3 -B -m unittest", link.display());
    run(project.command(crate::sandbox::GUARD).args(["prove", "--", "sh", "-c", &line]).env("PWD", &link), "").exits(0);
    assert!(!project.root.join("made").exists());
}

#[test]
fn moved_and_deleted_files_come_back_as_they_were_saved() {
    let project = Sandbox::plain(&[("test_cart.py", &tests()), ("cart.py", "from old.sums import total\n")]);
    project.write(
        "old/sums.py",
        [b"# coding: latin-1\r\n# caf\xe9\r\n", BROKEN.replace('\n', "\r\n").as_bytes()].concat(),
    );
    project.git(&["init", "-q", "-b", "main"]);
    project.commit("start");
    std::fs::remove_dir_all(project.root.join("old")).unwrap();
    project.write("old", "now a file\n");
    project.write("文 件/note.txt", "new\n");
    project.write("cart.py", format!("\u{feff}{FIXED}"));
    assert_eq!(proof(&project, &UNITTEST, 0, "proved")["tests"][0]["before"], "failed");
}

#[test]
fn a_script_that_the_command_runs_belongs_to_the_tests() {
    let project = Sandbox::repository(&[("cart.py", BROKEN)]);
    project.write("cart.py", FIXED);
    project.write("check.py", "import cart\nassert cart.total([]) == 0\n");
    proof(&project, &["python3", "check.py"], 1, "unproved");
    project.write("check.py", "import cart\nassert cart.total([5]) == 5\n");
    assert_eq!(proof(&project, &["python3", "check.py"], 0, "proved")["tests"][0]["before"], "failed");
}
