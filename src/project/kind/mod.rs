//! What a file is, by its path: code, a document or data; a test, an illustration or shipped; a manifest; vendored.

mod referrers;

use super::{Lang, state};

/// How a file holds its author's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    /// Text of no known kind, such as a message.
    Message,
    Document,
    Code(Lang),
    /// A format with no grammar here, known by the marks that open and close its comments.
    Commented(&'static [(&'static str, &'static str)]),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestRole {
    /// Named as its language's runners expect of a file of tests: `test_cart.py`, `cart.spec.ts`.
    Suite,
    /// Among the tests under another name: `tests/helpers.py`, `conftest.py`.
    Support,
    /// What tests read: `testdata/broken.go`.
    Input,
}

const HASHES: Medium = Medium::Commented(&[("#", "\n")]);
const SLASHES: Medium = Medium::Commented(&[("//", "\n"), ("/*", "*/")]);
const DASHES: Medium = Medium::Commented(&[("--", "\n"), ("/*", "*/")]);
const PERCENTS: Medium = Medium::Commented(&[("%", "\n")]);
const SEMICOLONS: Medium = Medium::Commented(&[(";", "\n")]);
const TAGS: Medium = Medium::Commented(&[("<!--", "-->")]);

/// Programming languages whose comments guard reads, and whose names it does not check.
const OTHER_LANGUAGES: &[(&str, &[&str], Medium)] = &[
    ("Ada", &["adb", "ads"], DASHES),
    ("Astro", &["astro"], SLASHES),
    ("Clojure", &["clj", "cljs", "cljc"], SEMICOLONS),
    ("CoffeeScript", &["coffee"], HASHES),
    ("Crystal", &["cr"], HASHES),
    ("CUDA", &["cu", "cuh"], SLASHES),
    ("Cython", &["pyx", "pxd"], HASHES),
    ("D", &["d"], SLASHES),
    ("Elixir", &["ex", "exs"], HASHES),
    ("Elm", &["elm"], DASHES),
    ("Erlang", &["erl", "hrl"], PERCENTS),
    ("F#", &["fs", "fsx"], SLASHES),
    ("fish", &["fish"], HASHES),
    ("GDScript", &["gd"], HASHES),
    ("Gleam", &["gleam"], SLASHES),
    ("Groovy", &["groovy"], SLASHES),
    ("Haskell", &["hs"], DASHES),
    ("Haxe", &["hx"], SLASHES),
    ("Julia", &["jl"], HASHES),
    ("Lisp or Scheme", &["lisp", "el", "scm", "rkt"], SEMICOLONS),
    ("Nim", &["nim"], HASHES),
    ("Objective-C or MATLAB", &["m", "mm"], SLASHES),
    ("Pascal", &["pas"], SLASHES),
    ("Perl", &["pl", "pm"], HASHES),
    ("PowerShell", &["ps1", "psm1"], HASHES),
    ("Scala", &["scala"], SLASHES),
    ("Solidity", &["sol"], SLASHES),
    ("Tcl", &["tcl"], HASHES),
    ("Verilog or V", &["v", "sv"], SLASHES),
    ("zsh", &["zsh"], HASHES),
];
/// Code of which guard reads nothing.
const UNREAD_LANGUAGES: [(&str, &[&str]); 7] = [
    ("assembly", &["asm", "s", "S"]),
    ("batch files", &["bat", "cmd"]),
    ("COBOL", &["cob", "cbl"]),
    ("Fortran", &["f", "f90", "f95", "F90"]),
    ("OCaml", &["ml", "mli"]),
    ("templates with code", &["erb", "cshtml", "razor", "jsp"]),
    ("Visual Basic", &["vb", "vbs"]),
];

/// Folders that hold installed packages or tool state, even where no `.gitignore` says so.
pub const INSTALLED: [&str; 7] =
    [".git", state::FOLDER, "node_modules", "__pycache__", ".venv", ".tox", "site-packages"];
const VENDORED: [&str; 8] =
    ["vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty", "bower_components", "Pods"];
const TEST_FOLDERS: [&str; 9] =
    ["test", "tests", "__tests__", "spec", "specs", "__mocks__", "e2e", "testthat", "androidtest"];
