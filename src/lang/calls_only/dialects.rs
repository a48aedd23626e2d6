//! What differs between the six languages, beyond the kinds of their nodes.

use super::{CONSTRUCTOR, CallsOnly};
use crate::lang::Policy;
use crate::project::Lang;
use crate::syntax::cst::Syntax;
use crate::table::Table;

const WITH_OVERLOADS: Policy = Policy { overloads_inherit: true, constructors: &[CONSTRUCTOR], ..Policy::STATIC };

pub const C: CallsOnly = CallsOnly {
    lang: Lang::C,
    policy: &Policy { interop_languages: &[Lang::C, Lang::Cpp], includes_text: true, ..Policy::STATIC },
    library: Table::lines(include_str!("../../../config/calls_only/c.txt")),
    import: |node| {
        let path = node.is("preproc_include").then(|| node.field("path").text())?;
        Some(path.trim_matches('"'))
    },
    is_open: |_| false,
    is_foreign: |name| name.starts_with('_') || name.ends_with("_cast"),
};

pub const CPP: CallsOnly = CallsOnly { lang: Lang::Cpp, ..C };

pub const C_SHARP: CallsOnly = CallsOnly {
    lang: Lang::CSharp,
    policy: &WITH_OVERLOADS,
    library: Table::lines(include_str!("../../../config/calls_only/csharp.txt")),
    import: |node| (node.is("using_directive") && node.has("static")).then(|| node.text()),
    is_open: |node| {
        node.has("base_list") || node.children().any(|part| part.is("modifier") && part.text() == "partial")
    },
    is_foreign: |name| name.starts_with("__"),
};

pub const DART: CallsOnly = CallsOnly {
    lang: Lang::Dart,
    policy: &WITH_OVERLOADS,
    library: Table::lines(include_str!("../../../config/calls_only/dart.txt")),
    import: |node| match node.kind() {
        "part_of_directive" => Some(node.text()),
        "uri" => Some(node.text().trim_matches(['"', '\''])),
        _ => None,
    },
    is_open: |_| false,
    is_foreign: |name| name.contains('$'),
};

pub const KOTLIN: CallsOnly = CallsOnly {
    lang: Lang::Kotlin,
    // A call that fits no method of its class goes on to the functions around it.
    policy: &Policy { class_scope_encloses: false, ..WITH_OVERLOADS },
    library: Table::lines(include_str!("../../../config/calls_only/kotlin.txt")),
    import: |node| (node.is("import") && node.has("*")).then(|| node.text()),
    // A lambda or an extension may have a receiver of any type.
    is_open: |node| {
        let is_extension = matches!(node.kind(), "function_declaration" | "property_declaration") && node.has(".");
        node.is("lambda_literal") || node.has("delegation_specifiers") || is_extension
    },
    is_foreign: |name| {
        matches!(name, "copy" | "values" | "valueOf" | "suspend" | "field")
            || name.starts_with("component")
            || crate::lang::java::is_jdk_class(name)
    },
};

/// How Apple's frameworks start their names, as in `NSLog` and `CGRect`.
const FRAMEWORKS: [&str; 14] = ["AV", "CA", "CF", "CG", "CI", "CL", "MK", "NS", "OS", "SK", "Sec", "UI", "WK", "XCT"];

pub const SWIFT: CallsOnly = CallsOnly {
    lang: Lang::Swift,
    policy: &WITH_OVERLOADS,
    library: Table::lines(include_str!("../../../config/calls_only/swift.txt")),
    import: |node| node.is("import_declaration").then(|| node.text()),
    is_open: |node| node.has("inheritance_specifier") || node.has("extension") || makes_unlisted_type(node),
    is_foreign: |name| {
        let is_prefixed =
            |prefix: &&str| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase));
        FRAMEWORKS.iter().any(is_prefixed)
            || name.starts_with(['$', '_'])
            || name.starts_with("Unsafe")
            || name.starts_with("objc_")
    },
};

/// The list of Swift's types is not whole.
fn makes_unlisted_type(node: Syntax) -> bool {
    node.is("call_expression") && node.first().is("simple_identifier") && node.text().starts_with(char::is_uppercase)
}
