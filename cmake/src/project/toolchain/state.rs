//! What is known of the toolchain between commands, and the ways to add to it.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::machine::{Environment, Machine};
use crate::{Arg, CacheType, Error, Interpreter, Result, Symbol, Value, words};

#[derive(Default)]
pub struct Toolchain {
    machine: Option<Rc<dyn Machine>>,
    pub has_project: bool,
    /// The variables that describe the system and the compilers, as enabling left them. A trial
    /// starts from these, whatever the project has done to them since.
    pub variables: IndexMap<Symbol, Value, FxBuildHasher>,
    /// Those that were described since `variables` was last brought up to date.
    pending: Vec<Symbol>,
    probed: FxHashSet<Value>,
}

pub fn set_machine(cx: &mut Interpreter, machine: Rc<dyn Machine>) {
    cx.state::<Toolchain>().machine = Some(machine);
}

pub fn machine(cx: &Interpreter) -> Result<Rc<dyn Machine>> {
    let machine = cx.existing_state::<Toolchain>().and_then(|state| state.machine.clone());
    machine.ok_or_else(|| Error::new("no compiler can be run here"))
}

/// Notes that a cache entry holds an answer of the machine, which the next run must ask for again.
pub fn mark_probed(cx: &mut Interpreter, name: impl AsRef<[u8]>) {
    cx.state::<Toolchain>().probed.insert(name.as_ref().into());
}

pub fn is_probed(cx: &Interpreter, name: &[u8]) -> bool {
    cx.existing_state::<Toolchain>().is_some_and(|state| state.probed.contains(name))
}

/// Sets the variables of the system or of one language, whose name takes the place of each `@`.
pub struct Describer<'a> {
    pub cx: &'a mut Interpreter,
    pub language: &'a str,
}

impl Describer<'_> {
    pub fn name(&self, pattern: &str) -> String {
        pattern.replace('@', self.language)
    }

    pub fn value(&self, pattern: &str) -> Value {
        self.cx.value(self.name(pattern))
    }

    /// The compiler, and the words that came with its name.
    pub fn compiler(&self) -> Vec<String> {
        let mut words = vec![self.value("CMAKE_@_COMPILER").to_string()];
        words.extend(words_of(&self.value("CMAKE_@_COMPILER_ARG1")));
        words
    }

    /// Hands the variable on to trials, whoever sets it.
    pub fn keep(&mut self, pattern: &str) -> Symbol {
        let symbol = self.cx.symbol(self.name(pattern));
        self.cx.state::<Toolchain>().pending.push(symbol);
        symbol
    }

    pub fn set(&mut self, pattern: &str, value: impl Into<Value>) {
        let symbol = self.keep(pattern);
        self.cx.set(symbol, value);
    }

    /// Sets the variable unless a toolchain file or the user has given it a value.
    pub fn default(&mut self, pattern: &str, value: impl Into<Value>) {
        let symbol = self.keep(pattern);
        if self.cx.value(symbol).is_empty() {
            self.cx.set(symbol, value);
        }
    }

    pub fn set_all(&mut self, table: &[(&str, &str)]) {
        table.iter().for_each(|(pattern, value)| self.set(pattern, self.name(value)));
    }

    pub fn default_all(&mut self, table: &[(&str, &str)]) {
        table.iter().for_each(|(pattern, value)| self.default(pattern, self.name(value)));
    }

    /// Defines an advanced cache entry, which keeps any value that it has. A normal variable of
    /// that name stays, even under the old policy CMP0126.
    pub fn cache(&mut self, pattern: &str, value: impl Into<Value>, kind: CacheType, doc: &str) {
        let symbol = self.keep(pattern);
        let doc = self.name(doc);
        self.cx.in_scope(|cx| cx.define_cache(symbol, value, kind, doc, false));
        mark_advanced(self.cx, symbol);
    }

    /// Starts a cache entry from the environment variable of its name, if that is set.
    pub fn cache_from_environment(&mut self, pattern: &str, kind: CacheType, doc: &str) {
        let name = self.name(pattern);
        if let (Some(value), None) = (self.cx.env(&name), self.cx.get(&name)) {
            self.cx.define_cache(&name, value, kind, self.name(doc), false);
        }
    }
}

/// Takes the present values of all that was described, and gives their names.
pub fn settle(cx: &mut Interpreter) -> Vec<Symbol> {
    let pending = std::mem::take(&mut cx.state::<Toolchain>().pending);
    for &symbol in &pending {
        if let Some(value) = cx.peek(symbol).cloned() {
            cx.state::<Toolchain>().variables.insert(symbol, value);
        }
    }
    pending
}

pub fn mark_advanced(cx: &mut Interpreter, name: impl crate::Name) {
    if let Some(entry) = cx.cache_entry_mut(name) {
        entry.properties.set("ADVANCED", "1");
    }
}

pub fn environment(cx: &Interpreter) -> Environment {
    let changes = cx.environment_changes();
    changes.map(|(name, value, _)| (name.to_string(), value.map(Value::to_string))).collect()
}

/// The words of a variable that holds part of a command line.
pub fn words_of(flags: &[u8]) -> Vec<String> {
    words::split_unix(flags).iter().map(Value::to_string).collect()
}

/// Runs a command with these arguments.
pub fn call<T: Into<Value>>(
    cx: &mut Interpreter,
    command: &str,
    args: impl IntoIterator<Item = T>,
) -> Result<()> {
    let args: Vec<Arg> = args.into_iter().map(|arg| Arg::from(arg.into())).collect();
    cx.call(command, &args)
}

/// Adds a line to the summary, once.
pub fn note(cx: &mut Interpreter, line: String) {
    if !cx.notes.contains(&line) {
        cx.notes.push(line);
    }
}

/// Stores an answer of the machine in the cache.
pub fn store(cx: &mut Interpreter, name: impl AsRef<[u8]>, value: impl Into<Value>, doc: &str) {
    cx.define_cache(name.as_ref(), value, CacheType::Internal, doc, true);
    mark_probed(cx, name);
}
