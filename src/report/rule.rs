use serde::{Deserialize, Serialize};

use super::Severity;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Names,
    Prose,
    Shortcuts,
    Documents,
}

macro_rules! rules {
    ($($variant:ident $id:literal $family:ident $severity:ident,)*) => {
        /// Every kind of finding. `guard rules` explains each.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[serde(rename = $id)] $variant,)*
        }

        impl Rule {
            pub(crate) const ALL: &[Rule] = &[$(Self::$variant,)*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            pub(crate) fn family(self) -> Family {
                match self { $(Self::$variant => Family::$family,)* }
            }

            pub(crate) fn default_severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity,)* }
            }
        }
    };
}

rules! {
    UndefinedName "undefined-name" Names Error,
    MissingImport "missing-import" Names Error,
    UnknownMember "unknown-member" Names Error,
    UnknownModule "unknown-module" Names Error,
    UnknownArgument "unknown-argument" Names Error,
    ArgumentCount "argument-count" Names Error,
    NotCallable "not-callable" Names Error,
    NotIterable "not-iterable" Names Error,
    SyntaxError "syntax-error" Names Error,
    UnknownPackage "unknown-package" Names Warning,
    Oversold "oversold" Prose Error,
    Fabricated "fabricated" Prose Error,
    StubMarker "stub-marker" Prose Warning,
    FabricatedUrl "fabricated-url" Prose Warning,
    ElidedCode "elided-code" Shortcuts Error,
    StubBody "stub-body" Shortcuts Warning,
    PlaceholderValue "placeholder-value" Shortcuts Warning,
    ErrorSwallowed "error-swallowed" Shortcuts Warning,
    TestRemoved "test-removed" Shortcuts Warning,
    TestSkipped "test-skipped" Shortcuts Warning,
    TestWeakened "test-weakened" Shortcuts Warning,
    TestVacuous "test-vacuous" Shortcuts Warning,
    TestSpecialCased "test-special-cased" Shortcuts Warning,
    CheckSuppressed "check-suppressed" Shortcuts Warning,
    GateLoosened "gate-loosened" Shortcuts Warning,
    ContractBroken "contract-broken" Documents Error,
    SchemaViolation "schema-violation" Documents Error,
    PluginConformance "plugin-conformance" Documents Error,
    UnknownReference "unknown-reference" Documents Warning,
}

impl Rule {
    pub(crate) fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }

    /// The name that older tools give a prose rule.
    pub(crate) fn group(self) -> Option<&'static str> {
        crate::compat::names::group_of(self)
    }

    /// A contract, a schema or a specification is the user's own demand, and no guess of guard's.
    pub(crate) fn can_be_dismissed(self) -> bool {
        self.family() != Family::Documents || self == Self::UnknownReference
    }

    /// By id or by group.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::from_id(name).or_else(|| Self::ALL.iter().copied().find(|rule| rule.group() == Some(name)))
    }

    /// What the rule finds, in a sentence, and the rest of its manual in Markdown.
    pub(crate) fn manual(self) -> (&'static str, &'static str) {
        const MANUAL: &str = include_str!("../../config/rules.md");
        let page = MANUAL.split("\n## ").find_map(|page| page.strip_prefix(self.id())?.strip_prefix("\n\n"));
        page.and_then(|page| page.trim_end().split_once("\n\n")).unwrap_or_default()
    }
}
