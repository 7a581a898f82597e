//! Checks a document against its shapes and rewrites it into plain data: conditions are applied,
//! parts are merged and references are filled in. No subject ever sees any of those.
//!
//! Branches not taken are checked too. One that is undecided stays, as it may be needed.

use std::ops::Range;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeArray, DeString, DeTable, DeValue};

use super::condition::{self, both, not};
use super::reference;
use super::scope::{Doubts, Scope};
use super::shape::Shape;
use crate::characters::has_byte;
use crate::cmake::is_off;
use crate::error::{Error, Result};
use crate::place::{Place, SourceFile};

pub type Node = Spanned<DeValue<'static>>;
pub type Name = Spanned<DeString<'static>>;

pub struct Resolver<'a> {
    pub file: &'a Arc<SourceFile>,
    pub scope: Scope<'a>,
    /// Whether the conditions around this point hold.
    pub taken: Option<bool>,
    /// Each condition and reference that is not known yet, outside the branches not taken.
    pub open: Vec<Place>,
    pub doubts: Doubts,
    pub problems: Error,
}

impl Resolver<'_> {
    /// Resolves the value of a key or of a user's name. False if it is to be dropped.
    pub fn entry(&mut self, name: &Name, node: &mut Node, shape: &Shape) -> bool {
        let open = self.open.len();
        let stays = self.value(name.get_ref(), node, shape);
        if self.taken.is_none() || self.open.len() > open {
            self.doubt(name.span());
        }
        stays
    }

    pub fn unknown_key<'k>(&mut self, name: &Name, keys: impl Iterator<Item = &'k str>) {
        let error = Error::new(format!("unknown key `{}`", name.get_ref()));
        self.report(name.span(), error.suggest(name.get_ref(), keys));
    }

    pub fn report(&mut self, span: Range<usize>, error: Error) {
        self.problems.add(error.at(&Place::new(self.file, span)));
    }

    fn value(&mut self, name: &str, node: &mut Node, shape: &Shape) -> bool {
        let (span, open) = (node.span(), self.open.len());
        let stays = match node.get_mut() {
            DeValue::Table(table) if is_choice(table, shape) => {
                let branches = self.branches(std::mem::take(table), span.clone());
                self.choose(name, branches, shape).map(|chosen| *node = chosen).is_some()
            }
            DeValue::String(text) if text.contains("${") => {
                let filled = reference::fill(text, &mut self.scope);
                match self.known(span.clone(), filled) {
                    Some(text) => self.filled(name, node, text, shape),
                    None => true,
                }
            }
            _ => self.plain(name, node, shape),
        };
        if self.taken.is_none() || self.open.len() > open {
            self.doubt(span);
        }
        stays
    }

    fn plain(&mut self, name: &str, node: &mut Node, shape: &Shape) -> bool {
        let span = node.span();
        let Some(shape) = shape.for_value(node.get_ref()) else {
            let message = format!("`{name}` has the wrong type: {}", node.get_ref().type_str());
            self.report(span, Error::new(message).help(format!("write {}", shape.describe())));
            return true;
        };
        match (shape, node.get_mut()) {
            (Shape::Word, DeValue::String(text)) if text.bytes().any(breaks_a_line) => {
                let error = Error::new(format!("`{name}` holds a line break or a NUL character"));
                self.report(span, error.help("a command cannot carry one; use a template"));
            }
            (Shape::Choice(choices), DeValue::String(text)) if !choices.contains(&&**text) => {
                let error = Error::new(format!("`{text}` is not a choice for `{name}`"));
                self.report(span, error.suggest(text, choices.iter().copied()));
            }
            (Shape::List(shape), DeValue::Array(items)) => self.list(name, items, shape),
            (Shape::Named(shape), DeValue::Table(table)) => {
                retain(table, |name, node| self.entry(name, node, shape));
            }
            (_, DeValue::Table(table)) => {
                let open = self.open.len();
                let stays = self.table(table, shape);
                if stays && self.taken != Some(false) && self.open.len() == open {
                    self.require(table, span, shape);
                }
                return stays;
            }
            _ => {}
        }
        true
    }

    /// Puts `text`, which references gave, in `node`, as the type that the shape wants.
    fn filled(&mut self, name: &str, node: &mut Node, text: String, shape: &Shape) -> bool {
        let (is_number, is_on) = (text.parse::<i64>().is_ok(), !is_off(&text));
        *node.get_mut() = DeValue::String(text.into());
        // What a reference comes to in a branch not taken need make no sense.
        if self.taken != Some(true) {
            return true;
        }
        match shape.alternatives() {
            _ if shape.for_value(node.get_ref()).is_some() => {}
            [Shape::Integer, ..] if is_number => return true,
            [Shape::Bool, ..] => *node.get_mut() = DeValue::Boolean(is_on),
            _ => {}
        }
        self.plain(name, node, shape)
    }

    fn list(&mut self, name: &str, items: &mut DeArray<'static>, shape: &Shape) {
        let needs_work = |byte| byte == b'$' || breaks_a_line(byte);
        let is_plain =
            |item: &Node| item.get_ref().as_str().is_some_and(|t| !has_byte(t, needs_work));
        // Most of a large manifest is lists of plain words.
        if matches!(shape, Shape::Word) && self.taken.is_some() && items.iter().all(is_plain) {
            return;
        }
        for item in std::mem::replace(items, DeArray::new()) {
            self.item(name, item, shape, items);
        }
    }

    /// Adds to `out` the items that one item of a list comes to.
    fn item(&mut self, name: &str, mut item: Node, shape: &Shape, out: &mut DeArray<'static>) {
        let span = item.span();
        match item.get_mut() {
            DeValue::Table(table) if is_choice(table, shape) => {
                for (holds, branch) in self.branches(std::mem::take(table), span) {
                    let mut items = DeArray::new();
                    self.under(holds, |this| match branch.get_ref() {
                        DeValue::Array(inner) => inner
                            .iter()
                            .for_each(|item| this.item(name, item.clone(), shape, &mut items)),
                        _ => this.item(name, branch, shape, &mut items),
                    });
                    if holds != Some(false) {
                        items.into_iter().for_each(|item| out.push(item));
                    }
                }
            }
            DeValue::String(text) if text.contains("${") => {
                let spread = reference::spread(text, &mut self.scope);
                let texts = self.known(span.clone(), spread);
                if texts.is_none() || self.taken.is_none() {
                    self.doubt(span);
                }
                let Some(texts) = texts else { return out.push(item) };
                for text in texts {
                    let mut item = item.clone();
                    self.filled(name, &mut item, text, shape);
                    out.push(item);
                }
            }
            _ => {
                if self.value(name, &mut item, shape) {
                    out.push(item);
                }
            }
        }
    }

    /// Takes apart `{ when, then, else }`: each branch, with whether it is the one.
    fn branches(
        &mut self,
        mut table: DeTable<'static>,
        span: Range<usize>,
    ) -> Vec<(Option<bool>, Node)> {
        let holds = self.required_condition(&mut table, span);
        let branches = [(holds, table.remove("then")), (not(holds), table.remove("else"))];
        table.keys().for_each(|key| self.unknown_key(key, ["when", "then", "else"].into_iter()));
        branches.into_iter().filter_map(|(holds, branch)| Some((holds, branch?))).collect()
    }

    fn choose(
        &mut self,
        name: &str,
        branches: Vec<(Option<bool>, Node)>,
        shape: &Shape,
    ) -> Option<Node> {
        let mut chosen = None;
        for (holds, mut branch) in branches {
            let stays = self.under(holds, |this| this.value(name, &mut branch, shape));
            match &mut chosen {
                _ if !stays || holds == Some(false) => {}
                Some(first) => merge(first, branch),
                None => chosen = Some(branch),
            }
        }
        chosen
    }

    /// False if the table's own condition fails.
    fn table(&mut self, table: &mut DeTable<'static>, shape: &Shape) -> bool {
        let when = has(table, "when").then(|| table.remove("when")).flatten();
        let holds = when.map_or(Some(true), |when| self.condition(&when));
        let parts = has(table, "if").then(|| table.remove("if")).flatten();
        self.under(holds, |this| {
            this.keys(table, shape);
            parts.into_iter().for_each(|parts| this.parts(table, parts, shape));
        });
        holds != Some(false)
    }

    fn keys(&mut self, table: &mut DeTable<'static>, shape: &Shape) {
        retain(table, |name, node| match shape.keys().find(|key| key.name == name.get_ref()) {
            Some(key) => self.entry(name, node, &key.shape),
            None => {
                self.unknown_key(name, shape.keys().map(|key| key.name).chain(["when", "if"]));
                false
            }
        });
    }

    /// Merges into `table` each `[[table.if]]` whose condition holds.
    fn parts(&mut self, table: &mut DeTable<'static>, parts: Node, shape: &Shape) {
        let misshapen = || Error::new("`if` is a list of tables").help("write `[[NAME.if]]`");
        let span = parts.span();
        let DeValue::Array(parts) = parts.into_inner() else {
            return self.report(span, misshapen());
        };
        for part in parts {
            let span = part.span();
            let DeValue::Table(mut part) = part.into_inner() else {
                return self.report(span, misshapen());
            };
            let holds = self.required_condition(&mut part, span);
            self.under(holds, |this| this.table(&mut part, shape));
            if holds != Some(false) {
                merge_tables(table, part);
            }
        }
    }

    fn require(&mut self, table: &DeTable, span: Range<usize>, shape: &Shape) {
        for key in shape.keys().filter(|key| key.required && !table.contains_key(key.name)) {
            let error = Error::new(format!("`{}` is missing", key.name));
            self.report(span.clone(), error.help(format!("add `{}`: {}", key.name, key.help)));
        }
    }

    fn required_condition(
        &mut self,
        table: &mut DeTable<'static>,
        span: Range<usize>,
    ) -> Option<bool> {
        let Some(when) = table.remove("when") else {
            let error = Error::new("`when` is missing").help("add `when = \"CONDITION\"`");
            self.report(span, error);
            return None;
        };
        self.condition(&when)
    }

    fn condition(&mut self, when: &Node) -> Option<bool> {
        let answer = match when.get_ref() {
            DeValue::String(text) => condition::evaluate(text, &mut self.scope),
            DeValue::Boolean(answer) => Ok(Some(*answer)),
            _ => Err(Error::new("`when` has the wrong type").help("write a condition in quotes")),
        };
        self.known(when.span(), answer)
    }

    /// The answer if there is one. Otherwise the place is noted, or its error reported.
    fn known<T>(&mut self, span: Range<usize>, answer: Result<Option<T>>) -> Option<T> {
        let answer = answer.map_err(|error| self.report(span.clone(), error)).ok().flatten();
        if answer.is_none() && self.taken != Some(false) {
            self.open.push(Place::new(self.file, span));
        }
        answer
    }

    fn under<T>(&mut self, holds: Option<bool>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.taken;
        self.taken = both(outer, holds);
        let result = work(self);
        self.taken = outer;
        result
    }

    fn doubt(&mut self, span: Range<usize>) {
        self.doubts.add(&Place::new(self.file, span));
    }
}

