//! What the Markdown cases cannot hold: JavaScript that nests deeper than oxc can follow.

use crate::sandbox::Sandbox;

#[test]
fn nesting_past_the_limit_is_refused_by_name() {
    const DEPTH: usize = 400_000;
    let closed = format!("x = {}{};", "[".repeat(DEPTH), "]".repeat(DEPTH));
    let chains = ["(", "!", "x = ", "x => ", "1 + ", "if (x)\n"].map(|step| step.repeat(DEPTH / 10) + "1");
    for text in chains.into_iter().chain([closed]) {
        let sandbox = Sandbox::plain(&[("deep.js", &text)]);
        let report = sandbox.guard(&["verify", "deep.js", "--format", "json"]).json();
        assert_eq!(report["ok"], false, "{}", &text[..20]);
        assert!(report.to_string().contains("levels deep"), "{}: {report}", &text[..20]);
    }
}

#[test]
fn a_long_flat_file_without_semicolons_is_checked() {
    let text = "console.log(1)\n".repeat(5000) + "invented()\n";
    let sandbox = Sandbox::plain(&[("flat.js", &text)]);
    let report = sandbox.guard(&["verify", "flat.js", "--format", "json"]).json();
    assert_eq!(report["findings"][0]["symbol"], "invented");
}
