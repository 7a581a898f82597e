//! `string(JSON)`. Failures have CMake's words, since `ERROR_VARIABLE` hands them to scripts.

use std::borrow::Cow;

use crate::commands::text::integer::whole_integer;
use crate::commands::text::on_or_off;
use crate::json::{self, Json};
use crate::value::check_size;
use crate::{Arg, Interpreter, Result, Value, bail, list};

const MODES: &str = "GET, GET_RAW, TYPE, MEMBER, LENGTH, ARRAY_SPLIT, REMOVE, SET, EQUAL, \
                     PARTIAL_EQUAL, STRING_ENCODE";

/// Enough to read, write and drop the most deeply nested document.
const STACK_NEEDED: usize = 3 << 20;

struct Failure<'a> {
    message: String,
    /// The members and indices up to where it happened.
    path: Option<&'a [Arg]>,
}

type Outcome<'a, T> = std::result::Result<T, Failure<'a>>;

pub fn run(cx: &mut Interpreter, output: &Arg, args: &[Arg]) -> Result<()> {
    let (error_output, args) = match args {
        [keyword] if keyword == "ERROR_VARIABLE" => bail!("ERROR_VARIABLE needs a variable's name"),
        [keyword, name, rest @ ..] if keyword == "ERROR_VARIABLE" => (Some(name), rest),
        _ => (None, args),
    };
    let outcome =
        stacker::maybe_grow(STACK_NEEDED, 2 * STACK_NEEDED, || evaluate(cx.state(), args));
    match (outcome, error_output) {
        (Ok(result), _) => {
            check_size(result.len())?;
            if let Some(error_output) = error_output {
                cx.set(error_output, "NOTFOUND");
            }
            cx.set(output, result);
        }
        (Err(Failure { message, path }), Some(error_output)) => {
            let mut result = list::join_with(path.unwrap_or_default(), b"-");
            result.push(if path.is_some() { b"-NOTFOUND" } else { b"NOTFOUND" });
            cx.set(error_output, message);
            cx.set(output, result);
        }
        (Err(failure), None) => bail!("string(JSON): {:.2000}", failure.message),
    }
    Ok(())
}

/// Scripts ask many questions of one document, which is parsed once for all of them.
#[derive(Default)]
struct LastDocument(Option<(Value, Json<'static>)>);

impl LastDocument {
    fn get<'a>(&mut self, text: &'a Arg) -> Outcome<'a, &mut Json<'static>> {
        let last = self.0.take().filter(|(last, _)| last.is_identical(text) || *last == **text);
        let document = match last {
            Some((_, document)) => document,
            None => parse(text)?.into_owned(),
        };
        Ok(&mut self.0.insert((text.into(), document)).1)
    }
}

fn evaluate<'a>(last: &mut LastDocument, args: &'a [Arg]) -> Outcome<'a, Value> {
    let (mode, args) = args.split_first().ok_or_else(|| fail("missing mode argument"))?;
    if !MODES.split(", ").any(|known| mode == known) {
        return Err(fail(format!("got an invalid mode '{mode}', expected one of {MODES}")));
    }
    let (text, path) = args.split_first().ok_or_else(|| fail("missing json string argument"))?;
    if mode == "STRING_ENCODE" {
        return Ok(Json::String(Cow::Borrowed(text)).to_text().into());
    }
    match &mode[..] {
        b"EQUAL" | b"PARTIAL_EQUAL" => {
            let document = parse(text)?;
            let other = path.first().ok_or_else(|| fail("missing second json string argument"))?;
            let other = parse(other)?;
            Ok(on_or_off(if mode == "EQUAL" {
                document == other
            } else {
                document.is_part_of(&other)
            }))
        }
        b"MEMBER" => member(last.get(text)?, path),
        b"REMOVE" => {
            let mut document = parse(text)?;
            remove(&mut document, path).map(|()| document.to_text().into())
        }
        b"SET" => {
            let mut document = parse(text)?;
            set(&mut document, path).map(|()| document.to_text().into())
        }
        _ => query(mode, descend(last.get(text)?, path)?, path),
    }
}

