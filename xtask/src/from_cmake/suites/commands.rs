//! The custom targets that run lit, however a project came to write them.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::project::generated::CustomStep;

use crate::lexical;

const LIT: [&str; 4] = ["lit", "lit.py", "llvm-lit", "llvm-lit.py"];
/// The options of lit whose value may be the next word, and may look like a path.
const WITH_VALUE: [&str; 7] =
    ["--path", "-o", "--output", "--xunit-xml-output", "--filter", "--filter-out", "--xfail"];

#[derive(Debug, Default)]
pub struct LitCommand {
    /// The custom target.
    pub target: String,
    /// `None` for `python -m lit`, or a lit that is left to PATH.
    pub lit: Option<Utf8PathBuf>,
    /// The words that may be tests or their folders, as absolute paths.
    pub paths: Vec<Utf8PathBuf>,
    pub parameters: BTreeMap<String, String>,
    /// What `env` or `cmake -E env` sets for it.
    pub environment: BTreeMap<String, String>,
}

pub fn in_step(step: &CustomStep) -> Vec<LitCommand> {
    // A custom target's first output is never written, and has its name.
    let target = step.outputs.first().and_then(|output| output.rsplit_once("CMakeFiles/"));
    let Some((_, target)) = target else { return Vec::new() };
    let folder = Utf8Path::new(&step.command.folder);
    let lines = step.command.lines.iter().filter(|line| line.contains("lit"));
    let mut found = Vec::new();
    for words in lines.filter_map(|line| shlex::split(line)) {
        let commands = words.split(|word| matches!(word.as_str(), "&&" | "||" | ";" | "|" | ">"));
        found.extend(commands.filter_map(|command| read(target, folder, command)));
    }
    found
}

fn read(target: &str, folder: &Utf8Path, words: &[String]) -> Option<LitCommand> {
    let start = words.iter().position(|word| is_lit(word))?;
    let mut command = LitCommand {
        target: target.to_owned(),
        lit: Some(Utf8PathBuf::from(&words[start])).filter(|path| path.is_absolute()),
        ..LitCommand::default()
    };
    for word in &words[..start] {
        match word.split_once('=') {
            Some((name, value)) if !name.contains(['/', '-']) => {
                command.environment.insert(name.to_owned(), value.to_owned());
            }
            _ if starts_a_program(word) => {}
            // Another program is given lit, as when it is copied.
            _ => return None,
        }
    }
    let mut rest = words[start + 1..].iter().map(String::as_str);
    while let Some(word) = rest.next() {
        let joined = word.strip_prefix("--param=").or(word.strip_prefix("-D"));
        let parameter = if matches!(word, "--param" | "-D") { rest.next() } else { joined };
        if let Some(parameter) = parameter {
            let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            command.parameters.insert(name.to_owned(), value.to_owned());
        } else if WITH_VALUE.contains(&word) {
            rest.next();
        } else if !word.starts_with('-') && word.parse::<u32>().is_err() {
            command.paths.push(lexical::tidy(&folder.join(word)));
        }
    }
    Some(command)
}

/// Debian also has `lit-22`.
fn is_lit(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let is_versioned = name.strip_prefix("lit-").is_some_and(|it| it.parse::<u32>().is_ok());
    is_versioned || LIT.contains(&name)
}

fn starts_a_program(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    name.starts_with("python") || name.starts_with('-') || matches!(name, "cmake" | "env")
}
