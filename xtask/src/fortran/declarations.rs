//! The few statements that tie one Fortran source to another.

/// Names are in lower case.
#[derive(Debug, PartialEq, Eq)]
pub enum Declaration {
    Module(String),
    /// It extends `parent`, which is a submodule of `ancestor`, or else `ancestor` itself.
    Submodule {
        ancestor: String,
        parent: Option<String>,
        name: String,
    },
    /// A procedure whose body may lie in a submodule.
    SeparateProcedure,
    Use(String),
    Include(String),
}

/// `previous` is the statement before it, if there is one.
pub fn read(statement: &str, previous: Option<&str>) -> Option<Declaration> {
    if let Some(file) = included(statement) {
        return Some(Declaration::Include(file));
    }
    // Blanks mean nothing in fixed form.
    let packed = pack(statement);
    if let Some(name) = used(&packed) {
        return Some(Declaration::Use(name.to_owned()));
    }
    if let Some(submodule) = submodule(&packed) {
        return Some(submodule);
    }
    if !packed.contains("module") || packed.starts_with("end") || packed.contains(['"', '\'']) {
        return None;
    }
    let lower = statement.to_ascii_lowercase();
    let words: Vec<&str> = lower.split(|it| !is_in_name(it)).filter(|it| !it.is_empty()).collect();
    if let Some(name) = packed.strip_prefix("module").filter(|name| is_name(name)) {
        let may_be_procedure = name.starts_with("procedure") || name.contains("subroutine");
        let is_between_units = previous.is_none_or(|it| pack(it).starts_with("endmodule"));
        if !may_be_procedure || is_between_units || words == ["module", name] {
            return Some(Declaration::Module(name.to_owned()));
        }
    }
    let kind = words.iter().position(|word| matches!(*word, "function" | "subroutine"))?;
    let is_separate = words[..kind].contains(&"module") && kind + 1 < words.len();
    is_separate.then_some(Declaration::SeparateProcedure)
}

fn included(statement: &str) -> Option<String> {
    let (keyword, rest) = statement.split_at(statement.find(['"', '\''])?);
    if pack(keyword) != "include" {
        return None;
    }
    let (quote, rest) = rest.split_at(1);
    Some(rest.split_once(quote)?.0.to_owned())
}

/// An intrinsic module is the compiler's, so it gives nothing.
fn used(packed: &str) -> Option<&str> {
    let rest = packed.strip_prefix("use")?;
    let rest = rest.strip_prefix(",non_intrinsic").unwrap_or(rest);
    let name = rest.strip_prefix("::").unwrap_or(rest).split(',').next()?;
    is_name(name).then_some(name)
}

fn submodule(packed: &str) -> Option<Declaration> {
    let (above, name) = packed.strip_prefix("submodule(")?.split_once(')')?;
    let (ancestor, parent) = match above.split_once(':') {
        Some((ancestor, parent)) => (ancestor, Some(parent.to_owned())),
        None => (above, None),
    };
    if !is_name(ancestor) || !is_name(name) {
        return None;
    }
    Some(Declaration::Submodule { ancestor: ancestor.to_owned(), parent, name: name.to_owned() })
}

fn pack(text: &str) -> String {
    text.chars().filter(|it| !it.is_whitespace()).map(|it| it.to_ascii_lowercase()).collect()
}

fn is_name(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphabetic()) && text.chars().all(is_in_name)
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$')
}
