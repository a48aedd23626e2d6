//! Maven's and Gradle's caches, and the POMs in them, with what those inherit and import.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use roxmltree::{Document, Node, ParsingOptions};

use crate::project::{Tree, environment, normalize};

/// Parents, imported POMs and properties that name properties are followed this far.
const DEEPEST: usize = 12;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Artifact {
    pub group: String,
    pub name: String,
    /// Empty if it is left to a parent or a BOM.
    pub version: String,
}

impl Artifact {
    /// `org.slf4j:slf4j-api:2.0.9`, or that without its version.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(':').map(String::from);
        let artifact = Self { group: parts.next()?, name: parts.next()?, version: parts.next().unwrap_or_default() };
        artifact.is_well_formed().then_some(artifact)
    }

    /// Its parts become parts of a path.
    fn is_well_formed(&self) -> bool {
        let is_plain =
            |part: &str| !part.contains("..") && part.chars().all(|c| c.is_alphanumeric() || "._-+".contains(c));
        self.group.starts_with(char::is_alphabetic)
            && !self.name.is_empty()
            && [&self.group, &self.name, &self.version].iter().all(|it| is_plain(it))
    }

    pub fn key(&self) -> (String, String) {
        (self.group.clone(), self.name.clone())
    }
}

#[derive(Clone)]
pub struct Dependency {
    pub artifact: Artifact,
    scope: String,
    is_optional: bool,
    /// It has a classifier or a type, and so is some other file than the artifact's jar.
    pub is_variant: bool,
}

impl Dependency {
    /// Whether a project that depends on its owner may use it too.
    pub fn is_passed_on(&self) -> bool {
        !self.is_optional && matches!(&*self.scope, "" | "compile" | "runtime")
    }
}

/// A POM as written, with its parents' parts added.
#[derive(Clone, Default)]
struct Written {
    properties: BTreeMap<String, String>,
    managed: Vec<Dependency>,
    dependencies: Vec<Dependency>,
}

#[derive(Default)]
pub struct Pom {
    pub own: Artifact,
    pub has_jar: bool,
    /// By group and name.
    pub managed: BTreeMap<(String, String), Dependency>,
    pub dependencies: Vec<Dependency>,
}

pub struct Caches<'t> {
    tree: &'t Tree,
    maven: Option<PathBuf>,
    gradle: Option<PathBuf>,
    poms: BTreeMap<Artifact, Option<Rc<Pom>>>,
    /// Each file that was wanted and is not there, as `group:name:version:suffix`.
    pub absent: BTreeSet<String>,
}

fn child<'d>(node: Node<'d, 'd>, name: &str) -> Option<Node<'d, 'd>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn text(node: Node, name: &str) -> String {
    child(node, name).and_then(|child| child.text()).unwrap_or_default().trim().to_owned()
}

fn artifact(node: Node) -> Artifact {
    Artifact { group: text(node, "groupId"), name: text(node, "artifactId"), version: text(node, "version") }
}

fn dependencies(owner: Option<Node>) -> Vec<Dependency> {
    let listed = owner.and_then(|owner| child(owner, "dependencies")).into_iter().flat_map(|list| list.children());
    let read = |node: Node| Dependency {
        artifact: artifact(node),
        scope: text(node, "scope"),
        is_optional: text(node, "optional") == "true",
        is_variant: !text(node, "classifier").is_empty()
            || !matches!(&*text(node, "type"), "" | "jar" | "pom" | "bundle"),
    };
    listed.filter(Node::is_element).map(read).collect()
}

fn parse(text: &str) -> Option<Document<'_>> {
    Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() }).ok()
}

