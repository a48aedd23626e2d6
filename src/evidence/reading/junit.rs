//! The JUnit XML that a run wrote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use roxmltree::{Document, Node};

use super::arguments::Argument;
use super::observe::Observer;
use super::runners::{Runner, TABLE};
use crate::audit::entry::Counts;
use crate::project::paths::is_within;
use crate::project::{FileKind, text};

const MOST_FILES: usize = 2000;
const MOST_BYTES: u64 = 32 << 20;
/// guard hears of a run's end a little late, and so puts its start a little late too.
const SLACK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Report {
    pub counts: Counts,
    pub failing: BTreeSet<String>,
    /// No report was passed over for its age or its size, so the counts are those of the whole run.
    pub is_whole: bool,
    /// The command named it, so it is written once, at the end.
    pub is_named: bool,
}

impl Observer<'_, '_> {
    /// None if the run wrote none, or its start is not known.
    pub(super) fn report(&self, runner: &Runner, arguments: &[Argument], folder: &str) -> Option<Report> {
        let began = self.began?.checked_sub(SLACK)?;
        let home = self.project.root.join(folder);
        let named =
            arguments.iter().filter(|it| it.is_any(&runner.reports)).filter_map(|it| Some(home.join(it.value?)));
        let mut paths: Vec<PathBuf> = named.collect();
        // ctest reads the name from its build folder.
        let build = arguments.iter().find(|it| it.option == "--test-dir").and_then(|it| it.value);
        for path in paths.iter_mut().filter(|path| !path.is_file()) {
            *path = home.join(build.unwrap_or_default()).join(path.strip_prefix(&home).unwrap_or(path));
        }
        let mut report = Report { is_whole: true, is_named: !paths.is_empty(), ..Report::default() };
        paths.extend(self.usual_reports(runner, folder));
        let (mut bytes, mut has_any) = (0, false);
        for (index, path) in paths.iter().enumerate() {
            let fresh = path.metadata().ok().filter(|it| it.modified().is_ok_and(|time| time >= began));
            bytes += fresh.as_ref().map_or(0, std::fs::Metadata::len);
            let is_read = fresh.is_some()
                && index < MOST_FILES
                && bytes <= MOST_BYTES
                && text::read(path).is_ok_and(|xml| report.add(&xml, runner, &home).is_some());
            has_any |= is_read;
            report.is_whole &= is_read;
        }
        has_any.then_some(report)
    }

    /// The reports in the runner's usual folders, in each package at or below `folder`.
    fn usual_reports(&self, runner: &Runner, folder: &str) -> Vec<PathBuf> {
        if runner.report_folders.is_empty() {
            return Vec::new();
        }
        let files = self.layout.snapshot.files.keys().filter(|path| is_within(path, folder));
        let packages =
            files.filter(|path| FileKind::of(path).is_manifest()).map(|it| self.layout.workspace.package_of(it));
        let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
        let mut found = Vec::new();
        for package in packages.chain([folder]).collect::<BTreeSet<_>>() {
            for way in &runner.report_folders {
                // Gradle has a folder for each task.
                for entry in entries(&self.project.root.join(package).join(way)) {
                    found.extend(entries(&entry).chain([entry.clone()]).filter(|path| is_report(path)));
                }
            }
        }
        found
    }
}

fn is_report(path: &Path) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(|it| it.starts_with("TEST-") && it.ends_with(".xml"))
}

impl Report {
    /// None if it is no JUnit report.
    fn add(&mut self, xml: &str, runner: &Runner, home: &Path) -> Option<()> {
        let document = Document::parse(xml).ok()?;
        matches!(document.root_element().tag_name().name(), "testsuites" | "testsuite").then_some(())?;
        let has = |case: Node, tags: &[&str]| case.children().any(|it| tags.contains(&it.tag_name().name()));
        let (mut passed, mut failed) = (BTreeSet::new(), Vec::new());
        for case in document.descendants().filter(|node| node.tag_name().name() == "testcase") {
            let name = (case.attribute("classname"), case.attribute("name"));
            if has(case, &["skipped"]) {
                self.counts.skipped += 1;
            } else if has(case, &["failure", "error"]) {
                failed.push((name, case));
            } else {
                self.counts.passed += 1;
                passed.insert(name);
            }
        }
        // Gradle lists each try of a test that it repeats.
        for (_, case) in failed.into_iter().filter(|(name, _)| !runner.forgives || !passed.contains(name)) {
            self.counts.failed += 1;
            self.failing.insert(TABLE.unsteady.removed_from(&id_of(case, runner, home)));
        }
        Some(())
    }
}

/// The id as the runner prints it, so that a test has one id wherever guard read of it.
fn id_of(case: Node, runner: &Runner, home: &Path) -> String {
    let name = case.attribute("name").unwrap_or_default();
    let classname = case.attribute("classname").unwrap_or_default();
    if runner.case.is_empty() || classname.is_empty() {
        return name.to_owned();
    }
    let class = case.attribute("class").or(classname.rsplit('.').next()).unwrap_or_default();
    let module = if runner.case.contains("{module}") { python_node(classname, home) } else { String::new() };
    let id = runner.case.replace("{module}", &module).replace("{classname}", classname).replace("{class}", class);
    id.replace("{name}", name)
}

/// `tests.test_cart.TestTotal` is `tests/test_cart.py::TestTotal`.
fn python_node(classname: &str, home: &Path) -> String {
    let parts: Vec<&str> = classname.split('.').collect();
    let file = |length: usize| format!("{}.py", parts[..length].join("/"));
    match (1..=parts.len()).rev().find(|length| home.join(file(*length)).is_file()) {
        Some(length) => [&[&*file(length)], &parts[length..]].concat().join("::"),
        None => classname.to_owned(),
    }
}
