//! Running a file: `if`, `foreach` and `include`.

use std::sync::Arc;

use super::syntax::{self, Call};
use super::{COMMAND_COST, MOST_NESTED, Script, items, outside};
use crate::error::{Error, Result};
use crate::place::SourceFile;

enum Statement {
    Command(Call),
    /// Each `if`, `elseif` or `else`, with what it guards.
    If(Vec<(Call, Vec<Statement>)>),
    Foreach(Call, Vec<Statement>),
}

#[derive(PartialEq, Eq)]
enum Flow {
    Next,
    Continue,
    Break,
    Return,
}

/// The statements up to a word that ends a block, and that word.
fn group(
    calls: &mut impl Iterator<Item = Call>,
    depth: usize,
) -> Result<(Vec<Statement>, Option<Call>)> {
    let mut statements = Vec::new();
    while let Some(call) = calls.next() {
        let name = call.name.clone();
        match name.as_str() {
            "elseif" | "else" | "endif" | "endforeach" => return Ok((statements, Some(call))),
            "if" | "foreach" if depth == MOST_NESTED => return Err(too_deep().at(&call.place)),
            "if" | "foreach" => {
                let unclosed =
                    Error::new(format!("this `{name}` has no `end{name}`")).at(&call.place);
                let (mut branches, mut opener) = (Vec::new(), call);
                loop {
                    let (body, end) = group(calls, depth + 1)?;
                    let may_branch = opener.name.ends_with("if");
                    branches.push((opener, body));
                    match end {
                        Some(end) if end.name.strip_prefix("end") == Some(&name) => break,
                        Some(end) if may_branch && end.name.starts_with("else") => opener = end,
                        Some(end) => return Err(misplaced(&end)),
                        None => return Err(unclosed),
                    }
                }
                statements.push(match branches.pop_if(|_| name == "foreach") {
                    Some((call, body)) => Statement::Foreach(call, body),
                    None => Statement::If(branches),
                });
            }
            _ => statements.push(Statement::Command(call)),
        }
    }
    Ok((statements, None))
}

fn misplaced(call: &Call) -> Error {
    Error::new(format!("this `{}` belongs to no open block", call.name)).at(&call.place)
}

fn too_deep() -> Error {
    Error::new(format!("blocks and includes nest more than {MOST_NESTED} deep"))
        .help("look for a file that includes itself")
}

