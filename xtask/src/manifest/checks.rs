//! Questions for the compiler, such as whether a header exists.

use offconf_probes::compiler::Dialect;
use offconf_probes::compiler::checks::{Question, is_identifier};

use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use super::{Reader, Text};
use crate::error::{Error, Result};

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

#[derive(Debug, Default)]
pub struct Checks {
    pub list: Vec<Check>,
}

#[derive(Debug)]
pub struct Check {
    pub name: Text,
    pub question: Question,
    pub dialect: Dialect,
    pub headers: Vec<String>,
    /// For compiling and linking.
    pub flags: Vec<String>,
    /// `-D` and `-I`.
    pub compile_flags: Vec<String>,
    /// What follows the objects.
    pub link_flags: Vec<String>,
    pub dependencies: Vec<Text>,
}

impl Checks {
    pub fn read(&mut self, root: &Table, reader: &mut Reader) {
        for (name, table) in root.named("checks") {
            for used in table.texts("dependencies") {
                if !reader.outline.has("dependencies", used.as_str()) {
                    let error = used.error(format!("there is no dependency `{}`", used.value));
                    reader
                        .problems
                        .add(error.suggest(used.as_str(), reader.outline.names("dependencies")));
                }
            }
            self.list.extend(reader.problems.keep(read_check(name, &table)).flatten());
        }
    }
}

/// `None` if the question has the wrong type, which is reported with the shape.
fn read_check(name: Text, table: &Table) -> Result<Option<Check>> {
    let key = match QUESTIONS.iter().filter(|key| table.has(key.name)).collect::<Vec<_>>()[..] {
        [key] => key.name,
        ref keys => {
            let all: Vec<_> = QUESTIONS.iter().map(|key| key.name).collect();
            let message = format!("check `{}` asks {} questions", name.value, keys.len());
            return Err(name.error(message).help(format!("give one of: {}", all.join(", "))));
        }
    };
    let Some(subject) = table.text(key) else { return Ok(None) };
    let mut problems = Error::default();
    let headers = table.texts("headers");
    for header in headers.iter().chain((key == "header").then_some(&subject)) {
        if header.value.trim().is_empty() || header.value.contains(['<', '>', '"', '\n', '\r']) {
            let error = header.error(format!("`{}` is not a header's name", header.value));
            problems.add(error.help("write it bare, as in `sys/mman.h`"));
        }
    }
    if !headers.is_empty() && matches!(key, "function" | "flag" | "link-flag") {
        let error = headers[0].error(format!("a `{key}` check includes no headers"));
        problems.add(error.help("use `symbol` to ask what a header declares"));
    }
    let question = problems.keep(question(key, &subject));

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
    problems.or(question.map(|question| Check {
        name,
        question,
        dialect: match table.text("language") {
            Some(language) if language.value == "c++" => Dialect::Cxx,
            _ => Dialect::C,
        },

        headers: headers.iter().map(|header| header.value.trim().to_owned()).collect(),
        flags: table.strings("flags"),
        compile_flags,
        link_flags,
        dependencies: table.texts("dependencies"),
    }))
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
