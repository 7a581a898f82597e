//! Checks the keys, types and names of a manifest in every branch, so that a mistake is found on
//! every machine. Nothing is worked out here.

use std::cell::RefCell;
use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::document::{Node, find};
use super::files::{File, Files};
use super::generators::PATH_KEYS;
use super::keys::ROOT;
use super::names;
use super::outline::Outline;
use super::shape::Shape;
use super::values::{LookUp, Values};
use super::{condition, reference};
use crate::error::{Error, Result};

struct Validator<'a> {
    file: &'a File,
    outline: &'a Outline,
    /// `None` if the options could not be worked out. Any built-in one then passes.
    options: Option<&'a Values>,
    problems: &'a mut Error,
}

pub fn check(files: &Files, options: Option<&Values>) -> Error {
    let mut problems = Error::default();
    for file in &files.list {
        let mut validator =
            Validator { file, outline: &files.outline, options, problems: &mut problems };
        validator.keys(file.document, &ROOT, &[]);
    }
    problems
}

impl Validator<'_> {
    /// `is_item` lets a branch give several items of a list at once.
    fn value(&mut self, key: &str, node: &Node, shape: &Shape, is_item: bool) {
        let (span, value) = (node.span(), node.get_ref());
        if let DeValue::Table(table) = value
            && find(table, "then").is_some()
            // Where the keys are the user's own names, one may well be `then`.
            && (!shape.is_named() || find(table, "when").is_some())
        {
            return self.choice(key, table, span, shape, is_item);
        }
        if let DeValue::String(text) = value
            && text.bytes().any(|byte| byte == b'$')
            && text.contains("${")
            && shape.takes_reference()
        {
            let fill = |look_up: LookUp| reference::fill(text, look_up).map(drop);
            return self.names(key, span, Some(reference::ESCAPE), fill);
        }
        match (shape.for_value(value), value) {
            (None, _) => {
                let error = Error::new(format!("`{key}` has the wrong type: {}", value.type_str()));
                self.report(span, error.help(format!("write {}", shape.describe())));
            }
            (Some(shape), DeValue::String(text)) => {
                if let Err(error) = shape.check_text(key, text) {
                    self.report(span, error);
                }
            }
            (Some(Shape::List(shape)), DeValue::Array(items)) => {
                items.iter().for_each(|item| self.value(key, item, shape, true));
            }
            (Some(shape @ Shape::Named(_)), DeValue::Table(table)) => self.keys(table, shape, &[]),
            (Some(shape), DeValue::Table(table)) => self.table(table, shape),
            _ => {}
        }
    }

    fn choice(
        &mut self,
        key: &str,
        table: &DeTable<'static>,
        span: Range<usize>,
        shape: &Shape,
        is_item: bool,
    ) {
        self.require_condition(table, span);
        for (name, node) in table {
            match (name.get_ref().as_ref(), node.get_ref()) {
                ("when", _) => self.condition(key, node),
                ("then" | "else", DeValue::Array(items)) if is_item => {
                    items.iter().for_each(|item| self.value(key, item, shape, true));
                }
                ("then" | "else", _) => self.value(key, node, shape, is_item),
                (other, _) => self.unknown_key(other, name.span(), ["when", "then", "else"]),
            }
        }
    }

    fn table(&mut self, table: &DeTable<'static>, shape: &Shape) {
        self.keys(table, shape, &["when", "if"]);
        if let Some(when) = find(table, "when") {
            self.condition("when", when);
        }
        let Some(parts) = find(table, "if") else { return };
        let list = parts.get_ref().as_array();
        let Some(list) = list.filter(|list| list.iter().all(|part| part.get_ref().is_table()))
        else {
            let error = Error::new("`if` is a list of tables").help("write `[[NAME.if]]`");
            return self.report(parts.span(), error);
        };
        for part in list {
            if let DeValue::Table(table) = part.get_ref() {
                self.require_condition(table, part.span());
                self.table(table, shape);
            }
        }
    }

    /// `others` are further keys, which the caller checks.
    fn keys(&mut self, table: &DeTable<'static>, shape: &Shape, others: &[&'static str]) {
        for (name, node) in table {
            let key = name.get_ref().as_ref();
            if let Some(shape) = shape.of_key(key) {
                self.value(key, node, shape, false);
            } else if !others.contains(&key) {
                let known = shape.keys().map(|key| key.name).chain(others.iter().copied());
                self.unknown_key(key, name.span(), known);
            }
        }
    }

    fn require_condition(&mut self, table: &DeTable<'static>, span: Range<usize>) {
        if find(table, "when").is_none() {
            self.report(span, Error::new("`when` is missing").help("add `when = \"CONDITION\"`"));
        }
    }

    fn condition(&mut self, key: &str, when: &Node) {
        let (outline, options) = (self.outline, self.options);
        match when.get_ref() {
            DeValue::Boolean(_) => {}
            DeValue::String(text) => self.names(key, when.span(), None, |look_up| {
                let can_equal =
                    |name: &str, text: &str| names::check_choice(name, text, outline, options);
                condition::check(text, look_up, &can_equal)
            }),
            _ => {
                let error = Error::new("`when` has the wrong type");
                self.report(when.span(), error.help("write a condition in quotes"));
            }
        }
    }

    /// Reports what `parse` finds wrong, and each name that it looks up and nothing defines.
    fn names(
        &mut self,
        key: &str,
        span: Range<usize>,
        help: Option<&str>,
        parse: impl FnOnce(LookUp) -> Result<()>,
    ) {
        let (outline, options, place) = (self.outline, self.options, self.file.place(span));
        let problems = RefCell::new(&mut *self.problems);
        let result = parse(&|name| {
            let is_local = key == "args" && PATH_KEYS.contains(&name);
            if !is_local && !names::is_defined(name, outline, options) {
                problems.borrow_mut().add_with(|| {
                    let error = names::undefined(name, outline, options).at(&place);
                    help.into_iter().fold(error, Error::help)
                });
            }
            Ok(None)
        });
        self.problems.keep(result.map_err(|error| error.at(&place)));
    }

    fn unknown_key(
        &mut self,
        key: &str,
        span: Range<usize>,
        known: impl IntoIterator<Item = &'static str>,
    ) {
        let place = self.file.place(span);
        self.problems
            .add_with(|| Error::new(format!("unknown key `{key}`")).at(&place).suggest(key, known));
    }

    fn report(&mut self, span: Range<usize>, error: Error) {
        self.problems.add(error.at(&self.file.place(span)));
    }
}
