//! Text as one field of CSV or JSON.

pub fn csv_field(text: &str) -> String {
    let mut writer = csv_core::Writer::new();
    // At worst every byte is a quote that is doubled, within two more.
    let mut field = vec![0; 2 * text.len() + 2];
    let (_, _, body) = writer.field(text.as_bytes(), &mut field);
    let (_, closing) = writer.finish(&mut field[body..]);
    String::from_utf8_lossy(&field[..body + closing]).into_owned()
}

pub fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
