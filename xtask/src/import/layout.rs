//! Spreading the settings of a target's sources over the keys of its table, and moving what all
//! targets share into `[defaults]`.

use super::conditions::conditional;
use super::document::{Table, Value};
use super::node::{Argument, Compiled, Slot};
use crate::languages::Language;
use crate::options::opt::{C_STANDARDS, CXX_STANDARDS};

const FLAG_KEYS: [(Language, &str); 4] = [
    (Language::C, "c-flags"),
    (Language::Cxx, "cxx-flags"),
    (Language::Assembly, "asm-flags"),
    (Language::Cuda, "cuda-flags"),
];

/// Writes settings under `includes`, `defines` and so on, each behind `prefix`.
pub fn write(table: &mut Table, prefix: &str, settings: &[Argument]) {
    let keys = [
        ("includes", Slot::Include, false),
        ("system-includes", Slot::Include, true),
        ("defines", Slot::Define, false),
        ("flags", Slot::Flag, false),
    ];
    for (key, slot, is_system) in keys {
        let chosen = settings
            .iter()
            .filter(|setting| (setting.slot, setting.is_system) == (slot, is_system));
        table.list(&format!("{prefix}{key}"), values(chosen));
    }
}

fn values<'a>(settings: impl IntoIterator<Item = &'a Argument>) -> Vec<Value> {
    settings.into_iter().flat_map(|setting| conditional(&setting.words, &setting.when)).collect()
}

/// Moves what the groups share into `table`. What is left in each is for its files alone.
pub fn share(table: &mut Table, groups: &mut [Compiled]) {
    let standards = standards(groups);
    let first = groups.first().map(|group| group.settings.clone()).unwrap_or_default();
    let is_shared =
        |setting: &Argument| groups.iter().all(|group| group.settings.contains(setting));
    let mut shared: Vec<_> =
        first.into_iter().filter(|one| one.slot != Slot::Flag && is_shared(one)).collect();
    groups.iter_mut().for_each(|group| group.settings.retain(|setting| !shared.contains(setting)));

    // Later flags override earlier ones, so only a common start is moved.
    let has_cuda = groups.iter().any(|group| group.language == Language::Cuda);
    shared.extend(take_leading_flags(groups, |_| !has_cuda));
    write(table, "", &shared);
    for (language, key) in FLAG_KEYS {
        let flags = take_leading_flags(groups, |other| other == language);

        table.list(key, values(&flags));
    }
    table.0.extend(standards.0);
}

fn take_leading_flags(
    groups: &mut [Compiled],
    includes: impl Fn(Language) -> bool,
) -> Vec<Argument> {
    let mut groups: Vec<_> = groups.iter_mut().filter(|group| includes(group.language)).collect();
    let mut taken = Vec::new();
    loop {
        let next = |group: &Compiled| group.settings.iter().position(|one| one.slot == Slot::Flag);
        let flag = |group: &Compiled| Some(group.settings[next(group)?].clone());
        let Some(first) = groups.first().and_then(|group| flag(group)) else { return taken };
        if groups.iter().any(|group| flag(group).as_ref() != Some(&first)) {
            return taken;
        }
        for group in &mut groups {
            next(group).map(|at| group.settings.remove(at));
        }
        taken.push(first);
    }
}

/// Turns `-std=` into keys, where all sources of a language agree on one that has a key.
fn standards(groups: &mut [Compiled]) -> Table {
    let is_standard =
        |setting: &Argument| setting.slot == Slot::Flag && setting.words[0].starts_with("-std=");
    let (mut table, mut dialect) = (Table::default(), None);
    let languages = [
        (Language::C, "c-standard", "", C_STANDARDS),
        (Language::Cxx, "cxx-standard", "++", CXX_STANDARDS),
    ];
    for (language, key, pluses, years) in languages {
        let of_language = groups.iter().filter(|group| group.language == language);
        let mut last = of_language.map(|group| group.settings.iter().rfind(|one| is_standard(one)));
        let Some(flag) =
            last.next().flatten().filter(|first| last.all(|other| other == Some(first)))
        else {
            continue;
        };
        let name = flag.words[0]["-std=".len()..].to_owned();
        let year = years
            .iter()
            .find(|year| ["c", "gnu"].iter().any(|start| name == [start, pluses, year].concat()));
        let is_gnu = name.starts_with("gnu");
        if let Some(year) = year.filter(|_| *dialect.get_or_insert(is_gnu) == is_gnu) {
            table.set(key, *year);
            let changed = groups
                .iter_mut()
                .filter(|group| [language, Language::Assembly].contains(&group.language));
            changed.for_each(|group| group.settings.retain(|setting| !is_standard(setting)));
        }
    }
    table.set_any("extensions", dialect.filter(|is_gnu| !is_gnu));
    table
}

/// Takes out of the tables what they all have. A target's flags follow the default ones, and its
/// header folders go before them.
pub fn defaults(tables: &mut [&mut Table]) -> Table {
    let mut defaults = Table::default();
    let first = tables
        .first()
        .filter(|_| tables.len() > 2)
        .map(|table| (**table).clone())
        .unwrap_or_default();
    for (key, value) in first.0 {
        let others: Vec<_> = tables.iter().filter_map(|table| table.get(&key)).collect();
        let is_common = match (key.as_str(), &value) {
            _ if others.len() < tables.len() => false,
            ("defines", Value::List(items)) => {
                let has = |other: &&Value, item| matches!(other, Value::List(list) if list.contains(item));
                let common: Vec<_> = items
                    .iter()
                    .filter(|item| others.iter().all(|other| has(other, *item)))
                    .cloned()
                    .collect();
                for (_, own) in
                    tables.iter_mut().flat_map(|table| &mut table.0).filter(|(own, _)| *own == key)
                {
                    if let Value::List(own) = own {
                        own.retain(|item| !common.contains(item));
                    }
                }
                defaults.list(&key, common);
                false
            }
            ("includes" | "system-includes" | "flags" | "c-flags" | "cxx-flags", _)
            | ("c-standard" | "cxx-standard" | "extensions", _) => {
                others.iter().all(|other| **other == value)
            }
            _ => false,
        };
        for table in tables.iter_mut() {
            table.0.retain(|(own, value)| {
                *own != key || !is_common && *value != Value::List(Vec::new())
            });
        }
        defaults.set_any(&key, is_common.then_some(value));
    }
    defaults
}
