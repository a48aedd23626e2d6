//! Conditions that hold whatever the code does, read from their tokens.

/// Pairs of which one always holds.
const OPPOSITES: [(&str, &str); 5] =
    [("==", "!="), ("===", "!=="), ("is_ok", "is_err"), ("is_some", "is_none"), ("isPresent", "isEmpty")];
/// Longer ones are not read.
const LONGEST: usize = 80;

/// The parts between those of `marks` that no bracket encloses.
fn split<'a, 't>(tokens: &'a [&'t str], marks: &[&str]) -> Vec<&'a [&'t str]> {
    let mut depth = 0;
    let is_mark = |token: &&str| {
        depth += i32::from(matches!(*token, "(" | "[" | "{")) - i32::from(matches!(*token, ")" | "]" | "}"));
        depth == 0 && marks.contains(token)
    };
    tokens.split(is_mark).collect()
}

/// Whether the first token opens a bracket that only the last one closes.
fn is_enclosed(tokens: &[&str]) -> bool {
    let depths = tokens.iter().scan(0, |depth, token| {
        *depth += i32::from(*token == "(") - i32::from(*token == ")");
        Some(*depth)
    });
    tokens.first() == Some(&"(") && depths.take_while(|depth| *depth > 0).count() == tokens.len() - 1
}

pub fn unwrapped<'a, 't>(mut tokens: &'a [&'t str]) -> &'a [&'t str] {
    while tokens.len() <= LONGEST && is_enclosed(tokens) {
        tokens = &tokens[1..tokens.len() - 1];
    }
    tokens
}

/// What an assertion is given, with its own words taken out: `x` and `0`, of `(x).(0)` or `.(t, x, 0)`.
pub fn arguments<'a, 't>(operands: &'a [&'t str]) -> Vec<&'a [&'t str]> {
    let operands = match operands {
        _ if operands.len() > LONGEST => return Vec::new(),
        ["!", rest @ ..] if is_enclosed(rest) => rest,
        _ => operands,
    };
    let links: Vec<&[&str]> = split(operands, &[".", "::"]).into_iter().filter(|link| !link.is_empty()).collect();
    if !links.iter().all(|link| is_enclosed(link)) {
        return vec![operands];
    }
    let given = links.into_iter().flat_map(|link| split(&link[1..link.len() - 1], &[","]));
    given.filter(|argument| !matches!(argument, [] | ["t"])).collect()
}

/// Whether it is a number of elements. A field named `count` or `size` may well be negative.
pub fn is_length(tokens: &[&str]) -> bool {
    let is_one_value = split(tokens, &["-", "+", "*", "and", "or", "&&", "||", "not", "!", "?."]).len() == 1;
    is_one_value
        && match tokens {
            ["len" | "strlen", argument @ ..] => is_enclosed(argument),
            [.., ".", "len" | "size" | "length", "(", ")"] | [.., ".", "length" | "Length"] => true,
            _ => false,
        }
}

pub fn always_holds(condition: &[&str]) -> bool {
    let choices: Vec<&[&str]> = split(unwrapped(condition), &["or", "||"]).into_iter().map(unwrapped).collect();
    let holds_alone = |choice: &&[&str]| match choice {
        [length @ .., ">=", "0"] | [length @ .., ">", "-1"] | [length @ .., ">", "-", "1"] => is_length(length),
        ["0", "<=", length @ ..] => is_length(length),
        ["isinstance", "(", _, ",", "object", ")"] => true,
        _ => false,
    };
    let is_single = |choice: &[&str]| split(choice, &["and", "&&"]).len() == 1;
    choices.iter().any(holds_alone)
        || matches!(choices[..], [a, b] if is_single(a) && is_single(b) && are_opposite(a, b))
}

fn are_opposite(a: &[&str], b: &[&str]) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let shared = short.iter().zip(long).take_while(|(x, y)| x == y).count();
    match (&short[shared..], &long[shared..]) {
        ([x, ours @ ..], [y, theirs @ ..]) if ours == theirs => {
            OPPOSITES.contains(&(x, y)) || OPPOSITES.contains(&(y, x))
        }
        (rest, ["not" | "!", negated @ ..]) => rest == negated,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(condition: &str) -> bool {
        always_holds(&condition.split(' ').collect::<Vec<_>>())
    }

    #[test]
    fn a_truism_holds_of_every_value() {
        for text in
            ["len ( a ) >= 0", "( a . length > - 1 )", "a is None or a is not None", "! a || a", "a == 1 or a != 1"]
        {
            assert!(holds(text), "{text}");
        }
        for text in
            ["len ( a ) - len ( b ) >= 0", "a . count >= 0", "a and len ( b ) >= 0", "a == 1 or a != 2", "a or not b"]
        {
            assert!(!holds(text), "{text}");
        }
    }
}