pub fn retain(table: &mut DeTable<'static>, mut keep: impl FnMut(&Name, &mut Node) -> bool) {
    let verdicts = table.iter_mut().map(|(name, node)| keep(name, node)).enumerate();
    let dropped: Vec<usize> = verdicts.filter(|(_, stays)| !stays).map(|(at, _)| at).collect();
    if !dropped.is_empty() {
        let entries = std::mem::take(table).into_iter().enumerate();
        let kept = entries.filter(|(at, _)| dropped.binary_search(at).is_err());
        *table = kept.map(|(_, entry)| entry).collect();
    }
}

/// Where the keys are the user's own names, one may well be `then`.
fn is_choice(table: &DeTable, shape: &Shape) -> bool {
    match shape {
        Shape::Named(_) => table.contains_key("then") && table.contains_key("when"),
        _ => has(table, "then"),
    }
}

/// Quicker than hashing the key, for the few keys of a table with a fixed shape.
fn has(table: &DeTable, key: &str) -> bool {
    table.keys().any(|name| name.get_ref() == key)
}

fn breaks_a_line(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r' | b'\0')
}

/// Lists grow, tables merge, and any other value is replaced.
fn merge(into: &mut Node, more: Node) {
    let span = more.span();
    match (into.get_mut(), more.into_inner()) {
        (DeValue::Array(items), DeValue::Array(more)) => {
            more.into_iter().for_each(|item| items.push(item));
        }
        (DeValue::Table(table), DeValue::Table(more)) => merge_tables(table, more),
        (_, other) => *into = Spanned::new(span, other),
    }
}

fn merge_tables(into: &mut DeTable<'static>, more: DeTable<'static>) {
    for (name, node) in more {
        match into.get_mut(name.get_ref().as_ref()) {
            Some(known) => merge(known, node),
            None => drop(into.insert(name, node)),
        }
    }
}
