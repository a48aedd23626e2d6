//! Jars and assemblies that real compilers made, laid out as the build tools cache them.

use std::path::{Path, PathBuf};

use crate::sandbox::{Sandbox, findings, run};

const LIBRARY: &str = "package acme;
public class Shelf<T> {
    public static <T> Shelf<T> of(T item) { return null; }
    public T first() { return null; }
    public int getSize() { return 0; }
}
";
const USER: &str = "import acme.Shelf;
import acme.Drawer;
class Main {
    int known() { return Shelf.of(\"a\").first().length() + Shelf.of(1).getSize(); }
    void member(Shelf<String> shelf) { shelf.last(); }
    void result(Shelf<String> shelf) { shelf.first().size(); }
    void count(Shelf<String> shelf) { shelf.first(1); }
}
";
const MEMBER_FAULTS: [&str; 3] = [
    "Main.java:5 error unknown-member last",
    "Main.java:6 error unknown-member size",
    "Main.java:7 error argument-count first",
];
const LIBRARY_POM: &str =
    "<project><groupId>acme</groupId><artifactId>shelf</artifactId><version>1.0</version></project>";
const POM: &str = "<project><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version><dependencies>
<dependency><groupId>acme</groupId><artifactId>shelf</artifactId><version>1.0</version></dependency>
</dependencies></project>";
const GRADLE: &str = "dependencies { implementation(\"acme:shelf:1.0\") }\n";
const IN_MAVEN: &str = ".m2/repository/acme/shelf/1.0";
const IN_GRADLE: &str = ".gradle/caches/modules-2/files-2.1/acme/shelf/1.0/0a1b";

fn succeed(sandbox: &Sandbox, folder: &Path, program: &str, args: &[&str]) {
    let outcome = run(sandbox.command(program).args(args).current_dir(folder), "");
    assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);
}

fn cache_jar(sandbox: &Sandbox, cache: &str) -> PathBuf {
    let folder = sandbox.home.join(cache);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("Shelf.java"), LIBRARY).unwrap();
    std::fs::write(folder.join("shelf-1.0.pom"), LIBRARY_POM).unwrap();
    succeed(sandbox, &folder, "javac", &["-d", ".", "Shelf.java"]);
    succeed(sandbox, &folder, "jar", &["cf", "shelf-1.0.jar", "acme"]);
    folder.join("shelf-1.0.jar")
}

fn errors(sandbox: &Sandbox) -> Vec<String> {
    let mut found = findings(&sandbox.json(&["verify", ".", "--format", "json"]));
    found.retain(|finding| finding.contains(" error "));
    found.sort();
    found
}

#[test]
#[ignore = "needs a JDK"]
fn a_jar_is_read_once_maven_has_cached_it() {
    let sandbox = Sandbox::repository(&[("pom.xml", POM), ("Main.java", USER)]);
    assert_eq!(errors(&sandbox), [""; 0]);
    cache_jar(&sandbox, IN_MAVEN);
    let found = errors(&sandbox);
    assert!(found[0].starts_with("Main.java:2 error") && found[0].ends_with("Drawer"), "{found:?}");
    assert_eq!(found[1..], MEMBER_FAULTS);
}

#[test]
#[ignore = "needs a JDK"]
fn a_gradle_build_may_have_more_classes_than_its_cached_jars() {
    let sandbox = Sandbox::repository(&[("build.gradle.kts", GRADLE), ("Main.java", USER)]);
    cache_jar(&sandbox, IN_GRADLE);
    assert_eq!(errors(&sandbox), MEMBER_FAULTS);
}

#[test]
#[ignore = "needs a JDK"]
fn kotlin_sees_the_getters_in_a_jar_as_properties() {
    let user = "import acme.Shelf\nfun a(shelf: Shelf<String>) = shelf.size + shelf.weight\n";
    let sandbox = Sandbox::repository(&[("pom.xml", POM), ("Main.kt", user)]);
    cache_jar(&sandbox, IN_MAVEN);
    assert_eq!(errors(&sandbox), ["Main.kt:2 error unknown-member weight"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_jar_that_is_cut_short_proves_nothing() {
    let sandbox = Sandbox::repository(&[("pom.xml", POM), ("Main.java", USER)]);
    let jar = cache_jar(&sandbox, IN_MAVEN);
    let bytes = std::fs::read(&jar).unwrap();
    std::fs::write(&jar, &bytes[..bytes.len() / 2]).unwrap();
    assert_eq!(errors(&sandbox), [""; 0]);
}

#[test]
#[ignore = "needs the .NET SDK"]
fn an_assembly_is_read_once_it_is_restored() {
    let project = |items: &str| {
        let settings = "<TargetFramework>net10.0</TargetFramework><NuGetAudit>false</NuGetAudit>";
        format!("<Project Sdk=\"Microsoft.NET.Sdk\"><PropertyGroup>{settings}</PropertyGroup>{items}</Project>")
    };
    let library = "namespace Acme;
public class Shelf<T> { public T First() => default; public int Size => 0; }
public static class Shelves { public static bool IsEmpty<T>(this Shelf<T> shelf) => true; }
";
    let user = "using Acme;
class User {
    bool Known(Shelf<string> shelf) => shelf.IsEmpty() || shelf.First().Length > shelf.Size;
    object Member(Shelf<string> shelf) => shelf.Last();
    object Result(Shelf<string> shelf) => shelf.First().Size;
}
";
    let reference = "<ItemGroup><PackageReference Include=\"Acme\" Version=\"1.0.0\" /></ItemGroup>";
    let sandbox = Sandbox::repository(&[("App.csproj", &project(reference)), ("User.cs", user), (".gitignore", "obj")]);
    assert_eq!(errors(&sandbox), [""; 0]);

    let package = Sandbox::plain(&[("Acme.csproj", &project("")), ("Shelf.cs", library)]);
    let feed = package.home.to_str().unwrap();
    succeed(&package, &package.root, "dotnet", &["pack", "--source", feed, "-o", feed, "--disable-build-servers"]);
    succeed(&sandbox, &sandbox.root, "dotnet", &["restore", "--source", feed, "--disable-build-servers"]);
    assert_eq!(errors(&sandbox), ["User.cs:4 error unknown-member Last", "User.cs:5 error unknown-member Size"]);

    let assembly = sandbox.home.join(".nuget/packages/acme/1.0.0/lib/net10.0/Acme.dll");
    let bytes = std::fs::read(&assembly).unwrap();
    std::fs::write(&assembly, &bytes[..bytes.len() / 4]).unwrap();
    assert_eq!(errors(&sandbox), [""; 0]);
}
