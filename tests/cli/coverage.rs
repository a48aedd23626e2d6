//! Changed lines that ran, by coverage reports.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::agent::holds;
use crate::sandbox::Sandbox;

const OLD: &str = "def total(prices):\n    return sum(prices)\n";
const ADDED: &str = "\n\ndef tax(total):\n    if total < 0:\n        return 0\n    return total // 5\n";

fn changed() -> Sandbox {
    let files = [("shop/src/cart.py", OLD), ("other/cart.py", OLD), (".gitignore", "*.info\n*.xml\n*.out\n")];
    let project = Sandbox::repository(&files);
    project.write("shop/src/cart.py", format!("{OLD}{ADDED}"));
    project
}

fn lcov(path: &str) -> String {
    format!("TN:\nSF:{path}\nDA:1,1\nDA:2,0\nDA:5,1\nDA:6,2\nDA:7,0\nDA:8,2\nend_of_record\n")
}

fn figures(project: &Sandbox, report: &str) -> Value {
    let coverage = &project.json(&["gate", "--coverage", report])["coverage"];
    json!([coverage["changed"], coverage["covered"], coverage["missing"]])
}

#[test]
fn a_report_may_name_a_file_from_any_folder() {
    let (project, expected) = (changed(), json!([4, 3, {"shop/src/cart.py": [7]}]));
    let absolute = project.root.join("shop/src/cart.py");
    for path in ["shop/src/cart.py", absolute.to_str().unwrap(), "src/cart.py", r"D:\a\ci\shop\src\cart.py"] {
        project.write("shop/coverage/lcov.info", format!("\u{feff}{}", lcov(path).replace('\n', "\r\n")));
        assert_eq!(figures(&project, "shop/coverage/lcov.info"), expected, "{path}");
    }
    let lines = [(2, 0), (5, 1), (6, 1), (7, 0), (8, 3)].map(|(n, hits)| format!("<line number='{n}' hits='{hits}'/>"));
    let class = format!("<class filename='cart.py'><lines>{}</lines></class>", lines.concat());
    let sources = "<sources><source>/ci/shop/src</source></sources>";
    project.write(
        "coverage.xml",
        format!("<!DOCTYPE coverage SYSTEM 'c.dtd'><coverage>{sources}<packages>{class}</packages></coverage>"),
    );
    assert_eq!(figures(&project, "coverage.xml"), expected);
}

#[test]
fn a_namesake_covers_nothing() {
    let project = changed();
    for path in ["other/cart.py", "/ci/other/cart.py", "cart.py"] {
        project.write("lcov.info", lcov(path));
        let coverage = &project.json(&["gate", "--coverage", "lcov.info"])["coverage"];
        assert_eq!(
            (&coverage["changed"], &coverage["unmeasured"]),
            (&json!(0), &json!(["shop/src/cart.py"])),
            "{path}"
        );
    }
}

#[test]
fn a_go_profile_names_files_by_their_module() {
    let project = Sandbox::repository(&[("api/go.mod", "module example.org/shop/v2\n")]);
    project.write(
        "api/tax/tax.go",
        "package tax\n\nfunc Of(n int) int {\n\tif n < 0 {\n\t\t// A refund.\n\t\treturn 0\n\t}\n\treturn n\n}\n",
    );
    let blocks =
        ["3.20,4.11 1 1", "4.11,7.3 1 0", "8.2,8.10 1 1"].map(|it| format!("example.org/shop/v2/tax/tax.go:{it}\n"));
    project.write("cover.out", format!("mode: set\n{}", blocks.concat()));
    assert_eq!(figures(&project, "cover.out"), json!([4, 3, {"api/tax/tax.go": [6]}]));
}

#[test]
fn an_old_report_is_stale_and_a_wrong_one_is_refused() {
    let project = changed();
    project.write("lcov.info", lcov("shop/src/cart.py"));
    let markdown =
        project.guard(&["receipt", "task", "--coverage", "lcov.info", "--print", "markdown"]).exits(0).stdout;
    holds(&markdown, "- Changed lines that never ran: `shop/src/cart.py` (`7`)");
    holds(&markdown, "- coverage: `3 of 4 changed lines ran`");
    let report = std::fs::File::open(project.root.join("lcov.info")).unwrap();
    report.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    project
        .guard(&["gate", "--coverage", "lcov.info"])
        .exits(0)
        .says("lcov.info is stale: it is older than shop/src/cart.py");
    project.guard(&["gate", "--coverage", "other/cart.py"]).exits(2).says("no LCOV report");
    project.guard(&["gate", "--coverage", "absent.info"]).exits(2).says("no such file");
}

#[test]
fn a_line_with_only_a_function_or_a_branch_on_it_counts() {
    let project = changed();
    let records = "FN:5,8,tax\nFNDA:2,tax\nBRDA:6,0,0,0\nBRDA:6,0,1,2\nBRDA:7,1,0,-\nDA:8,2";
    project.write("lcov.info", format!("SF:shop/src/cart.py\n{records}\nend_of_record\n"));
    assert_eq!(figures(&project, "lcov.info"), json!([4, 3, {"shop/src/cart.py": [7]}]));
}
