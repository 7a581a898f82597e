//! Changes expressions without evaluating them, for the files that export targets.

use super::syntax::{self, Call, Node};
use crate::{Result, Value, list};

/// Where the users of an export find its targets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tree {
    Build,
    Install,
}

/// Gives a target's name in the export, or nothing for a name that stays.
type Rename<'a> = &'a mut dyn FnMut(&Value) -> Result<Option<Value>>;

/// Keeps what is for this tree, and drops what is for the other. `prefix` goes before each
/// relative item of `$<INSTALL_INTERFACE>`.
pub fn for_export(text: &Value, tree: Tree, prefix: &[u8]) -> Value {
    // Evaluation reports what cannot be read.
    let Ok(nodes) = syntax::parse(text) else { return text.clone() };
    let kept = keep(&nodes, tree, prefix);
    list::join(kept.split(|byte| *byte == b';').filter(|item| !item.is_empty()))
}

fn keep(nodes: &[Node], tree: Tree, prefix: &[u8]) -> Value {
    let of_node = |node: &Node| {
        let call = match node {
            Node::Text(text) => return text.clone(),
            Node::Call(call) => call,
        };
        let arguments: Vec<_> = call.arguments.iter().map(|it| keep(it, tree, prefix)).collect();
        let name = keep(&call.name, tree, prefix);
        match (&name[..], tree) {
            (b"BUILD_INTERFACE", Tree::Build) => list::join_with(arguments, b","),
            (b"INSTALL_INTERFACE", Tree::Install) => {
                let whole = |item: Value| match &item[..] {
                    [b'/', ..] | [b'$', b'<', ..] => item,
                    _ => [prefix, &item].concat().into(),
                };
                list::join(outer_items(&list::join_with(arguments, b",")).into_iter().map(whole))
            }
            (b"BUILD_INTERFACE" | b"BUILD_LOCAL_INTERFACE" | b"INSTALL_INTERFACE", _) => {
                Value::EMPTY
            }
            _ => write(&name, &arguments),
        }
    };
    list::join_with(nodes.iter().map(of_node), b"")
}

/// Renames the targets that expressions name, and in a list of libraries the plain items too.
pub fn rename_targets(text: &Value, is_link_list: bool, rename: Rename) -> Result<Value> {
    if !is_link_list {
        return rename_within(&syntax::parse(text)?, rename);
    }
    let mut items = outer_items(text);
    for item in &mut items {
        if syntax::has_expression(item) {
            *item = rename_within(&syntax::parse(item)?, rename)?;
        } else if let Some(name) = rename(item)? {
            *item = name;
        }
    }
    Ok(list::join(items))
}

fn rename_within(nodes: &[Node], rename: Rename) -> Result<Value> {
    let mut result = Value::EMPTY;
    for node in nodes {
        match node {
            Node::Text(text) => result.push(text),
            Node::Call(call) => result.push(&rename_in_call(call, rename)?),
        }
    }
    Ok(result)
}

fn rename_in_call(call: &Call, rename: Rename) -> Result<Value> {
    // A private library of a static one, for compiling only: no user ever evaluates its name.
    if call.text.starts_with(b"$<LINK_ONLY:$<COMPILE_ONLY:") {
        return Ok(call.text.clone());
    }
    let name = rename_within(&call.name, rename)?;
    let mut arguments = Vec::new();
    for argument in &call.arguments {
        arguments.push(rename_within(argument, rename)?);
    }
    let names_target = matches!(
        (&name[..], arguments.len()),
        (b"TARGET_PROPERTY", 2) | (b"TARGET_NAME" | b"LINK_ONLY" | b"COMPILE_ONLY", 1)
    );
    if names_target
        && let Some(target) = syntax::plain(&call.arguments[0])
        && let Some(renamed) = rename(target)?
    {
        arguments[0] = renamed;
    }
    Ok(match &arguments[..] {
        [target] if name == "TARGET_NAME" => target.clone(),
        _ => write(&name, &arguments),
    })
}

fn write(name: &Value, arguments: &[Value]) -> Value {
    let colon: &[u8] = if arguments.is_empty() { b"" } else { b":" };
    [b"$<", &name[..], colon, &list::join_with(arguments, b","), b">"].concat().into()
}

/// The items of a list, where a semicolon inside an expression parts none.
fn outer_items(text: &Value) -> Vec<Value> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b'<' if text[..at].ends_with(b"$") => depth += 1,
            b'>' => depth = depth.saturating_sub(1),
            b';' if depth == 0 => {
                items.push(text.slice(start..at));
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(text.slice(start..text.len()));
    items.retain(|item| !item.is_empty());
    items
}
