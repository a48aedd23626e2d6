//! Tests that never reach the code: each name in them is a literal of their own, a mock, or a part of the language.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Case;
use crate::project::Lang;
use crate::shortcuts::source::{Kind, Source};
use crate::shortcuts::table::{KEYWORDS, Words};

static BUILT_IN: Words = Words::named("built-in names");
static BUILT_IN_MEMBERS: Words = Words::named("built-in members");
static PYTHON_BUILT_IN: Words = Words::named("python built-in names");
static ASSERTIONS: Words = Words::named("standard assertions");
static MOCK_MAKERS: Words = Words::named("mock makers");
static MOCK_TOOLS: Words = Words::named("mock tools");
static PATCHERS: Words = Words::named("patchers");
static PASSING_ON: Words = Words::named("passing on");
/// A longer test does something.
const LONGEST: usize = 400;

/// `patch("cart.total")`, `vi.spyOn(cart, "total")`.
struct Patch<'s> {
    owner: &'s str,
    name: &'s str,
    /// The tokens that name the owner, if it is not in the string.
    target: Range<usize>,
}

struct Reader<'r, 's> {
    source: &'s Source<'s>,
    case: &'r Case<'s>,
    patches: Vec<Patch<'s>>,
    /// Each name that the test binds, with the tokens of its value.
    locals: FxHashMap<&'s str, Range<usize>>,
}

/// What to say of such a test, after its name.
pub fn reason(case: &Case) -> Option<&'static str> {
    let (source, whole) = (case.source, case.test.whole.clone());
    let passes_on = || whole.clone().any(|at| PASSING_ON.has(source.at(at)));
    if case.assertions.is_empty() || whole.len() > LONGEST || source.lang == Lang::Bash || passes_on() {
        return None;
    }
    let patches = whole.clone().filter_map(|at| patch_at(source, at)).collect();
    let reader = Reader { source, case, patches, locals: locals(case) };
    let mut words = case.test.body.clone().filter(|at| !reader.is_only_named(*at));
    if !words.all(|at| reader.is_own(at)) {
        return None;
    }
    if case.test.body.clone().any(|at| reader.is_patched(at)) {
        Some("patches the very function that it calls, so it cannot fail")
    } else if reader.locals.keys().any(|name| reader.is_mock(name)) {
        Some("checks only its own mock, so it cannot fail")
    } else {
        // With a patch and nothing else, it is the patching that is tested.
        (!reader.locals.is_empty() && reader.patches.is_empty())
            .then_some("checks only its own values, so it cannot fail")
    }
}

fn is_member(source: &Source, at: usize) -> bool {
    matches!(source.before(at, 1), "." | "?." | "::" | "->")
}

fn patch_at<'s>(source: &Source<'s>, at: usize) -> Option<Patch<'s>> {
    // `vi.mocked(total).mockReturnValue(3)`
    if source.at(at) == "mocked" && source.at(at + 3) == ")" && source.at(at + 5).starts_with("mock") {
        return Some(Patch { owner: "", name: source.at(at + 2), target: at + 2..at + 3 });
    }
    let is_patcher = PATCHERS.has(source.at(at)) && source.at(at + 1) == "(";
    // An HTTP client has a `patch` too.
    let is_of_library = !is_member(source, at) || MOCK_TOOLS.has(source.before(at, 2));
    // A spy calls the real function until it is told otherwise.
    let end = source.past(at + 1);
    let is_replaced = source.at(at) != "spyOn" || (source.at(end) == "." && source.at(end + 1).starts_with("mock"));
    let text = source.outermost(at + 2..end.min(source.tokens.len())).find(|it| source.tokens[*it].kind == Kind::Text);
    let text = text.filter(|_| is_patcher && is_of_library && is_replaced)?;
    if text == at + 2 {
        let mut parts = source.tokens[text].content().rsplit('.');
        return Some(Patch { name: parts.next()?, owner: parts.next()?, target: at..at });
    }
    Some(Patch { owner: source.before(text, 2), name: source.tokens[text].content(), target: at + 2..text })
}

