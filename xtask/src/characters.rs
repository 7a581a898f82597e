//! Characters that a path in the build graph cannot hold.

/// Ninja cannot name a path with a newline or a bar. It misreads the others in a depfile, and would
/// rebuild for ever.
const REFUSED: &[(u8, &str)] = &[
    (b'\n', "a newline"),
    (b'\r', "a carriage return"),
    (b'\t', "a tab"),
    (b'\0', "a NUL character"),
    (b'|', "a vertical bar (|)"),
    (b';', "a semicolon (;)"),
    (b'*', "an asterisk (*)"),
    (b'<', "a less-than sign (<)"),
    (b'>', "a greater-than sign (>)"),
    (b'^', "a caret (^)"),
    (b'`', "a backtick (`)"),
    (b'\'', "a single quote (')"),
    (b'"', "a double quote (\")"),
    (b'&', "an ampersand (&)"),
    (b'?', "a question mark (?)"),
    (b'\\', "a backslash (\\)"),
];

const IS_REFUSED: [bool; 256] = {
    let (mut table, mut index) = ([false; 256], 0);
    while index < REFUSED.len() {
        table[REFUSED[index].0 as usize] = true;
        index += 1;
    }
    table
};

/// The name of the first character of `path` that Ninja cannot carry.
pub fn refused_by_ninja(path: &str) -> Option<&'static str> {
    let byte = path.bytes().find(|byte| IS_REFUSED[*byte as usize])?;
    REFUSED.iter().find(|(refused, _)| *refused == byte).map(|(_, name)| *name)
}

/// Whether some byte passes `test`. It never stops early, which lets the compiler test many at once.
pub fn has_byte(text: &str, test: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(false, |found, byte| found | test(byte))
}
