//! Answers to a project's named checks.

use std::collections::BTreeMap;

use camino::Utf8Path;
use itertools::Itertools;
use offconf_probes::compiler::Dialect;
use offconf_probes::compiler::checks::{Answer, Check};
use offconf_probes::{Host, Target};

use super::dependencies::Found;
use super::needs;
use crate::error::Result;

/// By check name, as CMake spells them: `1` or empty, or a size.
pub type Answers = BTreeMap<String, String>;

pub fn answer(
    host: &Host,
    target: &Target,
    checks: &[needs::Check],
    dependencies: &Found,
    ask: impl Fn(Dialect, &[Check]) -> Result<Vec<Answer>>,
) -> Result<Answers> {
    let mut answers = Answers::new();
    let mut record = |check: &needs::Check, answer: Answer| {
        let (value, said) = match answer {
            Answer::Yes => ("1".to_owned(), "yes".to_owned()),
            Answer::Size(size) => (size.to_string(), size.to_string()),
            Answer::No(reason) => (String::new(), format!("no: {reason}")),
        };
        host.note(&format!("check {}: {said}", check.name));
        answers.insert(check.name.clone(), value);
    };
    for dialect in checks.iter().map(|check| check.dialect).sorted().dedup() {
        let (mut asked, mut questions) = (Vec::new(), Vec::new());
        for check in checks.iter().filter(|check| check.dialect == dialect) {
            match with_dependencies(check, dependencies) {
                Ok(question) => {
                    asked.push(check);
                    questions.push(with_multiarch_headers(host, target, question));
                }
                Err(name) => record(check, Answer::No(format!("dependency {name} was not found"))),
            }
        }
        for (check, answer) in asked.into_iter().zip(ask(dialect, &questions)?) {
            record(check, answer);
        }
    }
    Ok(answers)
}

/// The error is the name of a dependency that is missing.
fn with_dependencies<'a>(named: &'a needs::Check, found: &Found) -> Result<Check, &'a str> {
    let mut check = named.check.clone();
    for name in &named.dependencies {
        let dependency = found.get(name).filter(|dependency| dependency.found);
        let dependency = dependency.ok_or(name.as_str())?;
        check.setting.compile_flags.extend_from_slice(&dependency.compile_flags);
        check.setting.link_flags.extend_from_slice(&dependency.link_flags);
    }
    Ok(check)
}

/// A cross check does not see this machine's `/usr/include`, unless it links one of Debian's
/// packages for the target, which keep their headers there.
fn with_multiarch_headers(host: &Host, target: &Target, mut check: Check) -> Check {
    let folder = Utf8Path::new("/usr/lib").join(target.triple.multiarch());
    let is_debians = |word: &String| match word.strip_prefix("-l") {
        Some(name) => host.is_file(&folder.join(format!("lib{name}.so"))),
        None => Utf8Path::new(word).starts_with(&folder),
    };
    if target.cross && target.sysroot.is_none() && check.setting.link_flags.iter().any(is_debians) {
        check.setting.compile_flags.push("-idirafter/usr/include".to_owned());
    }
    check
}
