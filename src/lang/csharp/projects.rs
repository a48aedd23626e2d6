//! A `.csproj` with the `Directory.Build.props` above it: the usings, framework and packages of the files below.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::namespaces::{HAS_GLOBAL_USING, standard_release};
use super::restored::Restored;
use crate::lang::unread::is_in_files_like;
use crate::lang::{File, Files};
use crate::project::{Lang, normalize};

const IMPLICIT_USINGS: &str =
    "System System.Collections.Generic System.IO System.Linq System.Net.Http System.Threading System.Threading.Tasks";
const HOSTING_USINGS: &str = "Microsoft.Extensions.Configuration Microsoft.Extensions.DependencyInjection \
    Microsoft.Extensions.Hosting Microsoft.Extensions.Logging";
const WEB_USINGS: &str = "Microsoft.AspNetCore.Builder Microsoft.AspNetCore.Hosting Microsoft.AspNetCore.Http \
    Microsoft.AspNetCore.Routing System.Net.Http.Json";
const SHARED_FILES: [&str; 3] = ["Directory.Build.props", "Directory.Build.targets", "Directory.Packages.props"];
const IMPORTED_FILES: &[&str] = &[".projitems", ".props", ".targets"];
const PLAIN_SDK: &str = "Microsoft.NET.Sdk";
pub const WEB_SDK: &str = "Microsoft.NET.Sdk.Web";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packages {
    None,
    Read,
    Unread,
}

pub struct Project {
    /// None for a file that no project holds.
    folder: Option<PathBuf>,
    /// The namespaces that the build brings into every file.
    pub usings: Vec<String>,
    /// The build may bring more into reach than these.
    pub has_unread_usings: bool,
    /// It is for .NET Framework, Unity, a platform or a newer .NET, which may have what guard's stubs lack.
    pub has_other_framework: bool,
    pub packages: Packages,
}

/// The elements of a project file and of those that it shares with its neighbours. Conditions are ignored.
#[derive(Default)]
pub struct Elements(Vec<Element>);

pub struct Element {
    tag: String,
    /// Its `Include` or `Sdk`, or else its text.
    value: String,
    /// `<Using Include="A" Static="true" />`, or one with an `Alias`.
    is_special: bool,
}

impl Elements {
    pub fn of(project: &Path, files: &dyn Files) -> Arc<Self> {
        files.remember(&project.to_string_lossy(), || {
            let above = project.ancestors().skip(1).take_while(|folder| folder.starts_with(files.tree().top()));
            let shared = above.flat_map(|folder| SHARED_FILES.map(|name| folder.join(name)));
            let texts =
                [project.to_path_buf()].into_iter().chain(shared).filter_map(|path| files.tree().read(&path).ok());
            let mut elements = Vec::new();
            for text in texts {
                let Ok(document) = roxmltree::Document::parse(&text) else {
                    elements.push(Element { tag: "Import".into(), value: String::new(), is_special: false });
                    continue;
                };
                let written = document.descendants().filter(|node| node.is_element() && !node.has_attribute("Remove"));
                elements.extend(written.map(|node| {
                    Element {
                        tag: node.tag_name().name().into(),
                        value: node
                            .attribute("Include")
                            .or(node.attribute("Sdk"))
                            .or(node.text())
                            .unwrap_or_default()
                            .trim()
                            .into(),
                        is_special: node.has_attribute("Static") || node.has_attribute("Alias"),
                    }
                }));
            }
            Self(elements)
        })
    }

    pub fn values<'e>(&'e self, tag: &'e str) -> impl Iterator<Item = &'e str> {
        self.0.iter().filter(move |element| element.tag == tag).map(|element| element.value.as_str())
    }

    fn has(&self, tags: &[&str]) -> bool {
        self.0.iter().any(|element| tags.contains(&&*element.tag))
    }

    pub fn sdk(&self) -> &str {
        self.values("Project").next().unwrap_or_default()
    }

    pub fn frameworks(&self) -> impl Iterator<Item = &str> {
        self.values("TargetFramework")
            .chain(self.values("TargetFrameworks"))
            .flat_map(|list| list.split(';'))
            .filter(|it| !it.is_empty())
    }
}

impl Project {
    pub fn around(file: &File, files: &dyn Files) -> Arc<Self> {
        Self::holding(file.folder(), files)
    }

    fn holding(folder: &Path, files: &dyn Files) -> Arc<Self> {
        struct Home(Arc<Project>);
        let home = files.remember(&folder.to_string_lossy(), || {
            let has_suffix = |path: &PathBuf, suffix: &str| path.extension().is_some_and(|it| it == suffix);
            let entries = files.tree().entries(folder);
            let is_unity = entries.iter().any(|path| {
                has_suffix(path, "asmdef") || has_suffix(path, "meta") || path.ends_with("ProjectSettings")
            });
            let above = folder.parent().filter(|above| above.starts_with(files.tree().top()));
            Home(match (entries.iter().find(|path| has_suffix(path, "csproj")), above) {
                _ if is_unity => Arc::new(Self::absent(true, files)),
                (Some(project), _) => Self::at(project, files),
                (None, Some(above)) => Self::holding(above, files),
                (None, None) => Arc::new(Self::absent(false, files)),
            })
        });
        home.0.clone()
    }

