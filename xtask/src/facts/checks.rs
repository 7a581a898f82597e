//! Answers to the manifest's checks.

use offconf_probes::compiler::Dialect;
use offconf_probes::compiler::checks::{Answer, Check, Setting};

use super::Inquiry;
use super::dependencies::Found;
use super::toolchain::{Toolchain, requires};
use crate::error::Result;
use crate::manifest::checks;

/// By check name, as CMake spells them: `1` or empty, or a size.
pub type Answers = std::collections::BTreeMap<String, String>;

/// It is an error if a compiler that the project needs cannot build any program.
pub fn answer(inquiry: Inquiry, toolchain: &Toolchain, dependencies: &Found) -> Result<Answers> {
    let Inquiry { host, manifest, .. } = inquiry;
    let mut answers = Answers::new();
    let mut record = |check: &checks::Check, answer: Answer| {
        let (value, said) = match answer {
            Answer::Yes => ("1".to_owned(), "yes".to_owned()),
            Answer::Size(size) => (size.to_string(), size.to_string()),
            Answer::No(reason) => (String::new(), format!("no: {reason}")),
        };
        host.note(&format!("check {}: {said}", check.name.value));
        answers.insert(check.name.value.clone(), value);
    };
    for dialect in [Dialect::C, Dialect::Cxx].into_iter().filter(|one| requires(manifest, *one)) {
        let (mut asked, mut questions) = (Vec::new(), Vec::new());
        for check in manifest.checks.list.iter().filter(|check| check.dialect == dialect) {
            match with_dependencies(check, dependencies) {
                Ok(question) => {
                    asked.push(check);
                    questions.push(question);
                }
                Err(name) => record(check, Answer::No(format!("dependency {name} was not found"))),
            }
        }
        let given = toolchain.check(inquiry, dialect, &questions)?;
        asked.into_iter().zip(given).for_each(|(check, answer)| record(check, answer));
    }
    Ok(answers)
}

/// The error is the name of a dependency that is missing.
fn with_dependencies<'a>(check: &'a checks::Check, found: &Found) -> Result<Check, &'a str> {
    let mut setting = Setting {
        headers: check.headers.clone(),
        flags: check.flags.clone(),
        compile_flags: check.compile_flags.clone(),
        link_flags: check.link_flags.clone(),
    };
    for name in &check.dependencies {
        let dependency = found.get(name.as_str()).filter(|dependency| dependency.found);
        let dependency = dependency.ok_or(name.as_str())?;
        setting.compile_flags.extend(dependency.compile_flags.iter().cloned());
        setting.link_flags.extend(dependency.link_flags.iter().cloned());
    }
    Ok(Check { question: check.question.clone(), setting })
}
