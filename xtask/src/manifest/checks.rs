//! Questions for the compiler, such as whether a header exists.

use itertools::Itertools;
use offconf_probes::compiler::Dialect;
use offconf_probes::compiler::checks::{self, Question, Setting, is_identifier};

use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use super::{Text, names};
use crate::error::Result;
use crate::facts::needs::Check;

const QUESTIONS: &[Key] = &[
    Key::new("header", Shape::Text, "Whether this header compiles, after any `headers`."),
    Key::new("symbol", Shape::Text, "Whether `headers` give this macro, function or variable."),
    Key::new("function", Shape::Text, "Whether this function links, with no header."),
    Key::new("sizeof", Shape::Text, "The size of this type in bytes; empty if there is none."),
    Key::new("flag", Shape::Text, "Whether the compiler takes this flag."),
    Key::new("link-flag", Shape::Text, "Whether a program links with this flag."),
    Key::new("compiles", Shape::Text, "Whether this source compiles."),
    Key::new("links", Shape::Text, "Whether this source, which has `main`, compiles and links."),
];

const SETTINGS: &[Key] = &[
    Key::new("language", Shape::Choice(&["c", "c++"]), "Which compiler is asked; `c` by default."),
    Key::new("headers", TEXTS, "Headers to include first."),
    Key::new("flags", TEXTS, "Compiler flags, used for linking too."),
    Key::new("defines", TEXTS, "Macros, as `NAME` or `NAME=value`."),
    Key::new("includes", TEXTS, "Include folders."),
    Key::new("libraries", TEXTS, "Libraries to link, by name or by path."),
    Key::new("link-flags", TEXTS, "Flags for linking."),
    Key::new("dependencies", TEXTS, "Dependencies to use. If one is not found, the answer is no."),
];

pub const SHAPE: Shape = Shape::Named(&Shape::Joined(&[QUESTIONS, SETTINGS]));

pub fn read(name: Text, table: &Table) -> Option<Check> {
    let asked = QUESTIONS.iter().map(|key| key.name).filter(|key| table.has(key)).collect_vec();
    let [key] = asked[..] else {
        let error = name.error(format!("check `{}` asks {} questions", name.value, asked.len()));
        table.report(
            error.help(format!("give one of: {}", QUESTIONS.iter().map(|key| key.name).join(", "))),
        );
        return None;
    };
    let subject = table.text(key)?;
    let headers = table.texts("headers");
    for header in headers.iter().chain([&subject].into_iter().filter(|_| key == "header")) {
        if header.value.trim().is_empty() || header.value.contains(['<', '>', '"', '\n', '\r']) {
            let error = header.error(format!("`{}` is not a header's name", header.value));
            table.report(error.help("write it bare, as in `sys/mman.h`"));
        }
    }
    if !headers.is_empty() && matches!(key, "function" | "flag" | "link-flag") {
        let error = headers[0].error(format!("a `{key}` check includes no headers"));
        table.report(error.help("use `symbol` to ask what a header declares"));
    }
    let question = table.keep(question(key, &subject))?;

    let mut compile_flags: Vec<String> = (table.strings("defines").iter())
        .map(|define| format!("-D{}", define.strip_prefix("-D").unwrap_or(define)))
        .collect();
    let includes = table.texts("includes");
    compile_flags.extend(includes.iter().map(|folder| format!("-I{}", folder.path())));
    let mut link_flags = table.strings("link-flags");
    link_flags.extend(table.texts("libraries").iter().map(|library| match library.as_str() {
        flag if flag.starts_with('-') => flag.to_owned(),
        path if path.contains('/') => library.path().into_string(),
        name => format!("-l{name}"),
    }));
    let headers = headers.iter().map(|header| header.value.trim().to_owned()).collect();
    let setting = Setting { headers, flags: table.strings("flags"), compile_flags, link_flags };
    let is_cxx = table.string("language").is_some_and(|language| language == "c++");
    let dependencies = names::read(table, "dependencies", &names::DEPENDENCY);
    Some(Check {
        name: name.value,
        dialect: if is_cxx { Dialect::Cxx } else { Dialect::C },
        check: checks::Check { question, setting },
        dependencies: dependencies.into_iter().map(|name| name.value).collect(),
    })
}

fn question(key: &str, subject: &Text) -> Result<Question> {
    let text = subject.value.trim().to_owned();
    let words = || {
        shlex::split(&text).ok_or_else(|| subject.error("this flag has a quote that is not closed"))
    };
    let not_a = |what: &str| Err(subject.error(format!("`{text}` is not {what}")));
    Ok(match key {
        "compiles" => Question::Compiles(subject.value.clone()),
        "links" => Question::Links(subject.value.clone()),
        "header" => Question::Header(text),
        _ if text.is_empty() || text.contains(['\n', '\r']) => {
            return Err(subject.error(format!("`{key}` must be one line, and not empty")));
        }
        "symbol" if text.trim_start_matches("::").split("::").all(is_identifier) => {
            Question::Symbol(text)
        }
        "symbol" => return not_a("the name of a symbol"),
        "function" if is_identifier(&text) => Question::Function(text),
        "function" => return not_a("the name of a C function"),
        "sizeof" => Question::Size(text),
        "flag" => Question::Flag(words()?),
        _ => Question::LinkFlag(
            words()?.iter().map(|word| word.replacen("LINKER:", "-Wl,", 1)).collect(),
        ),
    })
}
