//! Names as numbers, so that a variable or a command is found without hashing.

use std::ops::Deref;

use rustc_hash::FxHashMap;

use crate::numbers;
use crate::value::{self, Short, Value};

/// A name that one interpreter has interned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

/// How many of `ARGV0`, `ARGV1`, ... have a fixed symbol.
pub const FIXED_ARGUMENTS: usize = 64;

macro_rules! fixed {
    ($($constant:ident = $name:literal,)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Fixed { $($constant),* }
        const FIXED: &[&str] = &[$($name),*];
        impl Symbol {
            $(pub const $constant: Symbol = Symbol(FIXED_ARGUMENTS as u32 + Fixed::$constant as u32);)*
        }
    };
}

// Those before MATCH_COUNT belong to a function's call.
fixed! {
    ARGC = "ARGC",
    ARGV = "ARGV",
    ARGN = "ARGN",
    ARGNC = "ARGNC",
    FUNCTION = "CMAKE_CURRENT_FUNCTION",
    FUNCTION_LIST_DIR = "CMAKE_CURRENT_FUNCTION_LIST_DIR",
    FUNCTION_LIST_FILE = "CMAKE_CURRENT_FUNCTION_LIST_FILE",
    FUNCTION_LIST_LINE = "CMAKE_CURRENT_FUNCTION_LIST_LINE",
    MATCH_COUNT = "CMAKE_MATCH_COUNT",
    LIST_FILE = "CMAKE_CURRENT_LIST_FILE",
    LIST_DIR = "CMAKE_CURRENT_LIST_DIR",
    PARENT_LIST_FILE = "CMAKE_PARENT_LIST_FILE",
    RECURSION_DEPTH = "CMAKE_MAXIMUM_RECURSION_DEPTH",
    WARN_DEPRECATED = "CMAKE_WARN_DEPRECATED",
    ERROR_DEPRECATED = "CMAKE_ERROR_DEPRECATED",
    MESSAGE_INDENT = "CMAKE_MESSAGE_INDENT",
    MESSAGE_LOG_LEVEL = "CMAKE_MESSAGE_LOG_LEVEL",
    MESSAGE_CONTEXT_SHOW = "CMAKE_MESSAGE_CONTEXT_SHOW",
}

impl Symbol {
    /// Stands for no symbol, where an `Option` would cost room.
    const NONE: Symbol = Symbol(u32::MAX);

    /// `CMAKE_MATCH_0` to `CMAKE_MATCH_9`.
    #[inline]
    pub const fn match_group(group: usize) -> Symbol {
        Symbol((FIXED_ARGUMENTS + FIXED.len() + group) as u32)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) const fn from_index(index: usize) -> Symbol {
        Symbol(index as u32)
    }

    /// Whether the call of a function defines this variable.
    #[inline]
    pub(crate) fn belongs_to_call(self) -> bool {
        self < Symbol::MATCH_COUNT
    }
}

pub struct Symbols {
    by_short_name: FxHashMap<Short, Symbol>,
    by_long_name: FxHashMap<Value, Symbol>,
    names: Vec<Value>,
}

impl Default for Symbols {
    fn default() -> Symbols {
        let by_short_name = FxHashMap::with_capacity_and_hasher(800, Default::default());
        let mut symbols = Symbols {
            by_short_name,
            by_long_name: FxHashMap::default(),
            names: Vec::with_capacity(800),
        };
        let numbered = |prefix: &str, number: usize| {
            let mut name = Value::from(prefix);
            name.push(&Value::from(number));
            name
        };
        let names = (0..FIXED_ARGUMENTS)
            .map(|index| numbered("ARGV", index))
            .chain(FIXED.iter().map(|name| Value::from(*name)))
            .chain((0..10).map(|group| numbered("CMAKE_MATCH_", group)));
        for name in names {
            symbols.intern(&name);
        }
        symbols
    }
}

impl Symbols {
    #[inline(never)]
    pub fn find(&self, name: &[u8]) -> Option<Symbol> {
        match Short::of(name) {
            Some(name) => self.by_short_name.get(&name).copied(),
            None => self.by_long_name.get(name).copied(),
        }
    }

    #[inline(never)]
    pub fn intern(&mut self, name: &[u8]) -> Symbol {
        self.find(name).unwrap_or_else(|| {
            let (symbol, name) = (Symbol::from_index(self.names.len()), Value::from(name));
            self.names.push(name.clone());
            match Short::of(&name) {
                Some(name) => self.by_short_name.insert(name, symbol),
                None => self.by_long_name.insert(name, symbol),
            };
            symbol
        })
    }

    pub fn name(&self, symbol: Symbol) -> &Value {
        &self.names[symbol.index()]
    }
}

