//! A table of facts. Read from the cache, its rows are decoded a page at a time, when first asked for: an edit needs
//! a few dozen of the thousands that `builtins.pyi` has.

use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::ser::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const ROWS_PER_PAGE: usize = 8;

/// Only a table that is being built can be changed.
#[derive(Debug, Clone)]
pub struct Rows<T> {
    built: Vec<T>,
    stored: Stored<T>,
}

#[derive(Debug, Clone)]
struct Stored<T> {
    count: usize,
    bytes: Vec<u8>,
    /// Where each page starts in `bytes`, and its rows.
    pages: Vec<(usize, OnceLock<Box<[T]>>)>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Rows<T> {
    fn from(built: Vec<T>) -> Self {
        Self { built, stored: Stored { count: 0, bytes: Vec::new(), pages: Vec::new() } }
    }
}

impl<T: DeserializeOwned> Rows<T> {
    pub fn len(&self) -> usize {
        self.built.len() + self.stored.count
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone {
        self.since(0)
    }

    /// The rows from the one at `first` on.
    pub fn since(&self, first: usize) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone {
        (first..self.len()).map(|at| &self[at])
    }

    pub fn built(&mut self) -> &mut Vec<T> {
        debug_assert_eq!(self.stored.count, 0);
        &mut self.built
    }
}

impl<T: DeserializeOwned> Index<usize> for Rows<T> {
    type Output = T;

    #[inline]
    fn index(&self, at: usize) -> &T {
        self.built.get(at).unwrap_or_else(|| {
            let (start, page) = &self.stored.pages[at / ROWS_PER_PAGE];
            let decode =
                || postcard::from_bytes(&self.stored.bytes[*start..]).expect("the cache has checked its bytes");
            &page.get_or_init(decode)[at % ROWS_PER_PAGE]
        })
    }
}

impl<T: DeserializeOwned> IndexMut<usize> for Rows<T> {
    fn index_mut(&mut self, at: usize) -> &mut T {
        &mut self.built[at]
    }
}

impl<T: Serialize + DeserializeOwned> Serialize for Rows<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (rows, mut starts, mut bytes): (Vec<&T>, _, _) = (self.iter().collect(), Vec::new(), Vec::new());
        for page in rows.chunks(ROWS_PER_PAGE) {
            starts.push(bytes.len());
            bytes = postcard::to_extend(page, bytes).map_err(S::Error::custom)?;
        }
        (rows.len(), starts, serde_bytes::Bytes::new(&bytes)).serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for Rows<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (count, starts, bytes): (usize, Vec<usize>, serde_bytes::ByteBuf) = Deserialize::deserialize(deserializer)?;
        let pages = starts.into_iter().map(|start| (start, OnceLock::new())).collect();
        Ok(Self { built: Vec::new(), stored: Stored { count, bytes: bytes.into_vec(), pages } })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_rows_read_as_they_were_built_in_any_order() {
        for count in [0, 1, ROWS_PER_PAGE, 3 * ROWS_PER_PAGE + 1] {
            let names: Vec<String> = (0..count).map(|at| "name".repeat(at)).collect();
            let rows = Rows::from(names.clone());
            let stored: Rows<String> = postcard::from_bytes(&postcard::to_stdvec(&rows).unwrap()).unwrap();
            (0..count).rev().for_each(|at| assert_eq!(stored[at], names[at]));
            assert!(stored.iter().eq(&names));
            assert!(stored.since(2).eq(names.iter().skip(2)));
        }
    }
}
