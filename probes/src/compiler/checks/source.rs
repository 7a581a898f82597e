//! The program that asks one or more checks.

use std::fmt::Write;

use super::{Check, Question, is_identifier};
use crate::compiler::Dialect;

/// Each check's code is said to come from a file of this name and its index, so that every
/// diagnostic names its check.
const FILE: &str = "offconf-check-";

/// A size is stored as this, the check's index, `=` and ten digits.
const SIZE_MARK: &str = "offconf-size-";
const SIZE_DIGITS: u32 = 10;

/// Weak, so that many objects can go into one program.
const MAIN: &str = "#line 1 \"offconf-main\"\n__attribute__((weak)) int main(void) { return 0; }\n";

/// The headers that a check includes, in order.
pub fn headers(check: &Check, dialect: Dialect) -> Vec<String> {
    let (before, after): (&[&str], _) = match &check.question {
        Question::Header(name) => (&[], Some(name)),
        Question::Size(name) if dialect == Dialect::Cxx && name.starts_with("std::") => {
            (&["sys/types.h", "cstdint", "cstddef"], None)
        }
        Question::Size(_) => (&["sys/types.h", "stdint.h", "stddef.h"], None),
        _ => (&[], None),
    };
    let before = before.iter().map(ToString::to_string);
    before.chain(check.setting.headers.iter().chain(after).cloned()).collect()
}

pub fn program<'a>(checks: impl Iterator<Item = (usize, &'a Check)>, dialect: Dialect) -> String {
    let (mut lists, mut body, mut main) = (Vec::new(), String::new(), MAIN);
    for (index, check) in checks {
        let own = headers(check, dialect);
        if !lists.contains(&own) {
            lists.push(own);
        }
        let code = match &check.question {
            Question::Symbol(name) => symbol(index, name),
            Question::Function(name) => {
                let linkage = if dialect == Dialect::Cxx { "extern \"C\" " } else { "" };
                format!("{linkage}char {name}(void);\n{}", kept(index, &format!("{name}();")))
            }
            Question::Size(name) => size(index, name),
            Question::Compiles(text) | Question::Links(text) => {
                main = "";
                text.clone()
            }
            Question::Header(_) | Question::Flag(_) | Question::LinkFlag(_) => continue,
        };
        let _ = writeln!(body, "#line 1 \"{FILE}{index}\"\n{code}");
    }
    includes(lists.iter().flatten()) + &body + main
}

pub fn includes<'a>(headers: impl Iterator<Item = &'a String>) -> String {
    headers.map(|header| format!("#include <{header}>\n")).collect()
}

/// A constructor, which no optimiser or linker may drop. It never runs.
fn kept(index: usize, statements: &str) -> String {
    format!("__attribute__((constructor)) static void offconf_{index}(void) {{\n{statements}\n}}")
}

fn symbol(index: usize, name: &str) -> String {
    let statements =
        format!("volatile int offconf_at = 0;\noffconf_at = ((int *)(&{name}))[offconf_at];");
    match is_identifier(name) {
        true => format!("#ifndef {name}\n{}\n#endif", kept(index, &statements)),
        false => kept(index, &statements),
    }
}

fn size(index: usize, name: &str) -> String {
    let mark = format!("{SIZE_MARK}{index}=");
    let letters = mark.chars().map(|letter| format!("'{letter}'"));
    let digits = (0..SIZE_DIGITS).rev().map(|power| 10_u64.pow(power));
    let digits = digits.map(|unit| format!("'0' + sizeof({name}) / {unit}UL % 10"));
    let text = letters.chain(digits).collect::<Vec<_>>().join(", ");
    kept(
        index,
        &format!(
            "static volatile char offconf_text[] = {{{text}}};\noffconf_text[0] = offconf_text[1];"
        ),
    )
}

/// The size that a check left in an object or a program.
pub fn size_in(binary: &[u8], index: usize) -> Option<u64> {
    let text = String::from_utf8_lossy(binary);
    text.split_once(&format!("{SIZE_MARK}{index}="))?.1.get(..SIZE_DIGITS as usize)?.parse().ok()
}

/// The check in whose code a diagnostic lies.
pub fn owner(diagnostic: &str) -> Option<usize> {
    diagnostic.strip_prefix(FILE)?.split(':').next()?.parse().ok()
}
