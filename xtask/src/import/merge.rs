//! Makes one manifest of several that each hold for one setting, by writing conditions where they
//! differ.

use itertools::Itertools;

use super::document::{Table, Value};
use super::switches::Change;

/// What the settings with one switch changed have in some place. `None` is nothing.
type Others<'a, T> = Vec<(Change<'a>, Option<&'a T>)>;

/// `base` holds where no switch is changed.
pub fn merge(base: &Table, changed: &[(Change, &Table)]) -> Table {
    tables(base, changed, 0)
}

/// `depth` is 0 for the document, 1 for a section, and 2 for what has a name in a section.
fn tables(base: &Table, changed: &[(Change, &Table)], depth: usize) -> Table {
    let keys = |table: &Table| table.0.iter().map(|(key, _)| key.clone()).collect_vec();
    let all = union(keys(base), changed.iter().map(|(_, table)| keys(table)));
    let mut merged = Table::default();
    for key in all {
        let others = changed.iter().map(|(change, table)| (*change, table.get(&key))).collect();
        merged.set(&key, values(base.get(&key), others, depth + 1));
    }
    merged
}

fn values(base: Option<&Value>, others: Others<Value>, depth: usize) -> Value {
    let mut present = base.into_iter().chain(others.iter().filter_map(|(_, value)| *value));
    let first = present.clone().next().cloned().unwrap_or(Value::Bool(false));
    if others.iter().all(|(_, other)| *other == base) {
        return first;
    }
    if present.clone().all(|value| matches!(value, Value::List(_))) {
        return lists(base, &others);
    }
    if let Value::Table(first) = &first
        && present.all(|value| matches!(value, Value::Table(_)))
    {
        let nothing = Table::default();
        let is_section = depth == 1;
        let changed = others.iter().filter_map(|(change, other)| match other {
            Some(Value::Table(table)) => Some((*change, table)),
            _ => is_section.then_some((*change, &nothing)),
        });
        let start = if is_section && base.is_none() { &nothing } else { first };
        let mut merged = tables(start, &changed.collect_vec(), depth);
        let has = others.iter().map(|(change, other)| (*change, other.is_some()));
        if let Some(when) = condition(base.is_some(), has).filter(|_| !is_section) {
            merged.0.insert(0, ("when".to_owned(), when.into()));
        }
        return merged.into();
    }
    let when_it_is = |value: Option<&Value>| {
        let has = others.iter().map(|(change, other)| (*change, *other == value));
        condition(base == value, has).unwrap_or_default()
    };
    let mut merged = base.cloned();
    if others.iter().any(|(_, other)| other.is_none()) {
        merged = base.map(|value| conditional(when_it_is(base), value.clone()).into());
    }
    let mut seen = Vec::from_iter(base);
    for value in others.iter().filter_map(|(_, other)| *other) {
        if !seen.contains(&value) {
            seen.push(value);
            let mut choice = conditional(when_it_is(Some(value)), value.clone());
            choice.0.extend(merged.map(|rest| ("else".to_owned(), rest)));
            merged = Some(choice.into());
        }
    }
    merged.unwrap_or(first)
}

fn lists(base: Option<&Value>, others: &Others<Value>) -> Value {
    // An item is known by its value, and by how often that came before.
    let numbered = |list: Option<&Value>| {
        let items = if let Some(Value::List(items)) = list { &items[..] } else { &[] };
        let count = |at: usize| items[..at].iter().filter(|other| **other == items[at]).count();
        (0..items.len()).map(|at| (items[at].clone(), count(at))).collect_vec()
    };
    let base = numbered(base);
    let others = others.iter().map(|(change, list)| (*change, numbered(*list))).collect_vec();
    let all = union(base.clone(), others.iter().map(|(_, items)| items.clone()));
    let when = |item: &(Value, usize)| {
        let has = others.iter().map(|(change, items)| (*change, items.contains(item)));
        condition(base.contains(item), has)
    };
    let mut merged = Vec::new();
    for (when, items) in &all.into_iter().chunk_by(when) {
        let mut items = items.map(|(value, _)| value).collect_vec();
        match when {
            None => merged.append(&mut items),
            Some(when) if matches!(items[0], Value::Table(_)) => {
                for mut item in items {
                    if let Value::Table(table) = &mut item {
                        table.0.insert(0, ("when".to_owned(), when.as_str().into()));
                    }
                    merged.push(item);
                }
            }
            Some(when) if items.len() == 1 => {
                merged.push(conditional(when, items.remove(0)).into())
            }
            Some(when) => merged.push(conditional(when, items.into()).into()),
        }
    }
    merged.into()
}

/// Each new item goes just before the next one of its own list that is there already, so what an earlier
/// list added comes first.
fn union<T: PartialEq>(mut all: Vec<T>, others: impl Iterator<Item = Vec<T>>) -> Vec<T> {
    for list in others {
        let mut next = all.len();
        for item in list.into_iter().rev() {
            match all.iter().position(|known| *known == item) {
                Some(at) => next = at,
                None => all.insert(next, item),
            }
        }
    }
    all
}

/// When something holds, given whether it does with nothing changed and with each change. `None` is always.
fn condition<'a>(in_base: bool, has: impl Iterator<Item = (Change<'a>, bool)>) -> Option<String> {
    let deciding = has.filter(|(_, has)| *has != in_base).map(|(change, _)| change);
    let mut clauses = Vec::new();
    for (_, changes) in &deciding.chunk_by(|change| &change.switch.name) {
        let changes = changes.collect_vec();
        let values = changes.iter().map(|change| change.value).collect_vec();
        clauses.push(changes[0].switch.condition(&values, !in_base));
    }
    if in_base && clauses.len() > 1 {
        let mixed = clauses.iter_mut().filter(|clause| clause.contains("||"));
        mixed.for_each(|clause| *clause = format!("({clause})"));
    }
    Some(clauses.join(if in_base { " && " } else { " || " })).filter(|text| !text.is_empty())
}

fn conditional(when: String, value: Value) -> Table {
    Table(vec![("when".to_owned(), when.into()), ("then".to_owned(), value)])
}
