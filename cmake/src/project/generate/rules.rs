//! Rule variables such as `CMAKE_C_LINK_EXECUTABLE`: lines for the shell, with `<NAME>` in them.

use bstr::ByteSlice;

use super::Generator;
use super::shell::{self, Word};
use crate::project::model::TargetId;
use crate::{DirectoryId, Error, Place, Result, Value, list};

/// These stand for the brackets of a placeholder, which the shell would take for operators.
const OPEN: u8 = 1;
const CLOSE: u8 = 2;

/// The words for each placeholder.
pub type Values<'a> = [(&'a str, &'a [Word])];

/// Whether the word is this placeholder, which was given no value.
pub fn is_placeholder(word: &Word, name: &str) -> bool {
    matches!(&word.text[..], [OPEN, inner @ .., CLOSE] if inner == name.as_bytes())
}

pub fn has_placeholder(word: &Word) -> bool {
    word.text.contains(&OPEN)
}

/// Takes these words out, if they are there in a row. `<NAME>` is a placeholder.
pub fn remove(words: &mut Vec<Word>, wanted: &[&str]) -> Option<usize> {
    let is = |(word, wanted): (&Word, &&str)| match wanted.strip_prefix('<') {
        Some(name) => is_placeholder(word, name.trim_end_matches('>')),
        None => word.text == *wanted,
    };
    let at = words.windows(wanted.len()).position(|row| row.iter().zip(wanted).all(is))?;
    words.drain(at..at + wanted.len());
    Some(at)
}

impl Generator<'_> {
    /// The lines of a rule that must exist.
    pub(super) fn rule(&self, directory: DirectoryId, name: &str) -> Result<Vec<Value>> {
        let lines = list::split(&self.variable(directory, name));
        if lines.is_empty() {
            let error = Error::new(format!("{name} is not set in this folder"));
            return Err(error.help("enable the language here, or in a folder above"));
        }
        Ok(lines)
    }

    /// The words of a line. A placeholder that has no value, and is no variable, stays one.
    pub(super) fn expand(&self, directory: DirectoryId, line: &[u8], values: &Values) -> Vec<Word> {
        let value_of = |name: &[u8]| match values.iter().find(|(it, _)| it.as_bytes() == name) {
            Some((_, words)) => Some(words.to_vec()),
            None => self.variable_in_rule(directory, &String::from_utf8_lossy(name)),
        };
        let mut words = Vec::new();
        for word in shell::split(&mask(line), Place::default()) {
            match &word.text[..] {
                [OPEN, name @ .., CLOSE] if !name.contains(&OPEN) => {
                    words.extend(value_of(name).unwrap_or_else(|| vec![word.clone()]));
                }
                _ if has_placeholder(&word) => words.extend(fill(&word, &value_of)),
                _ => words.push(word),
            }
        }
        words
    }

    fn variable_in_rule(&self, directory: DirectoryId, name: &str) -> Option<Vec<Word>> {
        let rest = name.strip_prefix("CMAKE_")?;
        if name.ends_with("_FLAGS") || name.ends_with("_FLAG") {
            return Some(self.variable_flags(directory, name));
        }
        let place = self.variable_place(directory, name);
        let mut words = self.variable_words(directory, name, place);
        let Some(language) = rest.strip_suffix("_COMPILER") else { return Some(words) };
        words.extend(self.variable_flags(directory, &format!("{name}_ARG1")));
        let settings = [
            ("TARGET", format!("{name}_TARGET")),
            ("EXTERNAL_TOOLCHAIN", format!("{name}_EXTERNAL_TOOLCHAIN")),
        ];
        for (option, variable) in settings {
            words.extend(self.compiler_option(directory, language, option, &variable));
        }
        Some(words)
    }

    /// A variable's value behind the option that the compiler has for it.
    fn compiler_option(
        &self,
        directory: DirectoryId,
        language: &str,
        option: &str,
        variable: &str,
    ) -> Vec<Word> {
        let value = self.variable(directory, variable);
        if value.is_empty() {
            return Vec::new();
        }
        let flag = self.variable(directory, format!("CMAKE_{language}_COMPILE_OPTIONS_{option}"));
        let place = self.variable_place(directory, variable);
        flag_with_value(&flag, &Word::new(value, place))
    }

    /// The compiler as a rule names it. `step` is `COMPILE` or `LINK`.
    pub(super) fn compiler(&self, directory: DirectoryId, language: &str, step: &str) -> Vec<Word> {
        let name = format!("CMAKE_{language}_COMPILER");
        let mut words = self.variable_in_rule(directory, &name).unwrap_or_default();
        let special = format!("CMAKE_SYSROOT_{step}");
        let has_special = self.cx.directory_variable(directory, special.as_str()).is_some();
        let sysroot = if has_special { &special } else { "CMAKE_SYSROOT" };
        words.extend(self.compiler_option(directory, language, "SYSROOT", sysroot));
        words
    }

    /// `RULE_LAUNCH_COMPILE` or its like, from the target, a folder or the whole project.
    pub(super) fn rule_launcher(&self, id: TargetId, name: &str) -> Result<Vec<Word>> {
        let target = &self.model[id];
        let text = target.properties.get(name).or_else(|| self.inherited(target.directory, name));
        let place = self.place_of(id, name);
        let text = self.evaluate(&text.unwrap_or_default(), place, &self.scope(id))?;
        let name = [Word::new(&target.name, place)];
        let kind = [Word::new(target.kind.name(), place)];
        Ok(self.expand(target.directory, &text, &[("TARGET_NAME", &name), ("TARGET_TYPE", &kind)]))
    }

    /// A property of this folder, of one above it, or of the whole project.
    pub(super) fn inherited(&self, directory: DirectoryId, name: &str) -> Option<Value> {
        let mut folders =
            std::iter::successors(Some(directory), |id| self.cx.directory(*id).parent);
        let found = folders.find_map(|id| self.cx.directory(id).properties.get(name));
        found.or_else(|| self.cx.global_properties.get(name)).cloned()
    }
}

