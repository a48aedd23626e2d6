//! The methods that Lombok may write into a class.

use crate::lang::File;
use crate::lang::facts::Node;

const ACCESSORS: [&str; 4] = ["get", "is", "set", "with"];
const OTHERS: [&str; 6] = ["builder", "toBuilder", "build", "canEqual", "of", "self"];
/// With one of these annotations, a method may have any name.
const RENAMERS: [&str; 2] = ["Delegate", "ExtensionMethod"];

/// `getOwner`, in a file that has a field `owner`; `setActive`, for `isActive`.
pub fn may_generate(method: &str, file: &File) -> bool {
    let names = |wanted: &[&str]| {
        file.facts.exprs.iter().any(|expr| matches!(&expr.node, Node::Name { name, .. } if wanted.contains(&&**name)))
    };
    // `@Accessors` can take `get` off a method's name, and a prefix off a field's: `owner()`, for `mOwner`.
    let is_trimmed = names(&["Accessors"]);
    let is_field = |field: &str, name: &str| {
        [field, field.trim_start_matches("is")].iter().any(|it| it.eq_ignore_ascii_case(name))
            || (is_trimmed && field.to_lowercase().ends_with(&name.to_lowercase()))
    };
    let has_field = |name: &str| file.facts.defs.iter().any(|def| is_field(&def.name, name));
    OTHERS.contains(&method)
        || ACCESSORS.iter().filter_map(|prefix| method.strip_prefix(prefix)).any(has_field)
        || (is_trimmed && has_field(method))
        || names(&RENAMERS)
}