fn query<'a>(mode: &Value, found: &Json, path: &'a [Arg]) -> Outcome<'a, Value> {
    Ok(match (&mode[..], found) {
        (b"GET", Json::Null) => Value::EMPTY,
        (b"GET", Json::Boolean(truth)) => on_or_off(*truth),
        (b"GET", Json::String(string)) => string[..].into(),
        (b"TYPE", _) => found.type_name().into(),
        (b"LENGTH", Json::Array(elements)) => elements.len().into(),
        (b"LENGTH", Json::Object(members)) => members.len().into(),
        (b"LENGTH", _) => return Err(wrong_type("LENGTH", "ARRAY or OBJECT", found).at(path)),
        (b"ARRAY_SPLIT", Json::Array(elements)) => {
            list::join(elements.iter().map(|element| element.value.to_list_item()))
        }
        (b"ARRAY_SPLIT", _) => return Err(wrong_type("ARRAY_SPLIT", "ARRAY", found).at(path)),
        _ => found.to_text().into(),
    })
}

fn member<'a>(document: &mut Json, path: &'a [Arg]) -> Outcome<'a, Value> {
    let (_, parents) = path.split_last().ok_or_else(|| fail("missing member index"))?;
    match descend(document, parents)? {
        Json::Object(members) => {
            let name = members.keys().nth(last_index(path, members.len())?);
            Ok(name.map(|name| name[..].into()).unwrap_or_default())
        }
        other => Err(wrong_type("MEMBER", "OBJECT", other).at(parents)),
    }
}

fn remove<'a>(document: &mut Json, path: &'a [Arg]) -> Outcome<'a, ()> {
    let (name, parents) =
        path.split_last().ok_or_else(|| fail("missing member or index to remove"))?;
    match descend(document, parents)? {
        Json::Array(elements) => drop(elements.remove(last_index(path, elements.len())?)),
        Json::Object(members) => drop(members.remove(&name[..])),
        other => return Err(wrong_type("REMOVE", "ARRAY or OBJECT", other).at(parents)),
    }
    Ok(())
}

fn set<'a>(document: &mut Json<'a>, args: &'a [Arg]) -> Outcome<'a, ()> {
    let (value, path) = args.split_last().ok_or_else(|| fail("missing new value remove"))?;
    let (name, parents) = path.split_last().ok_or_else(|| fail("missing member name to add"))?;
    let parent = descend(document, parents)?;
    let value = parse(value)?;
    match parent {
        Json::Array(elements) => match elements.get_mut(last_index(path, usize::MAX)?) {
            Some(element) => *element = value.into(),
            None => elements.push(value.into()),
        },
        Json::Object(members) => drop(members.insert(Cow::Borrowed(name), value)),
        other => return Err(wrong_type("SET", "OBJECT or ARRAY", other)),
    }
    Ok(())
}

fn descend<'a, 'j, 't>(
    mut json: &'j mut Json<'t>,
    path: &'a [Arg],
) -> Outcome<'a, &'j mut Json<'t>> {
    for (depth, name) in path.iter().enumerate() {
        let so_far = &path[..=depth];
        let shown = || list::join_with(so_far, b" ");
        json = match json {
            Json::Array(elements) => {
                let index = last_index(so_far, elements.len())?;
                &mut elements[index].value
            }
            Json::Object(members) => members
                .get_mut(&name[..])
                .ok_or_else(|| fail(format!("member '{}' not found", shown())).at(so_far))?,
            other => {
                let (path, kind) = (shown(), other.type_name());
                let message = format!(
                    "invalid path '{path}', need element of OBJECT or ARRAY type to lookup \
                     '{name}' got {kind}"
                );
                return Err(fail(message).at(so_far));
            }
        };
    }
    Ok(json)
}

/// The end of the path, as an index below `length`.
fn last_index(path: &[Arg], length: usize) -> Outcome<'_, usize> {
    let text = &path[path.len() - 1];
    let message = match whole_integer(text).map(usize::try_from) {
        Some(Ok(index)) if index < length => return Ok(index),
        Some(Ok(_)) => format!("expected an index less than {length} got '{text}'"),
        _ => format!("expected an array index, got: '{text}'"),
    };
    Err(fail(message).at(path))
}

fn parse(text: &Arg) -> Outcome<'_, Json<'_>> {
    json::parse(text).map_err(|problem| fail(format!("failed parsing json string:\n{problem}")))
}

fn wrong_type<'a>(mode: &str, wanted: &str, found: &Json) -> Failure<'a> {
    let found = found.type_name();
    fail(format!("{mode} needs to be called with an element of type {wanted}, got {found}"))
}

fn fail<'a>(message: impl Into<String>) -> Failure<'a> {
    Failure { message: message.into(), path: None }
}

impl<'a> Failure<'a> {
    fn at(self, path: &'a [Arg]) -> Self {
        Self { path: Some(path), ..self }
    }
}
