//! Watching variables: for `variable_watch`, and for a caller that needs to know what was read.
//!
//! An access is noted when it happens, and its watchers run once the command can give way.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Interpreter;
use crate::error::Result;
use crate::list;
use crate::symbol::{Arg, Key, Name, Symbol};
use crate::syntax::{Quoting, Word};
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    UnknownRead,
    Modified,
    Removed,
}

/// The variables and cache entries that a run looked at.
#[derive(Debug, Default, Clone)]
pub struct Reads {
    pub all: BTreeSet<Value>,
    /// Those that it had not set by then.
    pub inherited: BTreeSet<Value>,
}

#[derive(Default)]
pub struct Watches {
    /// The commands that watch each variable. An empty one prints the access.
    watchers: FxHashMap<Symbol, Vec<Value>>,
    /// A change has no value yet, since it may be made in place.
    pending: RefCell<Vec<(Symbol, Access, Option<Value>)>>,
    /// The watchers that are running, which do not see their own accesses.
    running: FxHashSet<(Symbol, usize)>,
    reads: Option<RefCell<Reads>>,
}

impl Interpreter {
    pub(crate) fn watch(&mut self, name: &Arg, command: Value) {
        let name = self.symbol(name);
        let watchers = self.watches.watchers.entry(name).or_default();
        watchers.push(command);
        (self.is_watched, self.is_observed) = (true, true);
    }

    /// Keeps the names that are read from now on, for `reads`. The run gets slower.
    pub fn record_reads(&mut self) {
        self.watches.reads = Some(RefCell::default());
        (self.is_watched, self.is_observed) = (true, true);
    }

    pub fn reads(&self) -> Reads {
        self.watches.reads.as_ref().map(|reads| reads.borrow().clone()).unwrap_or_default()
    }

    /// Whether there is such a variable or cache entry. Watchers do not see this.
    #[inline]
    pub fn is_defined(&self, name: impl Name) -> bool {
        if self.is_watched {
            self.record_read(name.key(), self.place_of(&name));
        }
        self.peek(name).is_some()
    }

    #[cold]
    pub(super) fn note_read(&self, name: Key) {
        self.record_read(name, self.place_of(name));
        if let Some(name) = self.known(name) {
            let value = self.peek(name).cloned();
            let access = if value.is_some() { Access::Read } else { Access::UnknownRead };
            self.note(name, access, Some(value.unwrap_or_default()));
        }
    }

    #[cold]
    pub(super) fn note_cache_read(&self, name: Key) {
        self.record_read(name, None);
    }

    /// `variable` is where the variable that answers was set, if one does.
    fn record_read(&self, name: Key, variable: Option<crate::Place>) {
        let Some(reads) = &self.watches.reads else { return };
        let place = variable.or_else(|| Some(self.cache.get(self.known(name)?)?.place));
        let mut reads = reads.borrow_mut();
        if place.unwrap_or_default() == Default::default() {
            reads.inherited.insert(self.text_of(name));
        }
        reads.all.insert(self.text_of(name));
    }

    #[cold]
    pub(super) fn note_change(&self, name: Symbol, access: Access) {
        self.note(name, access, None);
    }

    #[cold]
    pub(super) fn note_change_in_parent(&self, name: Symbol, value: Option<&Value>) {
        let access = if value.is_some() { Access::Modified } else { Access::Removed };
        self.note(name, access, Some(value.cloned().unwrap_or_default()));
    }

    fn note(&self, name: Symbol, access: Access, value: Option<Value>) {
        if self.watches.watchers.contains_key(&name) {
            self.watches.pending.borrow_mut().push((name, access, value));
        }
    }

    #[inline]
    pub(super) fn run_watchers(&mut self) -> Result<()> {
        if self.is_watched { self.run_pending() } else { Ok(()) }
    }

    #[cold]
    fn run_pending(&mut self) -> Result<()> {
        for (name, access, value) in self.watches.pending.take() {
            let value = value.or_else(|| self.scopes.get(name).cloned()).unwrap_or_default();
            let access = match access {
                Access::Read => "READ_ACCESS",
                Access::UnknownRead => "UNKNOWN_READ_ACCESS",
                Access::Modified => "MODIFIED_ACCESS",
                Access::Removed => "REMOVED_ACCESS",
            };
            for (index, watcher) in self.watches.watchers[&name].clone().iter().enumerate() {
                if self.watches.running.insert((name, index)) {
                    let result = self.tell(watcher, name, access, &value);
                    self.watches.running.remove(&(name, index));
                    result?;
                }
            }
        }
        Ok(())
    }

    fn tell(&mut self, watcher: &Value, name: Symbol, access: &str, value: &Value) -> Result<()> {
        let name = self.name_of(name).clone();
        if watcher.is_empty() {
            let text =
                format!("Variable \"{name}\" was accessed using {access} with value \"{value}\".");
            self.show_as("Debug Log", text);
            return Ok(());
        }
        let file = self.peek(Symbol::LIST_FILE).cloned().unwrap_or_default();
        let args = [name, access.into(), value.clone(), file, list::join(&self.file_stack)];
        // CMake reads these as if they were written in quotes.
        let mut args = args.map(Arg::from);
        self.protect_backslashes(watcher, &mut args)?;
        let line = self.site.place.line;
        let words = args.map(|arg| Word { text: arg.value, quoting: Quoting::Quotes, line });
        let args = self.expand_words(&words)?;
        self.call(watcher, &args)
    }
}