impl Script<'_> {
    pub(super) fn run_file(&mut self, file: &Arc<SourceFile>) -> Result<()> {
        self.work += file.text.len();
        let (statements, stray) = group(&mut syntax::parse(file)?.into_iter(), 0)?;
        if let Some(stray) = stray {
            return Err(misplaced(&stray));
        }
        match self.run_block(&statements)? {
            Flow::Next | Flow::Return => Ok(()),
            _ => Err(Error::new("there is no loop to leave here").at(&self.place)),
        }
    }

    fn run_block(&mut self, statements: &[Statement]) -> Result<Flow> {
        if self.depth == MOST_NESTED {
            return Err(too_deep().at(&self.place));
        }
        self.depth += 1;
        let mut flows = statements.iter().map(|statement| self.run_statement(statement));
        let flow = flows.find(|flow| !matches!(flow, Ok(Flow::Next)));
        self.depth -= 1;
        flow.unwrap_or(Ok(Flow::Next))
    }

    fn run_statement(&mut self, statement: &Statement) -> Result<Flow> {
        match statement {
            Statement::Command(call) => self.run_command(call),
            Statement::Foreach(call, body) => self.run_loop(call, body),
            Statement::If(branches) => {
                for (call, body) in branches {
                    if call.name == "else" || self.within(call, Self::holds)? {
                        return self.run_block(body);
                    }
                }
                Ok(Flow::Next)
            }
        }
    }

    /// Hands the expanded arguments of `call` to `work`, and puts any error at its line.
    fn within<T>(
        &mut self,
        call: &Call,
        work: impl FnOnce(&mut Self, Vec<syntax::Argument>) -> Result<T>,
    ) -> Result<T> {
        self.place = call.place.clone();
        let written: usize = call.arguments.iter().map(|argument| argument.text.len() + 1).sum();
        let words = self.spend(COMMAND_COST + written).and_then(|()| self.expand(&call.arguments));
        words.and_then(|words| work(self, words)).map_err(|error| error.at(&call.place))
    }

    fn with_words<T>(
        &mut self,
        call: &Call,
        work: impl FnOnce(&mut Self, &[&str]) -> Result<T>,
    ) -> Result<T> {
        self.within(call, |script, words| {
            work(script, &words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>())
        })
    }

    fn run_command(&mut self, call: &Call) -> Result<Flow> {
        if call.name == "include" {
            if let Some(file) = self.with_words(call, Self::included)? {
                self.run_file(&file)?;
            }
            return Ok(Flow::Next);
        }
        self.with_words(call, |script, words| match (call.name.as_str(), words) {
            ("return", []) => Ok(Flow::Return),
            ("break", []) => Ok(Flow::Break),
            ("continue", []) => Ok(Flow::Continue),
            ("include_guard", [] | ["GLOBAL" | "DIRECTORY"]) => {
                let is_first = script.guarded.insert(call.place.file.path.clone());
                Ok(if is_first { Flow::Next } else { Flow::Return })
            }
            (name, _) => script.command(name, words).map(|()| Flow::Next),
        })
    }

    fn included(&mut self, words: &[&str]) -> Result<Option<Arc<SourceFile>>> {
        let (name, optional) = match *words {
            [name] | [name, "NO_POLICY_SCOPE"] => (name, false),
            [name, "OPTIONAL"] => (name, true),
            _ => return Err(outside("this form of `include`")),
        };
        let modules = items(&self.get("CMAKE_MODULE_PATH").unwrap_or_default());
        let modules = modules.iter().map(|folder| format!("{folder}/{name}.cmake"));
        let beside = self.place.file.folder().join(name).into_string();
        let mut paths = modules.chain([name.to_owned(), beside]).map(|path| self.absolute(&path));
        match paths.find(|path| self.host.is_file(path)) {
            Some(path) => SourceFile::read(self.host, &path).map(Some).map_err(Error::new),
            // Old toolchain files load this module and then call nothing in it.
            None if optional || name == "CMakeForceCompiler" => Ok(None),
            None if name.contains(['/', '.']) => {
                Err(Error::new(format!("cannot include {name}: there is no such file")))
            }
            None => Err(outside(&format!("CMake's module `{name}`"))),
        }
    }

    fn run_loop(&mut self, call: &Call, body: &[Statement]) -> Result<Flow> {
        let (name, values) = self.with_words(call, |script, words| match words {
            [name, rest @ ..] => Ok(((*name).to_owned(), script.loop_values(rest)?)),
            [] => Err(Error::new("`foreach` needs a variable")),
        })?;
        let before = self.effects.variables.remove(&name);
        let mut flow = Flow::Next;
        for value in values {
            self.place = call.place.clone();
            self.set(&name, value).map_err(|error| error.at(&call.place))?;
            flow = self.run_block(body)?;
            if matches!(flow, Flow::Break | Flow::Return) {
                break;
            }
        }
        self.effects.variables.remove(&name);
        self.effects.variables.extend(before.map(|before| (name, before)));
        Ok(if flow == Flow::Return { flow } else { Flow::Next })
    }

    fn loop_values(&mut self, words: &[&str]) -> Result<Vec<String>> {
        match words {
            ["RANGE", bounds @ ..] => {
                let bounds: Option<Vec<u32>> =
                    bounds.iter().map(|text| text.parse().ok()).collect();
                let (first, last, step) = match bounds.as_deref() {
                    Some(&[last]) => (0, last, 1),
                    Some(&[first, last]) if first <= last => (first, last, 1),
                    Some(&[first, last, step]) if first <= last && step > 0 => (first, last, step),
                    _ => return Err(outside("a RANGE that does not count up from 0 or more")),
                };
                self.spend(((last - first) / step) as usize * COMMAND_COST)?;
                Ok((first..=last).step_by(step as usize).map(|index| index.to_string()).collect())
            }
            ["IN", rest @ ..] => {
                let (mut values, mut mode) = (Vec::new(), "");
                for &word in rest {
                    match (word, mode) {
                        ("LISTS" | "ITEMS", _) => mode = word,
                        (_, "LISTS") => values.extend(items(&self.get(word).unwrap_or_default())),
                        (_, "ITEMS") => values.push(word.to_owned()),
                        _ => return Err(outside(&format!("`foreach(IN {word})`"))),
                    }
                    self.spend(0)?;
                }
                Ok(values)
            }
            _ => Ok(words.iter().map(|word| (*word).to_owned()).collect()),
        }
    }
}
