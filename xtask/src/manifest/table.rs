//! Typed access to a table, whose conditions and references are worked out when a key is read.
//!
//! A value of the wrong type reads as missing: `validate` reports it.

use std::mem::discriminant;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use toml::de::{DeTable, DeValue};

use super::document::{self, Guard, Node, find};
use super::files::File;
use super::scope::{ReadState, Scope};
use super::shape::Shape;
use super::values::{LookUp, Value};
use super::{Text, condition, limits, reference};
use crate::error::{Error, Result};
use crate::place::Place;
use offconf_cmake::value::is_off;

#[derive(Clone)]
pub struct Table<'a> {
    pub file: &'a File,
    pub scope: &'a dyn Scope,
    /// The table itself, then each of its `if` parts whose condition holds.
    layers: Vec<&'static DeTable<'static>>,
    shape: &'static Shape,
    span: Range<usize>,
    /// Names that hold only here.
    locals: &'a [(&'a str, Rc<Value>)],
}

impl<'a> Table<'a> {
    pub fn root(file: &'a File, shape: &'static Shape, scope: &'a dyn Scope) -> Table<'a> {
        Table { file, scope, layers: vec![file.document], shape, span: 0..0, locals: &[] }
    }

    pub fn with_locals(&self, locals: &'a [(&'a str, Rc<Value>)]) -> Table<'a> {
        Table { locals, ..self.clone() }
    }

    /// A table with no keys, in the same place.
    pub fn empty(&self) -> Table<'a> {
        Table { layers: Vec::new(), ..self.clone() }
    }

    pub fn has(&self, key: &str) -> bool {
        !self.values(key).is_empty()
    }

    pub fn bool(&self, key: &str) -> Option<bool> {
        match self.last(key)?.get_ref() {
            DeValue::Boolean(flag) => Some(*flag),
            DeValue::String(text) if text.contains("${") && !self.shape_of(key).takes_text() => {
                self.text(key).map(|text| !is_off(text.value.as_bytes()))
            }
            _ => None,
        }
    }

    pub fn integer(&self, key: &str) -> Option<i64> {
        let text = self.number_or_text(key)?;
        let number = text.value.parse().map_err(|_| {
            text.error(format!("`{key}` has the wrong type: string")).help("write a whole number")
        });
        self.keep(number)
    }

    pub fn text(&self, key: &str) -> Option<Text> {
        let node = self.last(key)?;
        let written = self.text_of(node)?;
        if !written.value.contains("${") {
            return Some(written);
        }
        let filled = self.work_out(&written.place, |names| reference::fill(&written.value, names));
        self.filled(key, self.shape_of(key), written, filled.map(|text| vec![text])).pop()
    }

    /// A key that takes a number or text, as text.
    pub fn number_or_text(&self, key: &str) -> Option<Text> {
        let node = self.last(key)?;
        let Some(number) = node.get_ref().as_integer() else { return self.text(key) };
        let value = i64::from_str_radix(number.as_str(), number.radix());
        let value = value.map_or_else(|_| number.to_string(), |value| value.to_string());
        Some(Text { value, place: self.file.place(node.span()) })
    }

    /// A number with the radix that it was written in.
    pub fn written_number(&self, key: &str) -> Option<String> {
        self.last(key)?.get_ref().as_integer().map(ToString::to_string)
    }

    /// Whether a list is the same in every configuration, as no condition or reference touches it.
    pub fn is_constant(&self, key: &str) -> bool {
        let is_plain = |item: &Node| item.get_ref().as_str().is_some_and(|it| !it.contains("${"));
        let is_plain_list =
            |node: &Node| node.get_ref().as_array().is_some_and(|it| it.iter().all(is_plain));
        matches!(self.layers[..], [own] if find(own, "if").is_none() && find(own, key).is_none_or(is_plain_list))
    }

    pub fn is_list(&self, key: &str) -> bool {
        self.last(key).is_some_and(|node| node.get_ref().is_array())
    }

    /// The strings of a list. A missing list is empty.
    pub fn texts(&self, key: &str) -> Vec<Text> {
        let items = self.items(key);
        let mut texts = Vec::with_capacity(items.len());
        for written in items.into_iter().filter_map(|item| self.text_of(item)) {
            if written.value.bytes().all(|byte| byte != b'$') {
                texts.push(written);
                continue;
            }
            let items =
                self.work_out(&written.place, |names| reference::spread(&written.value, names));
            texts.extend(self.filled(key, self.shape_of(key).of_items(), written, items));
        }
        texts
    }

    /// A key that takes a text or a list.
    pub fn one_or_more(&self, key: &str) -> Vec<Text> {
        let text = self.text(key).filter(|_| self.shape_of(key).takes_text());
        text.map_or_else(|| self.texts(key), |text| vec![text])
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(|text| text.value)
    }

    pub fn strings(&self, key: &str) -> Vec<String> {
        self.texts(key).into_iter().map(|text| text.value).collect()
    }

    pub fn table(&self, key: &str) -> Option<Table<'a>> {
        let nodes = self.values(key);
        nodes.first()?;
        self.child(&nodes, self.shape_of(key))
    }

    /// The tables of a list.
    pub fn tables(&self, key: &str) -> Vec<Table<'a>> {
        let table = |item| self.child(&[item], self.shape_of(key).of_items());
        self.items(key).into_iter().filter_map(table).collect()
    }

    /// Of a table whose keys are the user's own names: those in force, in the file's order.
    pub fn keys(&self) -> Vec<Text> {
        let names = self.layers.iter().flat_map(|layer| layer.keys());
        // Each name is sought in every layer.
        let work = self.layers.iter().map(|layer| layer.len()).sum::<usize>() * self.layers.len();
        if self.state().grow(work, &self.place()).is_none() {
            return Vec::new();
        }
        names.map(|name| name.get_ref()).unique().filter_map(|name| self.key(name)).collect()
    }

    /// One of those, where it is first written.
    pub fn key(&self, name: &str) -> Option<Text> {
        let (key, _) = self.layers.iter().find_map(|layer| layer.get_key_value(name))?;
        Some(Text { value: name.to_owned(), place: self.file.place(key.span()) })
            .filter(|_| self.has(name))
    }

    /// The value of a name that this table rests on.
    pub fn value_of(&self, name: &str) -> Option<Rc<Value>> {
        self.work_out(&self.place(), |look_up| look_up(name))
    }

    /// Whether the branch behind a guard is read.
    pub fn takes(&self, guard: Guard) -> bool {
        let place = self.file.place(guard.when.span());
        let answer = match guard.when.get_ref() {
            DeValue::Boolean(answer) => Some(*answer),
            DeValue::String(text) if self.state().grow(text.len() / 4, &place).is_some() => {
                self.work_out(&place, |names| condition::evaluate(text, names))
            }
            _ => None,
        };
        answer.map_or(self.state().is_draft, |answer| answer == guard.answer)
    }

    pub fn place(&self) -> Place {
        self.file.place(self.span.clone())
    }

    pub fn state(&self) -> &'a ReadState {
        self.scope.state()
    }

    pub fn report(&self, problem: Error) {
        self.state().report_with(|| problem);
    }

    /// The value, or `None` with its error reported.
    pub fn keep<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.report(problem)).ok()
    }

    /// The values that make up a key: lists grow, tables merge, and any other value is replaced.
    fn values(&self, key: &str) -> Vec<&'static Node> {
        let mut values = Vec::new();
        for node in self.layers.iter().filter_map(|layer| find(layer, key)) {
            self.choose(key, node, false, &mut values);
        }
        let kind = |node: &Node| discriminant(node.get_ref());
        let replaced = values.windows(2).rposition(|pair| kind(pair[0]) != kind(pair[1]));
        values.drain(..replaced.map_or(0, |at| at + 1));
        values
    }

    fn last(&self, key: &str) -> Option<&'static Node> {
        self.values(key).pop()
    }

    fn items(&self, key: &str) -> Vec<&'static Node> {
        let mut items = Vec::new();
        for list in self.values(key).into_iter().filter(|node| node.get_ref().is_array()) {
            self.choose(key, list, true, &mut items);
        }
        items
    }

    /// Adds what a value comes to once its conditions are applied: itself, or the items in it.
    fn choose(&self, key: &str, node: &'static Node, as_items: bool, out: &mut Vec<&'static Node>) {
        if let Some(branches) = document::branches(node) {
            for (_, branch) in branches.filter(|(guard, _)| self.takes(*guard)) {
                self.choose(key, branch, as_items, out);
            }
            return;
        }
        match node.get_ref() {
            DeValue::Array(items) if as_items => {
                out.reserve(items.len());
                items.iter().for_each(|item| self.choose(key, item, true, out));
            }
            DeValue::Table(table) if !self.shape_of(key).is_named() && !self.is_on(table) => {}
            _ => out.push(node),
        }
    }

    fn is_on(&self, table: &'static DeTable<'static>) -> bool {
        find(table, "when").is_none_or(|when| self.takes(Guard { when, answer: true }))
    }

    fn child(&self, nodes: &[&'static Node], shape: &'static Shape) -> Option<Table<'a>> {
        let shape =
            shape.for_value(nodes[0].get_ref()).filter(|_| nodes[0].get_ref().is_table())?;
        let mut child = Table { layers: Vec::new(), shape, span: nodes[0].span(), ..*self };
        let (missing, is_complete) = self.state().watch(|| {
            nodes.iter().for_each(|node| child.add_layer(node));
            shape.keys().filter(|key| key.required && !child.has(key.name)).collect_vec()
        });
        for key in missing.into_iter().filter(|_| is_complete) {
            let error = Error::new(format!("`{}` is missing", key.name)).at(&child.place());
            self.report(error.help(format!("add `{}`: {}", key.name, key.help)));
        }
        Some(child)
    }

    fn add_layer(&mut self, node: &'static Node) {
        let Some(table) = node.get_ref().as_table() else { return };
        self.layers.push(table);
        let parts = find(table, "if").filter(|_| !self.shape.is_named());
        for part in parts.and_then(|parts| parts.get_ref().as_array()).into_iter().flatten() {
            if part.get_ref().as_table().is_some_and(|part| self.is_on(part)) {
                self.add_layer(part);
            }
        }
    }

    fn shape_of(&self, key: &str) -> &'static Shape {
        self.shape.of_key(key).unwrap_or(&Shape::Text)
    }

    fn text_of(&self, node: &Node) -> Option<Text> {
        Some(Text {
            value: node.get_ref().as_str()?.to_owned(),
            place: self.file.place(node.span()),
        })
    }

    /// The answer of a condition or of references, unless it is wrong or not known.
    fn work_out<T>(
        &self,
        place: &Place,
        work: impl FnOnce(LookUp) -> Result<Option<T>>,
    ) -> Option<T> {
        let state = self.state();
        // Looking through a value takes time, even where nothing is made of it.
        let look_up = |name: &str| {
            let value = state.grow(0, place).map_or(Ok(None), |()| self.look_up(name))?;
            Ok(value.filter(|value| state.grow(value.len() / 4, place).is_some()))
        };
        let answer = self.keep(work(&look_up).map_err(|error| error.at(place)))?;
        if answer.is_none() {
            state.note_unknown(place);
        }
        answer
    }

    fn look_up(&self, name: &str) -> Result<Option<Rc<Value>>> {
        let local = self.locals.iter().find(|(local, _)| *local == name);
        Ok(Some(match (local, name) {
            (Some((_, value)), _) => value.clone(),
            (None, "source") => Rc::new(Value::Text(self.file.source.folder().to_string())),
            (None, "build") => Rc::new(Value::Text(self.file.build_folder().into())),
            _ => return self.scope.value(name),
        }))
    }

    /// Checks what references came to. Where that is not known, a draft keeps what was written.
    fn filled(
        &self,
        key: &str,
        shape: &Shape,
        written: Text,
        texts: Option<Vec<String>>,
    ) -> Vec<Text> {
        let fits = |texts: &Vec<String>| {
            self.state().grow(limits::list_bytes(texts), &written.place).is_some()
        };
        let Some(texts) = texts.filter(fits) else {
            return if self.state().is_draft { vec![written] } else { Vec::new() };
        };
        for text in &texts {
            self.keep(shape.check_text(key, text).map_err(|error| error.at(&written.place)));
        }
        texts.into_iter().map(|text| written.with(text)).collect()
    }
}
