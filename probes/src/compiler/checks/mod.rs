//! Questions for a compiler, answered as CMake's `check_*` modules answer them.

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    Header(String),
    Symbol(String),
    Function(String),
    Size(String),
    Flag(Vec<String>),
    LinkFlag(Vec<String>),
    Compiles(String),
    Links(String),
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