const INPUT_FOLDERS: [&str; 3] = ["testdata", "fixtures", "__fixtures__"];
const ILLUSTRATION_FOLDERS: [&str; 25] = [
    "example",
    "examples",
    "doc",
    "docs",
    "docs_src",
    "sample",
    "samples",
    "demo",
    "demos",
    "template",
    "templates",
    "stories",
    "mocks",
    "mock",
    "fakes",
    "stubs",
    "testing",
    "testutil",
    "testutils",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "typings",
    "runtime-tests",
];
/// Settings that a check reads, and whose suffix does not say so.
const CHECK_SETTINGS: [&str; 18] = [
    ".c8rc",
    ".coveragerc",
    ".gitattributes",
    ".mocharc.json",
    ".nycrc",
    ".rspec",
    ".simplecov",
    "gemfile",
    "guard.baseline.json",
    "jenkinsfile",
    "justfile",
    "mcp.json",
    "phpunit.xml.dist",
    "pipfile",
    "plugin.json",
    "pyrightconfig.json",
    "pre-commit",
    "pre-push",
];
const MANIFESTS: [&str; 13] = [
    "package.json",
    "pyproject.toml",
    "setup.py",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "Gemfile",
    "pubspec.yaml",
    "Package.swift",
    "build.zig",
];
const NOTICES: [&str; 9] =
    ["README", "LICENSE", "LICENCE", "CHANGELOG", "CHANGES", "AUTHORS", "NOTICE", "NEWS", "CODEOWNERS"];

/// A path from the root, with `/`. Each question is answered when it is asked, since most callers have just one.
#[derive(Debug, Clone, Copy)]
pub struct FileKind<'p> {
    path: &'p str,
    folders: &'p str,
    name: &'p str,
    /// The name less its last suffix.
    stem: &'p str,
    suffix: &'p str,
}

impl<'p> FileKind<'p> {
    pub fn of(path: &'p str) -> Self {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (stem, suffix) = name.rsplit_once('.').unwrap_or((name, ""));
        Self { path, folders, name, stem, suffix }
    }

    /// What is said of this is said of anything in `folder`.
    pub fn of_folder(folder: &'p str) -> Self {
        Self { path: folder, folders: folder, name: "", stem: "", suffix: "" }
    }

