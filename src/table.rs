//! The text tables of `config/`: sorted records, split when first asked, and lists under `[headings]`.

use std::sync::LazyLock;

use elsa::sync::FrozenMap;
use flate2::bufread::DeflateDecoder;
use memchr::{memchr2, memmem};
use serde::de::DeserializeOwned;

/// A key and its value.
type Record = (&'static str, &'static str);

#[derive(Clone, Copy)]
enum Source {
    Plain(&'static str),
    /// As `build.rs` has compressed it.
    Packed(&'static [u8]),
}

/// The text that `build.rs` has compressed to these bytes. It is kept once it has been asked for.
pub fn unpacked(bytes: &'static [u8]) -> &'static str {
    static TEXTS: LazyLock<FrozenMap<usize, Box<str>>> = LazyLock::new(FrozenMap::new);
    TEXTS.get(&bytes.as_ptr().addr()).unwrap_or_else(|| {
        let text = std::io::read_to_string(DeflateDecoder::new(bytes)).expect("build.rs packs text");
        TEXTS.insert(bytes.as_ptr().addr(), text.into())
    })
}

/// Records sorted by the bytes of their keys. A record's key runs to its first tab or line end; the rest is its value.
#[derive(Clone, Copy)]
pub struct Table {
    source: Source,
    separator: &'static str,
}

impl Table {
    /// One record a line, after a first line that says where the table is from.
    pub const fn lines(text: &'static str) -> Self {
        Self { source: Source::Plain(text), separator: "\n" }
    }

    /// Records of many lines, each headed by a line `== KEY`, after a heading that says where the table is from.
    pub const fn sections(text: &'static str) -> Self {
        Self { source: Source::Plain(text), separator: "\n== " }
    }

    /// As `sections`, for a table that is large enough to be compressed.
    pub const fn packed_sections(bytes: &'static [u8]) -> Self {
        Self { source: Source::Packed(bytes), separator: "\n== " }
    }

    fn text(self) -> &'static str {
        match self.source {
            Source::Plain(text) => text,
            Source::Packed(bytes) => unpacked(bytes),
        }
    }

    pub fn heading(self) -> &'static str {
        self.text().split(self.separator).next().unwrap_or_default()
    }

    pub fn get(self, key: &str) -> Option<&'static str> {
        self.starting_with(key).next().filter(|(found, _)| *found == key).map(|(_, value)| value)
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Whether any key or value holds this word.
    pub fn has_word(self, word: &str) -> bool {
        crate::project::text::find_word(self.text(), word).is_some()
    }

    /// The keys that start with `prefix`, and their values, in order.
    pub fn starting_with(self, prefix: &str) -> impl Iterator<Item = Record> {
        let records = self.records();
        let first = records.partition_point(|(key, _)| *key < prefix);
        records[first..].iter().copied().take_while(move |(key, _)| key.starts_with(prefix))
    }

    fn records(self) -> &'static [Record] {
        static SPLIT: LazyLock<FrozenMap<(usize, usize), Vec<Record>>> = LazyLock::new(FrozenMap::new);
        let all = self.text();
        let identity = (all.as_ptr().addr(), all.len());
        SPLIT.get(&identity).unwrap_or_else(|| {
            let places: Vec<usize> = memmem::find_iter(all.as_bytes(), self.separator).collect();
            let ends = places.iter().copied().skip(1).chain([all.len()]);
            let texts = places.iter().zip(ends).map(|(place, end)| &all[place + self.separator.len()..end]);
            let split = |text: &'static str| {
                memchr2(b'\t', b'\n', text.as_bytes()).map_or((text, ""), |end| (&text[..end], &text[end + 1..]))
            };
            SPLIT.insert(identity, texts.filter(|text| !text.is_empty()).map(split).collect())
        })
    }
}

/// A TOML file of `config/`. It goes by way of one JSON value, so that TOML's reader is not compiled for each type.
pub fn from_toml<T: DeserializeOwned>(text: &'static str) -> T {
    let value = toml::from_str(text).expect("a table of config/ is TOML");
    serde_json::from_value(value).expect("a table of config/ has the fields that are read")
}

/// The entries under `[name]` in a table of `config/`.
pub fn section<'t>(table: &'t str, name: &str) -> impl Iterator<Item = &'t str> {
    let body = table.split_once(&format!("\n[{name}]\n")).map_or("", |(_, body)| body);
    debug_assert!(!body.is_empty(), "no section {name}");
    let is_heading = |line: &str| line.starts_with('[') && line.ends_with(']');
    body.lines().take_while(move |line| !is_heading(line)).filter(|line| !line.is_empty() && !line.starts_with("# "))
}
