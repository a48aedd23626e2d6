//! The script by which the workflow and the action get guard, on the packages that a release makes.

use std::path::Path;

use crate::sandbox::{self, Outcome, Sandbox};

const OWN_ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn install(job: &Sandbox, source: &str, sha256: &str) -> Outcome {
    let temporary = tempfile::tempdir_in(&job.home).unwrap();
    let mut bash = job.command("bash");
    bash.arg(Path::new(OWN_ROOT).join("config/install-in-ci.sh")).env("GITHUB_WORKSPACE", &job.root);
    bash.env("RUNNER_TEMP", temporary.path()).env("GITHUB_PATH", job.home.join("path"));
    sandbox::run(bash.env("GUARD_SOURCE", source).env("GUARD_SHA256", sha256), "")
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "packs a program of GNU coreutils")]
fn a_wheel_an_npm_package_or_a_binary_is_installed_and_a_download_is_pinned() {
    let job = Sandbox::plain(&[]);
    // Any small program that answers `--version` will do, and packs in a fraction of guard's time.
    std::fs::copy(which::which("cat").unwrap(), job.root.join("guard")).unwrap();
    let packer = Path::new(OWN_ROOT).join("packaging/build.py");
    sandbox::run(job.command("python3").arg(packer).args(["guard", "--out", "."]), "").exits(0);
    let names: Vec<String> =
        std::fs::read_dir(&job.root).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    assert_eq!(names.len(), 3);
    for name in names {
        install(&job, &name, "").exits(0).says("coreutils");
        let address = format!("file://{}/{name}", job.root.display());
        let digest = sandbox::run(job.command("sha256sum").arg(&name), "").stdout;
        install(&job, &address, &digest[..64]).exits(0).says("coreutils");
        install(&job, &address, &"0".repeat(64)).exits(1).says("and not GUARD_SHA256");
    }
    install(&job, "file:///guard.whl", "").exits(1).says("set GUARD_SHA256");
    assert_eq!(std::fs::read_to_string(job.home.join("path")).unwrap().lines().count(), 6);
}
