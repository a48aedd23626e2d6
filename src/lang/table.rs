//! Sorted text tables from `config/`, searched in place so that a large one costs nothing to start with.

use memchr::memmem;

/// Records sorted by the bytes of their keys. A record's key runs to its first tab or line end; the rest is its value.
#[derive(Clone, Copy)]
pub struct Table {
    text: &'static str,
    separator: &'static str,
}

impl Table {
    /// One record a line, after a first line that says where the table is from.
    pub const fn lines(text: &'static str) -> Self {
        Self { text, separator: "\n" }
    }

    /// Records of many lines, each headed by a line `== KEY`, after a heading that says where the table is from.
    pub const fn sections(text: &'static str) -> Self {
        Self { text, separator: "\n== " }
    }

    pub fn heading(self) -> &'static str {
        self.text.split(self.separator).next().unwrap_or_default()
    }

    pub fn get(self, key: &str) -> Option<&'static str> {
        self.starting_with(key).next().filter(|(found, _)| *found == key).map(|(_, value)| value)
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The keys that start with `prefix`, and their values, in order.
    pub fn starting_with(self, prefix: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
        let (mut low, mut high) = (0, self.text.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.records_from(middle).next().is_some_and(|(key, _)| key < prefix) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        self.records_from(low).take_while(move |(key, _)| key.starts_with(prefix))
    }

    /// The records whose separator starts at `offset` or later.
    fn records_from(self, offset: usize) -> impl Iterator<Item = (&'static str, &'static str)> {
        let find =
            move |from: usize| Some(from + memmem::find(self.text.as_bytes().get(from..)?, self.separator.as_bytes())?);
        let mut next = find(offset);
        std::iter::from_fn(move || {
            let start = next? + self.separator.len();
            next = find(start);
            let record = &self.text[start..next.unwrap_or(self.text.len())];
            (!record.is_empty()).then(|| record.split_once(['\t', '\n']).unwrap_or((record, "")))
        })
    }
}
