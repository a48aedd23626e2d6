//! Paths as reports give them: text, from the root, with `/`. A byte that is not UTF-8 is spelt `\xE9`.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

/// The text for the bytes of a path. `on_disk` gives them back.
pub fn spelt(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        match chunk.valid() {
            // Setting a search up costs more than copying, and git lists thousands of paths.
            plain if !plain.contains('\\') => text += plain,
            other => text += &other.replace("\\x", "\\x5Cx"),
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}

/// The bytes that a spelt path stands for.
pub fn unspelt(text: &[u8]) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let [first, tail @ ..] = rest {
        let digits = rest.strip_prefix(b"\\x").and_then(|after| hex::decode(after.get(..2)?).ok());
        let escaped = digits.map(|byte| byte[0]).filter(|byte| !byte.is_ascii() || *byte == b'\\');
        bytes.push(escaped.unwrap_or(*first));
        rest = if escaped.is_some() { &rest[4..] } else { tail };
    }
    bytes
}

/// What to hand the system for a path that ends in a spelt one.
pub fn on_disk(path: &Path) -> Cow<'_, Path> {
    #[cfg(unix)]
    if let bytes = path.as_os_str().as_encoded_bytes()
        && bytes.contains(&b'\\')
    {
        return PathBuf::from(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(unspelt(bytes))).into();
    }
    path.into()
}

/// `path` from `root`. A part that is text already is taken as spelt.
pub fn relative_to(root: &Path, path: &Path) -> Option<String> {
    let part = |part: &'_ std::ffi::OsStr| part.to_str().map_or_else(|| spelt(part.as_encoded_bytes()), str::to_owned);
    Some(path.strip_prefix(root).ok()?.iter().map(part).collect::<Vec<_>>().join("/"))
}

/// Whether `path` is `folder` or lies below it. The root is the empty folder.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Resolves `.` and `..` without touching the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders that hold a path, from its own to the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| folder_of(path))).skip(1)
}

/// Where `way` leads from a folder. None if that is outside the root.
pub fn inside(folder: &str, way: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(way.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// What `inside` takes to get from a folder to a path.
pub fn way(folder: &str, path: &str) -> String {
    let mut starts = [folder].into_iter().chain(folders_above(folder)).enumerate();
    let (steps, shared) = starts.find(|(_, start)| is_within(path, start)).unwrap_or_default();
    "../".repeat(steps) + path[shared.len()..].trim_start_matches('/')
}

pub fn joined(folder: &Path, relative: &str) -> PathBuf {
    normalize(&folder.join(relative))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_way_leads_from_a_folder_to_a_path() {
        for (folder, path, expected) in [("a/b", "a/c/d", "../c/d"), ("", "a", "a"), ("a", "ab/c", "../ab/c")] {
            assert_eq!((&*way(folder, path), inside(folder, expected).as_deref()), (expected, Some(path)));
        }
        assert_eq!(inside("a", "../../b"), None);
    }

    #[test]
    fn any_bytes_are_spelt_and_read_back() {
        assert_eq!(spelt(b"caf\xe9/a.py"), "caf\\xE9/a.py");
        assert_eq!(spelt("文 件.py".as_bytes()), "文 件.py");
        for bytes in [&b"caf\xe9"[..], b"a\\xE9", b"\\\xff\\x", b"a\\b", b"\\x5C"] {
            assert_eq!(unspelt(spelt(bytes).as_bytes()), bytes);
        }
    }
}
