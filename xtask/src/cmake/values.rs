//! How CMake reads text as a truth value, a list or a pattern.

use offconf_cmake::regex::Regex;
use offconf_cmake::{list, value};

use crate::error::{Error, Result};

/// What CMake's constants and numbers mean. Other text is `None`.
pub fn truth(text: &str) -> Option<bool> {
    if value::is_on(text.as_bytes()) || is_off(text) {
        return Some(!is_off(text));
    }
    text.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number != 0.0)
}

/// Whether a variable with this value is false. All other text is true.
pub fn is_off(text: &str) -> bool {
    value::is_off(text.as_bytes())
}

pub fn is_not_found(text: &str) -> bool {
    value::is_not_found(text.as_bytes())
}

/// The items of a list, empty ones included.
pub fn items(text: &str) -> Vec<String> {
    list::all_items(text.as_bytes()).map(|item| String::from_utf8_lossy(&item).into()).collect()
}

pub fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern.as_bytes())
        .map_err(|cause| Error::new(format!("`{pattern}` is not a regular expression: {cause}")))
}
