//! One call's arguments, and its project.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::locate::Locator;
use super::reply;
use crate::project::{Lang, Project, Text, text};

const NO_PROJECT: &str = "guard cannot tell which project is meant: pass its absolute path as `root`";

pub struct Call {
    pub arguments: Map<String, Value>,
    pub locator: Locator,
    pub cancel: Arc<AtomicBool>,
}

impl Call {
    pub fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let given = self.arguments.get(name).filter(|value| !value.is_null());
        given.map(|value| T::deserialize(value).with_context(|| format!("the argument `{name}` is wrong"))).transpose()
    }

    pub fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.optional(name)?.with_context(|| format!("the argument `{name}` is required"))
    }

    /// A string, where an empty one is as good as none.
    pub fn word(&self, name: &str) -> Result<Option<String>> {
        Ok(self.optional::<String>(name)?.filter(|word| !word.is_empty()))
    }

    /// A list of strings, or a lone one.
    pub fn list(&self, name: &str) -> Result<Option<Vec<String>>> {
        match self.arguments.get(name) {
            Some(Value::String(only)) => Ok(Some(vec![only.clone()])),
            _ => self.optional(name),
        }
    }

    /// Text to check, read as a file would be.
    pub fn text(&self, name: &str) -> Result<Text> {
        let given: String = self.required(name)?;
        let most = text::MAX_FILE_BYTES;
        ensure!(given.len() as u64 <= most, "`{name}` is larger than {} MiB", most >> 20);
        text::decode(given.as_bytes()).with_context(|| format!("cannot read `{name}`"))
    }

    /// A JSON value, which may come as its text.
    pub fn document<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        match self.arguments.get(name) {
            Some(Value::String(json)) => serde_json::from_str(json).with_context(|| format!("cannot read `{name}`")),
            _ => self.required(name),
        }
    }

    pub fn language(&self) -> Result<Option<Lang>> {
        Lang::asked_for(self.word("language")?.as_deref())
    }

    /// The file that the call is about.
    pub fn path(&self) -> Result<Option<PathBuf>> {
        Ok(self.word("path")?.or(self.word("file_path")?).map(PathBuf::from))
    }

    pub fn project(&self) -> Result<Project> {
        self.find_project()?.context(NO_PROJECT)
    }

    /// For a check of text, which means something without a project too. The result then says so.
    pub fn with_any_project(&self, work: impl FnOnce(Project) -> Result<Value>) -> Result<Value> {
        if let Some(project) = self.find_project()? {
            return work(project);
        }
        let empty = tempfile::tempdir()?;
        let mut result = work(self.locator.open(empty.path())?)?;
        reply::add_note(&mut result, &format!("this was done without a project, and not logged; {NO_PROJECT}"));
        result["root"] = Value::Null;
        Ok(result)
    }

    fn find_project(&self) -> Result<Option<Project>> {
        if let Some(root) = self.word("root")?.or(self.word("root_path")?) {
            let base = if Path::new(&root).is_absolute() { None } else { self.locator.find(None)? };
            let root = base.map_or_else(|| PathBuf::from(&root), |base| base.root.join(&root));
            ensure!(root.is_absolute(), NO_PROJECT);
            ensure!(root.is_dir(), "the root {} is not a folder", root.display());
            return self.locator.find(Some(&root));
        }
        let inside = self.path()?.or(self.word("cwd")?.map(PathBuf::from));
        self.locator.find(inside.as_deref().filter(|path| path.is_absolute()))
    }
}
