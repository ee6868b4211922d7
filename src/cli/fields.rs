//! Values as fields of CSV or JSON.

use itertools::Itertools;
use serde_json::Value;

pub fn csv_field(text: &str) -> String {
    // Quoting is all there is to it, and a writer would take 8 KiB for each field.
    if text.contains([',', '"', '\r', '\n']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text.to_owned() }
}

/// A path as a field. A spreadsheet would take some for the start of a formula.
pub fn csv_path(path: &str) -> String {
    let is_formula = path.trim_ascii_start().starts_with(['=', '+', '-', '@']);
    csv_field(&format!("{}{path}", if is_formula { "./" } else { "" }))
}

pub fn json_string(text: &str) -> String {
    Value::from(text).to_string()
}

/// The keys of a JSON object, and its values. Lists have no place in CSV.
pub fn csv_header_and_row(object: &Value) -> (String, String) {
    let fields = || object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_array());
    let field = |(key, value): (&String, &Value)| match value {
        Value::Null => String::new(),
        Value::String(path) if key == "input" => csv_path(path),
        Value::String(text) => csv_field(text),
        // JSON would give these an exponent.
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    };
    (fields().map(|(key, _)| key).join(","), fields().map(field).join(","))
}