fn locals<'s>(case: &Case<'s>) -> FxHashMap<&'s str, Range<usize>> {
    let (source, body) = (case.source, &case.test.body);
    let is_of_lambda = |at: usize| {
        let earlier = (body.start..at).rev().take(8).map(|it| source.at(it));
        earlier.take_while(|text| *text != ":").any(|text| text == "lambda")
    };
    let binding = |at: usize| match (source.before(at, 1), source.at(at + 1)) {
        _ if is_of_lambda(at) => Some(at..at),
        ("." | "->" | "(" | ",", _) => None,
        (_, "=" | ":=" | "<-") => Some(at + 2..source.statement_end(at + 2, body.end).max(at + 2)),
        // `with patch("a.b") as fake`
        ("as", _) if source.lang == Lang::Python && at >= 2 => {
            Some(source.tokens[at - 2].partner.saturating_sub(1)..at - 1)
        }
        _ => None,
    };
    let words = body.clone().filter(|at| source.tokens[*at].kind == Kind::Word);
    let mut locals: FxHashMap<&str, Range<usize>> = FxHashMap::default();
    for (at, value) in words.filter_map(|at| Some((at, binding(at)?))) {
        // In `output = output.strip()`, it came from outside.
        let is_use = |other: usize| other != at && source.at(other) == source.at(at) && !is_member(source, other);
        if locals.contains_key(source.at(at)) || !(case.test.at + 1..value.end).any(is_use) {
            locals.insert(source.at(at), value);
        }
    }
    // Each `@patch` hands the test a mock.
    let decorators = (case.test.whole.start..case.test.at).filter(|at| patch_at(source, *at).is_some()).rev();
    let is_parameter = |at: &usize| matches!(source.before(*at, 1), "(" | ",") && source.tokens[*at].kind == Kind::Word;
    let parameters = (case.test.at + 1..body.start).filter(is_parameter).filter(|at| source.at(*at) != "self");
    locals.extend(parameters.zip(decorators).map(|(parameter, patcher)| (source.at(parameter), patcher..patcher + 1)));
    locals
}

impl Reader<'_, '_> {
    /// The first token of the chain that leads to this one: `cart`, in `cart.items().first`.
    fn root_of(&self, mut at: usize) -> usize {
        let source = self.source;
        while is_member(source, at) && at >= 2 {
            at -= 2;
            while source.tokens[at].partner < at && matches!(source.at(at), ")" | "]") {
                let opening = source.tokens[at].partner;
                let follows_value = opening > 0 && !source.tokens[opening].starts_line && {
                    let previous = &source.tokens[opening - 1];
                    previous.partner < opening - 1
                        || is_member(source, opening - 1)
                        || (previous.kind == Kind::Word && !KEYWORDS.has(previous.text))
                };
                if !follows_value {
                    return opening;
                }
                at = opening - 1;
            }
        }
        at
    }

    fn is_mock(&self, name: &str) -> bool {
        let is_maker = |at: usize| {
            let is_of_library = !is_member(self.source, at) || MOCK_TOOLS.has(self.source.before(at, 2));
            is_of_library && (MOCK_MAKERS.has(self.source.at(at)) || PATCHERS.has(self.source.at(at)))
        };
        self.locals.get(name).is_some_and(|value| self.source.outermost(value.clone()).take(6).any(is_maker))
    }

    /// The class of a local that is made by `Cart()` or `new Cart()`.
    fn class_of(&self, name: &str) -> Option<&str> {
        let start = self.locals.get(name)?.start;
        let class = start + usize::from(self.source.at(start) == "new");
        (self.source.at(class + 1) == "(").then(|| self.source.at(class))
    }

    /// Whether this is the use of a function that the test has replaced: `total`, in `cart.total()`.
    fn is_patched(&self, at: usize) -> bool {
        let source = self.source;
        if !is_member(source, at) || at < 2 {
            let is_it = |patch: &Patch| patch.owner.is_empty() && patch.name == source.at(at);
            return source.at(at + 1) == "(" && self.patches.iter().any(is_it);
        }
        // `Cart().total()`
        let receiver =
            if source.at(at - 2) == ")" { source.before(source.tokens[at - 2].partner, 1) } else { source.at(at - 2) };
        self.patches.iter().filter(|patch| patch.name == source.at(at)).any(|patch| {
            // A local `client` is not the module in `patch("app.client.get")`.
            let is_same = patch.owner == receiver && (!patch.target.is_empty() || !self.locals.contains_key(receiver));
            is_same || self.class_of(receiver) == Some(patch.owner)
        })
    }

