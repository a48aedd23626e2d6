//! `#if`. The grammar reads only the first branch, so the directives are blanked and all branches are read as one text.

use crate::lang::facts::Span;
use crate::project::text::lines_of;

pub struct Flattened {
    pub text: String,
    /// The outermost conditional parts, in order.
    pub conditional: Vec<Span>,
    /// Where each directive starts, in order.
    pub directives: Vec<u32>,
}

/// None if the text has no `#if`.
pub fn flatten(text: &str) -> Option<Flattened> {
    text.contains("#if").then_some(())?;
    let mut flat = Flattened { text: text.to_owned(), conditional: Vec::new(), directives: Vec::new() };
    let mut open = Vec::new();
    for (start, line) in lines_of(text, 0) {
        let Some(rest) = line.trim_start().strip_prefix('#') else { continue };
        match rest.trim_start().split(|c: char| !c.is_alphabetic()).next() {
            Some("if") => open.push(start),
            Some("elif" | "else") => {}
            Some("endif") => {
                flat.conditional.extend(open.pop().filter(|_| open.is_empty()).map(|from| Span::from(from..start)))
            }
            _ => continue,
        }
        flat.directives.push(start as u32);
        flat.text.replace_range(start..start + line.len(), &" ".repeat(line.len()));
    }
    Some(flat)
}
