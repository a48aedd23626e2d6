//! Files of settings, each as one JSON value.

use serde_json::{Map, Value};

/// By its suffix: JSON with or without comments, YAML, INI, or else TOML. None if it does not parse.
pub fn parse(suffix: &str, text: &str) -> Option<Value> {
    match suffix {
        "json" | "jsonc" => jsonc_parser::parse_to_serde_value(text, &Default::default()).ok(),
        "yaml" | "yml" => serde_saphyr::from_str(text).ok(),
        "ini" | "cfg" => Some(ini(text)),
        _ => toml::from_str(text).ok(),
    }
}

/// As Python's `configparser` reads it: a line that is indented more than its key goes on with the value.
fn ini(text: &str) -> Value {
    let mut sections: Vec<(&str, Vec<(&str, String)>)> = Vec::new();
    let mut key_depth = usize::MAX;
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';'])) {
        let (depth, line) = (line.len() - line.trim_start().len(), line.trim());
        let keys = sections.last_mut().map(|(_, keys)| keys);
        if depth > key_depth {
            keys.and_then(|keys| keys.last_mut()).into_iter().for_each(|(_, value)| value.extend(["\n", line]));
        } else if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            sections.push((name, Vec::new()));
            key_depth = usize::MAX;
        } else if let Some((keys, (key, value))) = keys.zip(line.split_once(['=', ':'])) {
            keys.push((key.trim(), value.trim().to_owned()));
            key_depth = depth;
        }
    }
    let table = |keys: Vec<(&str, String)>| Map::from_iter(keys.into_iter().map(|(key, it)| (key.into(), it.into())));
    sections.into_iter().map(|(name, keys)| (name, table(keys))).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_indented_line_of_ini_goes_on_with_the_value() {
        let text = "[pytest]\n# a = b\nmarkers =\n    slow: takes long\nx: 1\n[mypy-a.*]\n  y = 2\n  z = 3";
        let expected = serde_json::json!({"pytest": {"markers": "\nslow: takes long", "x": "1"}, "mypy-a.*": {"y": "2", "z": "3"}});
        assert_eq!(super::parse("ini", text), Some(expected));
    }
}
