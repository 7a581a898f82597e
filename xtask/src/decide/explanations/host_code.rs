//! Records of a project's dependencies and checks. The summary leaves them to `explain`.

use offconf_probes::compiler::checks::Question;

use super::{Explanation, Shown};
use crate::facts::Facts;

pub fn dependencies(facts: &Facts) -> impl Iterator<Item = Explanation> {
    facts.dependencies.iter().map(|(name, dependency)| {
        let absent = if dependency.found { "found" } else { "none" };
        let value = dependency.version.as_deref().filter(|_| dependency.found).unwrap_or(absent);
        let flags = [("compile", &dependency.compile_flags), ("link", &dependency.link_flags)];
        let flags = flags.into_iter().filter(|(_, flags)| !flags.is_empty());
        Explanation::new(format!("dependency {name}"), value, &dependency.reason)
            .also([name, "dependencies"])
            .evidence(dependency.path.iter().map(|path| format!("program: {path}")))
            .evidence(flags.map(|(step, flags)| format!("to {step}: {}", flags.join(" "))))
            .evidence(dependency.values.iter().map(|(key, value)| format!("{key}: {value}")))
            .change(format!(
                "-Ddependency-root.{name}=DIR, -Ddependency.{name}=on|off, -Dprefix-path=DIRS"
            ))
            .shown(Shown::No)
    })
}

pub fn checks(facts: &Facts) -> impl Iterator<Item = Explanation> {
    facts.needs.checks.iter().filter_map(move |check| {
        let name = check.name.as_str();
        let value = match (facts.checks.get(name)?.as_str(), &check.check.question) {
            ("", _) => "no",
            (size, Question::Size(_)) => size,
            _ => "yes",
        };
        let question = match &check.check.question {
            Question::Header(header) => format!("whether <{header}> compiles"),
            Question::Symbol(symbol) => {
                format!("whether [{}] give {symbol}", check.check.setting.headers.join(", "))
            }
            Question::Function(function) => format!("whether {function} links"),
            Question::Size(kind) => format!("for the size of {kind}"),
            Question::Flag(flags) => format!("whether it takes {}", flags.join(" ")),
            Question::LinkFlag(flags) => format!("whether it links with {}", flags.join(" ")),
            Question::Compiles(_) => "whether the check's source compiles".to_owned(),
            Question::Links(_) => "whether the check's source compiles and links".to_owned(),
        };
        let reason = format!("the {} compiler was asked {question}", check.dialect);
        Some(
            Explanation::new(format!("check {name}"), value, reason)
                .also([name, "checks"])
                .shown(Shown::No),
        )
    })
}
