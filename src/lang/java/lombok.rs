//! The methods that Lombok may write into a class.

use crate::lang::File;

const ACCESSORS: [&str; 4] = ["get", "is", "set", "with"];
const OTHERS: [&str; 6] = ["builder", "toBuilder", "build", "canEqual", "of", "self"];

/// `getOwner`, in a file that has a field `owner`.
pub fn may_generate(method: &str, file: &File) -> bool {
    let has_field = |name: &str| file.facts.defs.iter().any(|def| def.name.eq_ignore_ascii_case(name));
    OTHERS.contains(&method) || ACCESSORS.iter().filter_map(|prefix| method.strip_prefix(prefix)).any(has_field)
}