    pub fn name(self) -> &'p str {
        self.name
    }

    pub fn stem(self) -> &'p str {
        self.stem
    }

    pub fn suffix(self) -> &'p str {
        self.suffix
    }

    /// None for data, which holds no prose of its author's. `text` gives the `#!` line of a file with no suffix.
    pub fn medium(self, text: &str) -> Option<Medium> {
        let suffix = if self.suffix.is_empty() { self.name } else { self.suffix }.to_ascii_lowercase();
        Some(match &*suffix {
            "ipynb" => return None,
            "txt" if self.is_build_input() => HASHES,
            "md" | "mdx" | "markdown" | "rst" | "txt" | "adoc" | "readme" => Medium::Document,
            "yml" | "yaml" | "toml" | "cfg" | "ini" | "tf" | "cmake" | "mk" | "makefile" | "dockerfile" | "graphql"
            | "conf" => HASHES,
            "css" | "scss" | "less" | "gradle" | "proto" | "jsonc" => SLASHES,
            "sql" => DASHES,
            "html" | "htm" | "xml" => TAGS,
            _ => return Lang::of_file(self.path, text).map(Medium::Code).or_else(|| Some(self.other_language()?.1)),
        })
    }

    /// The name of a programming language in which guard reads only the comments.
    fn other_language(self) -> Option<(&'static str, Medium)> {
        let found = OTHER_LANGUAGES.iter().find(|(_, suffixes, _)| suffixes.contains(&self.suffix));
        found.map(|&(name, _, medium)| (name, medium))
    }

    /// The name of its programming language, if guard checks no names in that. `.PY` is not Python to most tools.
    pub fn unchecked_language(self) -> Option<&'static str> {
        let unread =
            UNREAD_LANGUAGES.iter().find(|(_, suffixes)| suffixes.contains(&self.suffix)).map(|(name, _)| *name);
        let is_miscased = || Lang::of_path(self.name).is_none() && Lang::of_path(&self.name.to_lowercase()).is_some();
        self.other_language()
            .map(|(name, _)| name)
            .or(unread)
            .or_else(|| is_miscased().then_some("files whose suffix is in capitals"))
    }

    pub fn is_markdown(self) -> bool {
        matches!(self.suffix, "md" | "markdown")
    }

    /// Whether it is there for people to read, so that no build or test depends on it. Pictures and licences count.
    pub fn is_documentation(self) -> bool {
        let is_for_people = match self.suffix {
            "png" | "jpg" | "jpeg" | "gif" | "svg" | "pdf" => true,
            "" => NOTICES.contains(&self.name.split(['-', '_']).next().unwrap_or_default()),
            // Further down, a text file may be a template or a list that code reads.
            "txt" if !NOTICES.contains(&self.stem) => {
                !self.is_build_input() && matches!(self.folders.split('/').next(), Some("" | "doc" | "docs"))
            }
            _ => self.medium("") == Some(Medium::Document),
        };
        is_for_people && !self.is_test()
    }

    /// A `.txt` file that a build reads.
    fn is_build_input(self) -> bool {
        self.stem == "CMakeLists" || self.is_requirements() || self.stem.split(['-', '_']).any(|it| it == "constraints")
    }

    /// A list for pip: `requirements-dev.txt`, `requirements/base.in`.
    pub fn is_requirements(self) -> bool {
        let mut words = self.stem.split(['-', '_', '.']).chain(self.folders.rsplit('/').next());
        matches!(self.suffix, "txt" | "in") && words.any(|word| word == "requirements")
    }

    /// Whether it makes its folder a package.
    pub fn is_manifest(self) -> bool {
        MANIFESTS.contains(&self.name) || matches!(self.suffix, "csproj" | "fsproj" | "vbproj")
    }

    /// Whether some check compares it with its earlier text.
    pub fn is_judged(self, text: &str) -> bool {
        let is_settings = self.configures_tools() || CHECK_SETTINGS.contains(&&*self.name.to_ascii_lowercase());
        self.medium(text).is_some()
            || matches!(self.suffix, "ipynb" | "runsettings")
            || self.steers_imports()
            || self.may_refer()
            || is_settings
    }

    /// Whether a test runner wrote it, and will compare later results with it.
    pub fn is_snapshot(self) -> bool {
        matches!(self.suffix, "snap" | "ambr" | "golden" | "snapshot")
            || self.name.split('.').skip(1).any(|part| matches!(part, "approved" | "verified" | "golden"))
            || self.folders.split('/').any(|folder| matches!(folder, "__snapshots__" | "__Snapshots__" | "_snaps"))
            || (self.is_test() && (self.suffix == "expected" || self.folders.split('/').any(|it| it == "golden")))
    }

    /// Whether it says where imports lead.
    pub fn steers_imports(self) -> bool {
        self.is_manifest() || self.is_tsconfig() || matches!(self.name, "go.work" | "DESCRIPTION" | "NAMESPACE")
    }

    pub fn test_role(self) -> Option<TestRole> {
        // Below Maven's and Gradle's `src/main`, a folder is a package whatever its name, and nothing is a test.
        let (folders, is_main) = match self.folders.split_once("src/main/") {
            Some((above, _)) if above.is_empty() || above.ends_with('/') => (above, true),
            _ => (self.folders, false),
        };
        let has_folder = |names: &[&str]| {
            folders.split('/').any(|folder| names.iter().any(|name| folder.eq_ignore_ascii_case(name)))
        };
        // Xcode and .NET name a target of tests after what it tests: `AppTests/`, `App.UnitTests/`.
        let is_in_target = || folders.split('/').any(|folder| folder.ends_with("Tests"));
        match () {
            () if has_folder(&INPUT_FOLDERS) => Some(TestRole::Input),
            () if !is_main && self.is_named_as_test() => Some(TestRole::Suite),
            () if has_folder(&TEST_FOLDERS) || is_in_target() || self.name == "conftest.py" => Some(TestRole::Support),
            () => None,
        }
    }

    /// By the habit of its own language: `api_spec.rb` is a test, and `api_spec.py` is not.
    fn is_named_as_test(self) -> bool {
        let (starts, ends): (&[&str], &[&str]) = match Lang::of_suffix(self.suffix) {
            Some(Lang::Go) => return self.stem.ends_with("_test"),
            Some(Lang::JavaScript | Lang::TypeScript) => {
                (&["test-"], &[".test", ".spec", ".test-d", ".cy", ".e2e-spec", "_test", "_spec"])
            }
            Some(Lang::Java | Lang::Kotlin | Lang::CSharp | Lang::Php | Lang::Swift) => (&[], &["Test", "Tests"]),
            Some(Lang::Ruby | Lang::Lua) => (&["test_"], &["_test", "_spec"]),
            Some(Lang::R | Lang::Bash | Lang::C | Lang::Cpp) => {
                (&["test_", "test-"], &["_test", "_tests", "_unittest", ".test", "Test", "Tests"])
            }
            Some(Lang::Python | Lang::Rust | Lang::Zig | Lang::Dart) => (&["test_"], &["_test", "_tests"]),
            None if self.other_language().is_some() => (&[], &["_test", "Test", "Tests", "Spec"]),
            None => return self.suffix == "bats",
        };
        matches!(self.stem, "test" | "tests")
            || starts.iter().any(|start| self.stem.starts_with(start))
            || ends.iter().any(|end| self.stem.ends_with(end))
    }

    /// A test, or a helper or input of tests.
    pub fn is_test(self) -> bool {
        self.test_role().is_some()
    }

    /// Whether the usual runner of its language would look for tests in it.
    pub fn may_hold_tests(self) -> bool {
        match Lang::of_suffix(self.suffix) {
            // These keep tests beside the code.
            Some(Lang::Rust | Lang::Zig) => true,
            // unittest takes `test*.py`.
            Some(Lang::Python) => self.stem.starts_with("test") || self.is_named_as_test(),
            Some(Lang::Go) => self.is_named_as_test(),
            _ => self.is_test(),
        }
    }

    /// Whether it shows how code might look, and is not run by users: `examples/a.py`, `button.stories.tsx`.
    pub fn is_illustration(self) -> bool {
        // In a Java package, `com/example` is a name like any other.
        let above_packages = ["/java/", "/kotlin/"].iter().find_map(|root| self.folders.split_once(root));
        let folders = above_packages.map_or(self.folders, |(above, _)| above);
        let is_marker = |part: &str| matches!(part, "example" | "sample" | "stories" | "mock" | "stub" | "pyi");
        // `ping-examples/`
        let holds_examples = |folder: &str| folder.rsplit(['-', '_']).next() == Some("examples");
        folders.split('/').any(|folder| ILLUSTRATION_FOLDERS.contains(&folder) || holds_examples(folder))
            || self.name.split('.').skip(1).any(is_marker)
            || matches!(self.stem, "example" | "mock" | "mocks")
            || self.name.ends_with(".d.ts")
    }

    /// Whether it sets a tool up, as `vite.config.ts` and `jest.setup.js` do.
    pub fn configures_tools(self) -> bool {
        self.stem.split('.').skip(1).any(|part| matches!(part, "config" | "setup"))
            || matches!(self.stem, "setup" | "setupTests" | "setup-tests" | "test-setup")
    }

    /// Whether users run it.
    pub fn ships(self) -> bool {
        !self.is_test() && !self.is_illustration()
    }

    /// Whether it is, or lies in, a folder of installed packages or tool state.
    pub fn is_installed(self) -> bool {
        self.path.split('/').any(|part| INSTALLED.contains(&part))
    }

    pub fn is_vendored(self) -> bool {
        self.folders.split('/').any(|folder| VENDORED.contains(&folder))
    }

    /// Go's tools pass `testdata` by, and the JVM's `src/test/resources`, so what lies there need not compile.
    pub fn is_never_built(self) -> bool {
        let folders: Vec<&str> = self.folders.split('/').collect();
        match self.suffix {
            "go" => folders.contains(&"testdata"),
            "java" | "kt" => folders.windows(3).any(|parts| parts == ["src", "test", "resources"]),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_known_by_its_languages_habit_or_its_folder() {
        let role = |path| FileKind::of(path).test_role();
        for path in ["a/test_a.py", "a_test.go", "a.spec.ts", "lib/a_spec.rb", "src/test/java/ATest.java", "x.bats"] {
            assert_eq!(role(path), Some(TestRole::Suite), "{path}");
        }
        for path in ["conftest.py", "tests/util.py", "App.UnitTests/Fakes.cs", "__tests__/a.js"] {
            assert_eq!(role(path), Some(TestRole::Support), "{path}");
        }
        assert_eq!(role("pkg/testdata/a_test.go"), Some(TestRole::Input));
        for path in
            ["api_spec.py", "OpenApiSpec.java", "src/main/java/spec/SpeedTest.java", "test_plan.md", "latest.go"]
        {
            assert_eq!(role(path), None, "{path}");
        }
    }

    #[test]
    fn a_word_inside_a_name_decides_nothing() {
        for path in ["audio/sample_rate.py", "mock_interview.ts", "pay_stub.rb", "fake-news.js", "user_stories.go"] {
            assert!(FileKind::of(path).ships(), "{path}");
        }
        for path in ["examples/a.py", "button.stories.tsx", ".env.example", "types/a.d.ts", "a.pyi"] {
            assert!(FileKind::of(path).is_illustration(), "{path}");
        }
    }

    #[test]
    fn documentation_is_what_no_build_reads() {
        for path in ["README", "docs/a.txt", "a/b.md", "LICENSE-MIT", "logo.svg", "pkg/NOTICE.txt"] {
            assert!(FileKind::of(path).is_documentation(), "{path}");
        }
        for path in
            ["dev-requirements.txt", "CMakeLists.txt", "app/words.txt", "tests/a.md", "NEWSLETTER", "CHANGES.py"]
        {
            assert!(!FileKind::of(path).is_documentation(), "{path}");
        }
    }
}