/// `-Ivalue` for `-I`, and two words for `-isystem `. Without a flag there are none.
pub fn flag_with_value(flag: &[u8], value: &Word) -> Vec<Word> {
    if !flag.is_empty() && flag.iter().all(|it| !b" ;\"'\\".contains(it)) {
        return vec![value.after(flag)];
    }
    let mut words = shell::split(&flag.replace(";", " "), value.place);
    match words.last_mut() {
        Some(last) if !flag.ends_with(b" ") => last.text.push(&value.text),
        Some(_) => words.push(value.clone()),
        None => {}
    }
    words
}

/// The error for a placeholder that nothing has filled.
pub fn check_filled(words: &[Word], rule: &str) -> Result<()> {
    let Some(word) = words.iter().find(|word| has_placeholder(word)) else { return Ok(()) };
    let text = word.text.replace([OPEN], "<").replace([CLOSE], ">");
    Err(Error::new(format!("`{}` in {rule} is not supported", text.as_bstr())))
}

fn mask(line: &[u8]) -> Vec<u8> {
    let mut masked = line.to_vec();
    for start in memchr::memchr_iter(b'<', line) {
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        let end = start + 1 + line[start + 1..].iter().take_while(is_in_name).count();
        if end > start + 1 && line.get(end) == Some(&b'>') {
            (masked[start], masked[end]) = (OPEN, CLOSE);
        }
    }
    masked
}

/// A word that has placeholders and more. The words of a value join it at both ends.
fn fill(word: &Word, value_of: &dyn Fn(&[u8]) -> Option<Vec<Word>>) -> Vec<Word> {
    let mut words = Vec::new();
    let mut last = Word { text: Value::EMPTY, ..*word };
    for (index, piece) in word.text.split_str(&[OPEN]).enumerate() {
        let (name, after) = piece.split_once_str(&[CLOSE]).unwrap_or((b"", piece));
        match value_of(name).filter(|_| index > 0) {
            Some(value) if word.needs_shell => last.text.push(shell::join(&value).as_bytes()),
            Some(value) => {
                for (position, part) in value.iter().enumerate() {
                    if position > 0 {
                        words.push(std::mem::replace(&mut last, Word::new("", part.place)));
                    }
                    last.text.push(&part.text);
                    last.needs_shell |= part.needs_shell;
                }
            }
            None if index > 0 => last.text.push(&[&[OPEN], name, &[CLOSE]].concat()),
            None => {}
        }
        last.text.push(after);
    }
    words.extend(Some(last).filter(|last| !last.text.is_empty()));
    words
}