/// One argument of a command, after variables were replaced and lists were split.
#[derive(Clone)]
pub struct Arg {
    pub value: Value,
    /// The symbol, and above it the flags. As one word they are copied without a stall.
    details: u64,
}

const IS_QUOTED: u64 = 1 << 32;
/// How a condition reads the argument, where that is known ahead.
const IS_TRUE: u64 = 1 << 33;
const IS_FALSE: u64 = 1 << 34;
const IS_NO_CONSTANT: u64 = 1 << 35;

impl Arg {
    #[inline(always)]
    pub fn new(value: Value, is_quoted: bool) -> Arg {
        Arg { value, details: u64::from(Symbol::NONE.0) | if is_quoted { IS_QUOTED } else { 0 } }
    }

    /// An argument that is known ahead, and so is worth interning if it can be a name.
    pub(crate) fn literal(value: Value, is_quoted: bool, symbols: &mut Symbols) -> Arg {
        let could_be_name = value.len() <= 80 && !value.has_any(b" /.");
        let symbol = if could_be_name { symbols.intern(&value) } else { Symbol::NONE };
        let reading = match constant(&value) {
            Some(true) => IS_TRUE,
            Some(false) => IS_FALSE,
            None => IS_NO_CONSTANT,
        };
        Arg {
            value,
            details: u64::from(symbol.0) | reading | if is_quoted { IS_QUOTED } else { 0 },
        }
    }

    /// Whether it was written in quotes or brackets.
    #[inline]
    pub fn is_quoted(&self) -> bool {
        self.details & IS_QUOTED != 0
    }

    /// The truth of a number, or of one of CMake's words for true and false.
    #[inline]
    pub(crate) fn constant(&self) -> Option<bool> {
        match self.details & (IS_TRUE | IS_FALSE | IS_NO_CONSTANT) {
            IS_NO_CONSTANT => None,
            0 => constant(self),
            truth => Some(truth == IS_TRUE),
        }
    }

    /// The name in `ENV{name}` or `CACHE{name}`.
    #[inline]
    pub fn within(&self, kind: &str) -> Option<&[u8]> {
        self.strip_suffix(b"}")?.strip_prefix(kind.as_bytes())?.strip_prefix(b"{")
    }
}

fn constant(text: &[u8]) -> Option<bool> {
    if value::is_on(text) {
        return Some(true);
    }
    if value::is_off(text) {
        return Some(false);
    }
    numbers::leading_real(text).filter(|(_, rest)| rest.is_empty()).map(|(real, _)| real != 0.0)
}

impl Deref for Arg {
    type Target = Value;

    #[inline]
    fn deref(&self) -> &Value {
        &self.value
    }
}

impl AsRef<[u8]> for Arg {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        &self.value
    }
}

impl From<Value> for Arg {
    #[inline]
    fn from(value: Value) -> Arg {
        Arg::new(value, false)
    }
}

impl From<&str> for Arg {
    fn from(text: &str) -> Arg {
        Value::from(text).into()
    }
}

impl From<&Arg> for Value {
    #[inline]
    fn from(arg: &Arg) -> Value {
        arg.value.clone()
    }
}

impl PartialEq<str> for Arg {
    #[inline(always)]
    fn eq(&self, other: &str) -> bool {
        self.value == *other
    }
}

impl PartialEq<&str> for Arg {
    #[inline(always)]
    fn eq(&self, other: &&str) -> bool {
        self.value == **other
    }
}

impl std::fmt::Display for Arg {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value.fmt(f)
    }
}

impl std::fmt::Debug for Arg {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value.fmt(f)
    }
}

/// A variable's name, interned already or not.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    Symbol(Symbol),
    Text(&'a [u8]),
}

/// Whatever can name a variable.
pub trait Name {
    fn key(&self) -> Key<'_>;
}

impl Name for Symbol {
    #[inline]
    fn key(&self) -> Key<'_> {
        Key::Symbol(*self)
    }
}

impl Name for Arg {
    #[inline]
    fn key(&self) -> Key<'_> {
        match Symbol(self.details as u32) {
            Symbol::NONE => Key::Text(&self.value),
            symbol => Key::Symbol(symbol),
        }
    }
}

impl<T: Name + ?Sized> Name for &T {
    #[inline]
    fn key(&self) -> Key<'_> {
        T::key(self)
    }
}

macro_rules! named_by_text {
    ($($type:ty),*) => {$(
        impl Name for $type {
            #[inline]
            fn key(&self) -> Key<'_> {
                Key::Text(self.as_ref())
            }
        }
    )*};
}

named_by_text!(Value, [u8], Vec<u8>, str, String);

impl Name for Key<'_> {
    #[inline]
    fn key(&self) -> Key<'_> {
        *self
    }
}
