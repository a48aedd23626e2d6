//! The reports for CI services.

use serde_json::json;

use crate::sandbox::{GUARD, Sandbox, run};

/// A project below the repository's root, with two like findings in a file whose name needs escaping.
fn project() -> Sandbox {
    let project = Sandbox::repository(&[]);
    project.write("api/a, b|50%.py", "x = '😀' + load()\nx = '😀' + load()\n");
    project
}

#[test]
fn sarif_counts_utf16_from_the_repositorys_root_and_keeps_fingerprints() {
    let project = project();
    let results =
        || project.guard(&["gate", "--root", "api", "--format", "sarif"]).exits(1).json()["runs"][0]["results"].clone();
    let before = results();
    let place = json!({
        "artifactLocation": {"uri": "api/a%2C%20b%7C50%25.py"},
        "region": {"startLine": 1, "startColumn": 12, "endLine": 1, "endColumn": 16},
    });
    assert_eq!(before[0]["locations"][0]["physicalLocation"], place);
    assert_ne!(before[0]["partialFingerprints"], before[1]["partialFingerprints"]);
    project.write("api/a, b|50%.py", format!("\n{}", project.read("api/a, b|50%.py")));
    assert_eq!(results()[0]["partialFingerprints"], before[0]["partialFingerprints"]);
}

#[test]
fn a_clean_run_has_an_empty_list() {
    let project = Sandbox::repository(&[]);
    assert_eq!(project.guard(&["gate", "--format", "sarif"]).exits(0).json()["runs"][0]["results"], json!([]));
    assert_eq!(project.guard(&["gate", "--format", "gitlab"]).exits(0).json(), json!([]));
}

#[test]
fn github_gets_annotations_and_a_summary_in_which_text_stays_text() {
    let project = project();
    let summary = project.home.join("summary.md");
    std::fs::write(&summary, "earlier\n").unwrap();
    run(project.command(GUARD).args(["gate", "--format", "github"]).env("GITHUB_STEP_SUMMARY", &summary), "")
        .exits(1)
        .says("::error file=api/a%2C b|50%25.py,line=1,endLine=1,col=12,endColumn=16,title=guard%3A undefined-name::");
    let summary = std::fs::read_to_string(summary).unwrap();
    assert!(
        summary.starts_with("earlier\n### guard failed: 2 errors") && summary.contains("a, b&#124;50%.py"),
        "{summary}"
    );
}

#[test]
fn gitlab_gets_one_issue_a_finding() {
    let issues = project().guard(&["gate", "--format", "gitlab"]).exits(1).json();
    assert_eq!(issues[1]["location"], json!({"path": "api/a, b|50%.py", "lines": {"begin": 2}}));
    assert_eq!((&issues[1]["check_name"], &issues[1]["severity"]), (&json!("undefined-name"), &json!("major")));
    assert_ne!(issues[0]["fingerprint"], issues[1]["fingerprint"]);
}