impl<'t> Caches<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        let in_home = |below: &str| Some(environment::home()?.join(below));
        let configured = || {
            let settings = tree.read(&in_home(".m2/settings.xml")?).ok()?;
            Some(PathBuf::from(text(parse(&settings)?.root_element(), "localRepository"))).filter(|it| it.is_absolute())
        };
        let maven = configured().or_else(|| in_home(".m2/repository"));
        let gradle = environment::path("GRADLE_USER_HOME").or_else(|| in_home(".gradle"));
        let gradle = gradle.map(|home| home.join("caches/modules-2/files-2.1"));
        let existing = |folder: Option<PathBuf>| folder.filter(|folder| folder.is_dir());
        Self { tree, maven: existing(maven), gradle: existing(gradle), poms: BTreeMap::new(), absent: BTreeSet::new() }
    }

    pub fn exist(&self) -> bool {
        self.maven.is_some() || self.gradle.is_some()
    }

    pub fn find(&self, artifact: &Artifact, suffix: &str) -> Option<PathBuf> {
        let Artifact { group, name, version } =
            Some(artifact).filter(|it| it.is_well_formed() && !it.version.is_empty())?;
        let file = format!("{name}-{version}.{suffix}");
        let in_maven = self.maven.iter().map(|cache| cache.join(group.replace('.', "/")).join(name).join(version));
        // Gradle keeps each file in a folder that is named for its hash.
        let in_gradle =
            self.gradle.iter().flat_map(|cache| self.tree.entries(&cache.join(group).join(name).join(version)));
        in_maven.chain(in_gradle).map(|folder| folder.join(&file)).find(|path| path.is_file())
    }

    /// As `find`, noting a file that is absent.
    pub fn require(&mut self, artifact: &Artifact, suffix: &str) -> Option<PathBuf> {
        let found = self.find(artifact, suffix);
        let Artifact { group, name, version } = artifact;
        self.absent.extend(found.is_none().then(|| format!("{group}:{name}:{version}:{suffix}")));
        found
    }

    /// The jars of every version that Gradle has downloaded.
    pub fn all_versions(&self, artifact: &Artifact) -> Vec<PathBuf> {
        let folders =
            self.gradle.iter().flat_map(|it| self.tree.entries(&it.join(&artifact.group).join(&artifact.name)));
        let versions = folders.filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
        versions.filter_map(|version| self.find(&Artifact { version, ..artifact.clone() }, "jar")).collect()
    }

    pub fn pom_of(&mut self, artifact: &Artifact, depth: usize) -> Option<Rc<Pom>> {
        if !self.poms.contains_key(artifact) {
            self.poms.insert(artifact.clone(), None);
            let pom = self.require(artifact, "pom").and_then(|path| self.pom_at(&path, depth));
            self.poms.insert(artifact.clone(), pom.map(Rc::new));
        }
        self.poms[artifact].clone()
    }

    pub fn pom_at(&mut self, path: &Path, depth: usize) -> Option<Pom> {
        let Written { properties, managed, dependencies } = self.written(path, depth)?;
        let expand = |text: &str| {
            (0..DEEPEST).fold(text.to_owned(), |text, _| {
                let named = text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
                let known =
                    named.and_then(|(before, (name, after))| Some([before, properties.get(name)?, after].concat()));
                known.unwrap_or(text)
            })
        };
        let expanded =
            |it: &Artifact| Artifact { group: expand(&it.group), name: expand(&it.name), version: expand(&it.version) };
        let whole = |it: &Dependency| Dependency { artifact: expanded(&it.artifact), scope: expand(&it.scope), ..*it };
        let own = Artifact {
            group: "${project.groupId}".into(),
            name: "${project.artifactId}".into(),
            version: "${project.version}".into(),
        };
        let mut pom = Pom { own: expanded(&own), has_jar: expand("${project.packaging}") != "pom", ..Pom::default() };
        let (imports, plain): (Vec<_>, Vec<_>) = managed.iter().map(whole).partition(|it| it.scope == "import");
        let imported = imports.iter().filter_map(|bom| self.pom_of(&bom.artifact, depth + 1)).collect::<Vec<_>>();
        for dependency in plain.iter().chain(imported.iter().flat_map(|bom| bom.managed.values())) {
            pom.managed.entry(dependency.artifact.key()).or_insert_with(|| dependency.clone());
        }
        for mut dependency in dependencies.iter().map(whole) {
            if let Some(managed) = pom.managed.get(&dependency.artifact.key()) {
                let own_or = |own: String, given: &String| if own.is_empty() { given.clone() } else { own };
                dependency.artifact.version = own_or(dependency.artifact.version, &managed.artifact.version);
                dependency.scope = own_or(dependency.scope, &managed.scope);
            }
            pom.dependencies.push(dependency);
        }
        Some(pom)
    }

    fn written(&mut self, path: &Path, depth: usize) -> Option<Written> {
        let source = self.tree.read(path).ok().filter(|_| depth < DEEPEST)?;
        let document = parse(&source)?;
        let project = document.root_element();
        let mut written = Written::default();
        let set = |written: &mut Written, name: &str, value: String| {
            written.properties.extend((!value.is_empty()).then(|| (name.to_owned(), value)));
        };
        if let Some(parent) = child(project, "parent") {
            let named = artifact(parent);
            let relative = Some(text(parent, "relativePath")).filter(|it| !it.is_empty()).unwrap_or("..".into());
            let beside = normalize(&path.parent()?.join(relative));
            let beside = if self.tree.is_dir(&beside) { beside.join("pom.xml") } else { beside };
            let is_it = |text: &str| parse(text).is_some_and(|it| artifact(it.root_element()).name == named.name);
            let is_beside = self.tree.read(&beside).is_ok_and(|text| is_it(&text));
            let home = if is_beside { Some(beside) } else { self.require(&named, "pom") };
            written = home.and_then(|home| self.written(&home, depth + 1)).unwrap_or_default();
            for (name, value) in [("groupId", named.group), ("version", named.version)] {
                set(&mut written, &format!("project.parent.{name}"), value.clone());
                set(&mut written, &format!("project.{name}"), value);
            }
        }
        set(&mut written, "project.packaging", "jar".into());
        for name in ["groupId", "artifactId", "version", "packaging"] {
            set(&mut written, &format!("project.{name}"), text(project, name));
        }
        for property in child(project, "properties").iter().flat_map(Node::children).filter(Node::is_element) {
            set(&mut written, property.tag_name().name(), property.text().unwrap_or_default().trim().into());
        }
        // Which of the project's own profiles is active is not known.
        let is_own = path.starts_with(self.tree.root());
        let profiles = child(project, "profiles").filter(|_| is_own).into_iter().flat_map(|all| all.children());
        let own = [project].into_iter().chain(profiles).flat_map(|owner| dependencies(Some(owner)));
        written.dependencies.splice(0..0, own);
        written.managed.splice(0..0, dependencies(child(project, "dependencyManagement")));
        Some(written)
    }
}