    /// A file outside every project is a snippet if there are none, and else may be linked into any of them.
    fn absent(is_unity: bool, files: &dyn Files) -> Self {
        let is_linked = !is_unity && files.paths().iter().any(|path| path.ends_with(".csproj"));
        Self {
            folder: None,
            usings: IMPLICIT_USINGS.split(' ').map(String::from).collect(),
            has_unread_usings: is_linked,
            has_other_framework: is_unity,
            packages: if is_unity || is_linked { Packages::Unread } else { Packages::None },
        }
    }

    pub fn at(path: &Path, files: &dyn Files) -> Arc<Self> {
        files.remember(&path.to_string_lossy(), || {
            let own = Elements::of(path, files);
            let is_implicit =
                own.has(&["Import"]) || own.values("ImplicitUsings").any(|it| !matches!(it, "disable" | "false"));
            let lists: &[&str] = match own.sdk() {
                _ if !is_implicit || own.sdk().is_empty() => &[],
                "Microsoft.NET.Sdk.Worker" => &[IMPLICIT_USINGS, HOSTING_USINGS],
                WEB_SDK | "Microsoft.NET.Sdk.BlazorWebAssembly" => &[IMPLICIT_USINGS, HOSTING_USINGS, WEB_USINGS],
                _ => &[IMPLICIT_USINGS],
            };
            let written = own.values("Using").flat_map(|list| list.split(';'));
            // `net8.0` and `netstandard2.1`, but neither `net48` nor `net8.0-windows`.
            let is_covered = |framework: &str| {
                let release =
                    framework.strip_prefix("net").and_then(|rest| rest.strip_suffix(".0")?.parse::<u32>().ok());
                framework.starts_with("netstandard") || release.is_some_and(|release| release <= standard_release())
            };
            let has_toolkit = own.has(&["UseMaui", "UseWPF", "UseWindowsForms", "UseWinUI"]);
            Self {
                folder: path.parent().map(Path::to_path_buf),
                usings: lists
                    .iter()
                    .flat_map(|list| list.split_whitespace())
                    .chain(written)
                    .map(String::from)
                    .collect(),
                has_unread_usings: (has_toolkit && is_implicit)
                    || !(own.sdk().is_empty() || own.sdk().starts_with(PLAIN_SDK))
                    || (own.has(&["Import"]) && is_in_files_like("<Using ", IMPORTED_FILES, files))
                    || own.0.iter().any(|element| element.tag == "Using" && element.is_special),
                has_other_framework: has_toolkit
                    || own.frameworks().next().is_none()
                    || !own.frameworks().all(is_covered),
                packages: packages_of(path, files),
            }
        })
    }

    /// The files whose `global using` directives hold in `file`.
    pub fn with_global_usings<'i>(&self, file: &'i File, files: &'i dyn Files) -> Vec<&'i File> {
        let is_shared = |other: &&File| {
            let home = &Self::around(other, files).folder;
            other.path != file.path && (home.is_none() || *home == self.folder)
        };
        let others = files.declaring(HAS_GLOBAL_USING, Lang::CSharp).into_iter().filter(is_shared);
        others.chain((!file.is_library).then_some(file)).collect()
    }
}

/// A project has the packages of those that it refers to.
fn packages_of(project: &Path, files: &dyn Files) -> Packages {
    let (mut pending, mut seen) = (vec![project.to_path_buf()], BTreeSet::new());
    let mut has_any = false;
    while let Some(path) = pending.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let elements = Elements::of(&path, files);
        if elements.has(&["COMReference", "Import", "Reference"]) || !elements.sdk().starts_with(PLAIN_SDK) {
            return Packages::Unread;
        }
        has_any |= elements.sdk() != PLAIN_SDK
            || elements.has(&["FrameworkReference", "GlobalPackageReference", "PackageReference"]);
        let folder = path.parent().unwrap_or(&path);
        let is_outside = |source: &str| {
            source.starts_with('$')
                || !normalize(&folder.join(source.replace('\\', "/"))).starts_with(files.tree().root())
        };
        if elements.values("Compile").any(is_outside) {
            return Packages::Unread;
        }
        pending
            .extend(elements.values("ProjectReference").map(|other| normalize(&folder.join(other.replace('\\', "/")))));
    }
    match has_any {
        false => Packages::None,
        true if Restored::of(files).is_whole(project) => Packages::Read,
        true => Packages::Unread,
    }
}