    /// Whether a token only says what is replaced or imitated, so that none of its behaviour is tested.
    fn is_only_named(&self, at: usize) -> bool {
        let (source, body) = (self.source, self.case.test.body.clone());
        let leads_to_patched = |from: usize| {
            let chain = source.outermost(from..body.end).skip(1);
            let mut links = chain.take_while(|it| matches!(source.at(*it), "." | "(") || is_member(source, *it));
            self.is_patched(from) || links.any(|it| self.is_patched(it))
        };
        // What a mock is called with makes no difference to its answer.
        let is_argument = |it: usize| {
            (body.start + 1..it)
                .any(|open| source.at(open) == "(" && source.past(open) > it && self.is_patched(open - 1))
        };
        let is_target = |it: usize| self.patches.iter().any(|patch| patch.target.contains(&it)) || is_argument(it);
        let is_mere_owner = |(name, value): (&&str, &Range<usize>)| {
            let mut uses = (value.end..body.end).filter(|it| source.at(*it) == *name).peekable();
            value.contains(&at) && uses.peek().is_some() && uses.all(|it| is_target(it) || leads_to_patched(it))
        };
        // `Cart cart = mock(Cart.class)`, `Mock(spec=Cart)`
        let is_imitated = || {
            let is_type = source.at(at).starts_with(char::is_uppercase) && source.at(at + 1) != "(";
            let declares = |(name, value): (&&str, &Range<usize>)| {
                self.is_mock(name) && (value.contains(&at) || (at + 3 == value.start && source.at(at + 1) == *name))
            };
            (is_type || source.at(at) == "class") && self.locals.iter().any(declares)
        };
        source.tokens[at].kind == Kind::Word
            && (is_imitated()
                || (!self.patches.is_empty()
                    && (is_target(at) || leads_to_patched(at) || self.locals.iter().any(is_mere_owner))))
    }

    /// Unless the file may have its own `sum`.
    fn is_python_builtin(&self, name: &str) -> bool {
        let source = self.source;
        let hides = |at: usize| {
            (source.at(at) == name && (source.at(at + 1) != "(" || source.before(at, 1) == "def"))
                || (source.at(at) == "*" && source.before(at, 1) == "import")
        };
        source.lang == Lang::Python && PYTHON_BUILT_IN.has(name) && !(0..source.tokens.len().min(LONGEST)).any(hides)
    }

    fn is_own(&self, at: usize) -> bool {
        let (source, token) = (self.source, &self.source.tokens[at]);
        let (previous, next) = (source.before(at, 1), source.at(at + 1));
        match token.kind {
            Kind::Mark | Kind::Number => return true,
            Kind::Text => return !interpolates(token.text),
            Kind::Word => {}
        }
        let is_assertion = ASSERTIONS.has(&token.text.replace('_', "").to_ascii_lowercase());
        if is_member(source, at) {
            let root = source.at(self.root_of(at));
            let is_key = || {
                let defines = |it: usize| source.tokens[it].content() == token.text && source.at(it + 1) == ":";
                self.case.test.body.clone().any(defines)
            };
            let is_of_test = matches!(root, "self" | "this" | "t");
            let is_of_mock = self.is_mock(root) || MOCK_TOOLS.has(root) || MOCK_MAKERS.has(root);
            let is_on_patched = at >= 2 && self.is_patched(at - 2);
            return is_assertion
                || is_of_mock
                || is_on_patched
                || (!is_of_test && (BUILT_IN_MEMBERS.has(token.text) || is_key()));
        }
        let is_label =
            (next == ":" && matches!(previous, "{" | "," | "(")) || (next == "=" && matches!(previous, "(" | ","));
        let is_test_itself = matches!(token.text, "self" | "this") && !matches!(next, "." | "->");
        // A bare `equal(..)` or `contains(..)` may be the project's.
        let is_head = || self.case.assertions.iter().any(|assertion| assertion.tokens.contains(&at));
        !is_test_itself
            && (token.is_literal()
                || is_label
                || self.is_python_builtin(token.text)
                || self.locals.contains_key(token.text)
                || (is_assertion && is_head() && (starts_assertion(token.text) || matches!(previous, "to" | "not_to")))
                || [&KEYWORDS, &BUILT_IN, &MOCK_MAKERS, &MOCK_TOOLS].iter().any(|words| words.has(token.text)))
    }
}

fn starts_assertion(word: &str) -> bool {
    ["assert", "expect", "require", "xctassert"].iter().any(|start| word.to_ascii_lowercase().starts_with(start))
}

/// `f"{total()}"`, `"${total()}"`, `"#{total}"`.
fn interpolates(text: &str) -> bool {
    let has_prefix = !text.starts_with(['"', '\'', '`', 'r', 'b']);
    text.contains('$') || text.contains("#{") || text.contains("\\(") || (has_prefix && text.contains('{'))
}
