//! Reading off one preprocessed text which of the C library's headers gives which symbol. That
//! spares a run of the compiler for each header.

use std::collections::HashMap;

use camino::Utf8Path;

/// What the text shows of a symbol and the headers that it is asked with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    /// Not even all the headers together have the word.
    Absent,
    /// It is declared or defined while one of its own headers is being read.
    Present,
    /// Only those headers alone can tell.
    Unclear,
}

/// `text` is from `-E -dD`. Each of `wanted` is a symbol, with the files of its headers.
pub fn read(text: &str, wanted: &[(&str, Vec<impl AsRef<Utf8Path>>)]) -> Vec<Finding> {
    // Only the compiler knows the names that it has built in.
    let start =
        |name: &str| if name.starts_with("__") { Finding::Unclear } else { Finding::Absent };
    let mut findings: Vec<_> = wanted.iter().map(|(name, _)| start(name)).collect();
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, (name, _)) in wanted.iter().enumerate() {
        places.entry(name).or_default().push(at);
    }
    let (mut open_files, mut undefined) = (Vec::new(), Vec::new());
    for line in text.lines() {
        if let Some((_, marker)) = line.strip_prefix("# ").and_then(|rest| rest.split_once('"')) {
            match marker.rsplit_once('"') {
                Some((file, flags)) if flags.starts_with(" 1") => open_files.push(file),
                Some((_, flags)) if flags.starts_with(" 2") => _ = open_files.pop(),
                _ => {}
            }
            continue;
        }
        let words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for at in words.filter_map(|word| places.get(word)).flatten().copied() {
            let (name, headers) = &wanted[at];
            let is_own =
                headers.iter().any(|header| open_files.contains(&header.as_ref().as_str()));
            if line.starts_with("#undef") {
                undefined.push(at);
            } else if is_own && introduces(line, name) {
                findings[at] = Finding::Present;
            } else if findings[at] == Finding::Absent {
                findings[at] = Finding::Unclear;
            }
        }
    }
    for at in undefined {
        findings[at] = Finding::Unclear;
    }
    findings
}

/// Whether a line defines this macro or declares this function.
fn introduces(line: &str, name: &str) -> bool {
    let head = line.split('(').next().unwrap_or_default();
    let mut words = head.split([' ', '*']).filter(|word| !word.is_empty());
    match words.next() {
        Some("#define") => words.next() == Some(name),
        Some("extern") => head != line && words.next_back() == Some(name),
        _ => false,
    }
}
