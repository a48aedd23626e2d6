//! The methods that Lombok may write into a class.

use crate::lang::File;
use crate::lang::facts::Node;

const ACCESSORS: [&str; 4] = ["get", "is", "set", "with"];
const OTHERS: [&str; 6] = ["builder", "toBuilder", "build", "canEqual", "of", "self"];
/// With one of these annotations, a method may have any name.
const RENAMERS: [&str; 3] = ["Accessors", "Delegate", "ExtensionMethod"];

/// `getOwner`, in a file that has a field `owner`; `setActive`, for `isActive`.
pub fn may_generate(method: &str, file: &File) -> bool {
    let is_field = |field: &str, name: &str| {
        [field, field.trim_start_matches("is")].iter().any(|it| it.eq_ignore_ascii_case(name))
    };
    let has_field = |name: &str| file.facts.defs.iter().any(|def| is_field(&def.name, name));
    let renames = |node: &Node| matches!(node, Node::Name { name, .. } if RENAMERS.contains(&&**name));
    OTHERS.contains(&method)
        || ACCESSORS.iter().filter_map(|prefix| method.strip_prefix(prefix)).any(has_field)
        || file.facts.exprs.iter().any(|expr| renames(&expr.node))
}
