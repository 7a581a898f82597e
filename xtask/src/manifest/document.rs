//! A parsed manifest as it is written, with all its branches.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub type Node = Spanned<DeValue<'static>>;

/// Up to this many keys, comparing them all is quicker than hashing one.
const FEW_KEYS: usize = 16;

/// A condition, and the answer that it must have for some branch to be taken.
#[derive(Clone, Copy)]
pub struct Guard {
    pub when: &'static Node,
    pub answer: bool,
}

pub fn find<'a>(table: &'a DeTable<'static>, key: &str) -> Option<&'a Node> {
    if table.len() > FEW_KEYS {
        return table.get(key);
    }
    table.iter().find(|(name, _)| name.get_ref() == key).map(|(_, value)| value)
}

/// The branches of `{ when, then, else }`, or `None` for any other value.
pub fn branches(node: &'static Node) -> Option<impl Iterator<Item = (Guard, &'static Node)>> {
    let table = node.get_ref().as_table()?;
    let (then, when) = (find(table, "then")?, find(table, "when")?);
    let otherwise = find(table, "else").map(|branch| (Guard { when, answer: false }, branch));
    Some([(Guard { when, answer: true }, then)].into_iter().chain(otherwise))
}

/// Visits a value, or each item of a list, in every branch and with the guards that lead to it.
pub fn each_branch(
    node: &'static Node,
    guards: &mut Vec<Guard>,
    visit: &mut dyn FnMut(&'static Node, &[Guard]),
) {
    if let Some(branches) = branches(node) {
        for (guard, branch) in branches {
            guards.push(guard);
            each_branch(branch, guards, visit);
            guards.pop();
        }
    } else if let Some(items) = node.get_ref().as_array() {
        items.iter().for_each(|item| each_branch(item, guards, visit));
    } else {
        visit(node, guards);
    }
}
