//! The script blocks of Vue and Svelte files.

use oxc_span::SourceType;

pub struct Scripts {
    /// The file with all but its scripts blanked, so that offsets and lines stay as they were.
    pub code: String,
    pub dialect: SourceType,
    /// The words of a `generic` or `generics` attribute, which declares type parameters.
    pub type_parameters: Vec<String>,
}

pub fn is_component(path: &str) -> bool {
    path.ends_with(".vue") || path.ends_with(".svelte")
}

pub fn scripts(text: &str) -> Scripts {
    let mut scripts = Scripts { code: String::new(), dialect: SourceType::jsx(), type_parameters: Vec::new() };
    let mut at = 0;
    while let Some(found) = text[at..].find('<') {
        let start = at + found;
        at = start + 1;
        let mut skip_past = |end: &str| at = text[start..].find(end).map_or(text.len(), |end| start + end);
        if text[start..].starts_with("<!--") {
            skip_past("-->");
        } else if text[start..].starts_with("<svelte:head") {
            skip_past("</svelte:head");
        } else if text[start..].starts_with("<script") && starts_line(text, start) {
            let Some(tag) = opening_tag(&text[start..]) else { break };
            let body = start + tag.len();
            at = body;
            if tag.ends_with("/>") {
                continue;
            }
            at += text[body..].find("</script").unwrap_or(text.len() - body);
            match attribute(tag, "lang") {
                Some("ts" | "typescript") => scripts.dialect = SourceType::ts().with_module(true),
                Some("tsx") => scripts.dialect = SourceType::tsx().with_module(true),
                None | Some("js" | "jsx") if attribute(tag, "type").is_none_or(|kind| kind == "module") => {}
                _ => continue,
            }
            let declared = attribute(tag, "generic").or(attribute(tag, "generics")).unwrap_or_default();
            scripts.type_parameters.extend(declared.split(|c: char| !c.is_alphanumeric()).map(String::from));
            let skipped = text[scripts.code.len()..body].bytes();
            scripts.code.extend(skipped.map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            scripts.code.push_str(&text[body..at]);
        }
    }
    scripts
}

/// A `<script>` inside other markup on its line is text of the template.
fn starts_line(text: &str, offset: usize) -> bool {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    before.is_empty() || ["\n", "</template>", "</script>"].iter().any(|end| before.ends_with(end))
}

fn opening_tag(text: &str) -> Option<&str> {
    let mut quote = None;
    let end = text.bytes().position(|byte| {
        match quote {
            Some(open) if open == byte => quote = None,
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            _ => {}
        }
        quote.is_none() && byte == b'>'
    })?;
    Some(&text[..=end])
}

fn attribute<'t>(tag: &'t str, name: &str) -> Option<&'t str> {
    let value = tag.split_once(&format!("{name}="))?.1;
    match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next(),
        _ => value.split([' ', '>']).next(),
    }
}
