//! Reads text with `$<…>` in it. What is never closed is plain text.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{Result, Value, bail};

const DEEPEST: usize = 300;

pub enum Node {
    Text(Value),
    Call(Call),
}

pub struct Call {
    pub name: Vec<Node>,
    /// None without a colon, and at least one with it.
    pub arguments: Vec<Vec<Node>>,
    /// As it was written.
    pub text: Value,
}

/// The texts that were read, so that each is read once.
#[derive(Default)]
pub struct Expressions {
    known: RefCell<FxHashMap<Value, Rc<[Node]>>>,
    /// How many evaluations are waiting for another.
    pub(super) depth: Cell<usize>,
}

impl Expressions {
    pub(super) fn get(&self, text: &Value) -> Result<Rc<[Node]>> {
        if let Some(nodes) = self.known.borrow().get(text) {
            return Ok(nodes.clone());
        }
        let nodes: Rc<[Node]> = parse(text)?.into();
        self.known.borrow_mut().insert(text.clone(), nodes.clone());
        Ok(nodes)
    }
}

pub fn has_expression(text: &[u8]) -> bool {
    memchr::memchr_iter(b'$', text).any(|at| text.get(at + 1) == Some(&b'<'))
}

/// An expression whose end has not come yet. Its first part is its name.
struct Open {
    start: usize,
    parts: Vec<Vec<Node>>,
}

pub fn parse(text: &Value) -> Result<Vec<Node>> {
    let (mut outermost, mut open) = (Vec::new(), Vec::<Open>::new());
    let (mut plain_from, mut at) = (0, 0);
    while at < text.len() {
        let is_special = match (text[at], open.last()) {
            (b'$', _) => text.get(at + 1) == Some(&b'<'),
            (b'>', Some(_)) => true,
            (b':', Some(call)) => call.parts.len() == 1,
            (b',', Some(call)) => call.parts.len() > 1,
            _ => false,
        };
        if !is_special {
            at += 1;
            continue;
        }
        if plain_from < at {
            current(&mut outermost, &mut open).push(Node::Text(text.slice(plain_from..at)));
        }
        if text[at] == b'$' {
            if open.len() == DEEPEST {
                bail!("generator expressions are nested more than {DEEPEST} deep");
            }
            open.push(Open { start: at, parts: vec![Vec::new()] });
            at += 1;
        } else if let Some(Open { start, mut parts }) = open.pop_if(|_| text[at] == b'>') {
            let name = parts.remove(0);
            let call = Call { name, arguments: parts, text: text.slice(start..at + 1) };
            current(&mut outermost, &mut open).push(Node::Call(call));
        } else if let Some(call) = open.last_mut() {
            call.parts.push(Vec::new());
        }
        at += 1;
        plain_from = at;
    }
    if plain_from < text.len() {
        current(&mut outermost, &mut open).push(Node::Text(text.slice(plain_from..text.len())));
    }
    for (index, part) in open.into_iter().flat_map(|call| call.parts.into_iter().enumerate()) {
        outermost.push(Node::Text(["$<", ":", ","][index.min(2)].into()));
        outermost.extend(part);
    }
    Ok(outermost)
}

fn current<'a>(outermost: &'a mut Vec<Node>, open: &'a mut [Open]) -> &'a mut Vec<Node> {
    open.last_mut().and_then(|call| call.parts.last_mut()).unwrap_or(outermost)
}

/// The text of nodes that hold no expression.
pub fn plain(nodes: &[Node]) -> Option<&Value> {
    match nodes {
        [Node::Text(text)] => Some(text),
        _ => None,
    }
}
