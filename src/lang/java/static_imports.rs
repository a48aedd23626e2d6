//! What `import static org.junit.Assert.*` and the like bring in from a jar.

use crate::lang::File;
use crate::lang::notes::Topic;
use crate::table::Table;

const MEMBERS: Table = Table::lines(include_str!("../../../config/java/static_imports.txt"));

pub fn is_listed(class: &str) -> bool {
    MEMBERS.has(class)
}

/// Each release of these libraries adds assertions, so the list cannot have them all.
pub fn may_supply(method: &str, file: &File) -> bool {
    let has_it = |members: &str| method.starts_with("assert") || members.split(' ').any(|member| member == method);
    file.facts.noted(Topic::StaticWildcard).filter_map(|class| MEMBERS.get(class)).any(has_it)
}
