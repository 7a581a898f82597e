//! Reading and setting variables and cache entries.

use super::Interpreter;
use super::watch::Access;
use crate::cache::{CacheEntry, CacheType};
use crate::error::Result;
use crate::place::Place;
use crate::policy::{Category, PolicyState};
use crate::properties::Properties;
use crate::symbol::{FIXED_ARGUMENTS, Key, Name, Symbol};
use crate::value::{self, Value};
use crate::{legacy_path, list};

impl Interpreter {
    #[inline(always)]
    pub fn symbol(&mut self, name: impl Name) -> Symbol {
        match name.key() {
            Key::Symbol(symbol) => symbol,
            Key::Text(text) => self.symbols.intern(text),
        }
    }

    /// The symbol, if the name was ever used.
    #[inline(always)]
    pub(super) fn known(&self, name: Key) -> Option<Symbol> {
        match name {
            Key::Symbol(symbol) => Some(symbol),
            Key::Text(text) => self.symbols.find(text),
        }
    }

    pub fn name_of(&self, symbol: Symbol) -> &Value {
        self.symbols.name(symbol)
    }

    /// The variable, or else the cache entry.
    #[inline(always)]
    pub fn get(&self, name: impl Name) -> Option<&Value> {
        if self.is_watched {
            self.note_read(name.key());
        }
        self.peek(name)
    }

    /// The same, unseen by `variable_watch`.
    #[inline(always)]
    pub fn peek(&self, name: impl Name) -> Option<&Value> {
        let name = self.known(name.key())?;
        self.scopes.get(name).or_else(|| Some(&self.cache.get(name)?.value))
    }

    /// The variable, or else the cache entry, or else nothing.
    #[inline(always)]
    pub fn value(&self, name: impl Name) -> Value {
        self.get(name).cloned().unwrap_or_default()
    }

    pub fn is_on(&self, name: impl Name) -> bool {
        self.get(name).is_some_and(|value| value::is_on(value))
    }

    /// The variable, and never the cache entry.
    #[inline]
    pub fn get_normal(&self, name: impl Name) -> Option<&Value> {
        self.scopes.get(self.known(name.key())?)
    }

    /// Where the variable was last set.
    pub fn place_of(&self, name: impl Name) -> Option<Place> {
        let name = self.known(name.key())?;
        self.scopes.get(name).map(|_| self.scopes.place(name))
    }

    /// The variables of this scope, without the cache's, in no order.
    pub fn variable_names(&self) -> impl Iterator<Item = &Value> {
        self.scopes.names().map(|name| self.symbols.name(name))
    }

    /// `ARGV0` and so on.
    #[inline]
    pub fn function_argument(&self, index: usize) -> Option<&Value> {
        if index < FIXED_ARGUMENTS {
            return self.get(Symbol::from_index(index));
        }
        self.get(format!("ARGV{index}"))
    }

    #[inline(always)]
    pub fn set(&mut self, name: impl Name, value: impl Into<Value>) {
        let name = self.symbol(name);
        self.scopes.define(name, self.site.place).replace_with(value.into());
        if self.is_watched {
            self.note_change(name, Access::Modified);
        }
    }

    #[inline]
    pub fn unset(&mut self, name: impl Name) {
        if let Some(name) = self.known(name.key()) {
            self.scopes.unset(name, self.site.place);
            if self.is_watched {
                self.note_change(name, Access::Removed);
            }
        }
    }

    /// Sets the variable, or unsets it.
    #[inline(always)]
    pub fn bind(&mut self, name: Symbol, value: Option<Value>) {
        match value {
            Some(value) => self.set(name, value),
            None => self.unset(name),
        }
    }

    /// The variable, to change in place. It starts as what `value` would give.
    #[inline]
    pub fn modify(&mut self, name: impl Name) -> &mut Value {
        let (name, place) = (self.symbol(name), self.site.place);
        if self.is_watched || self.scopes.own(name, place).is_none() {
            self.set(name, self.value(name));
        }
        self.scopes.own(name, place).expect("this scope has just set the variable")
    }

    /// Sets or unsets the variable in the scope around this one. Returns whether there is one.
    #[inline]
    pub fn set_in_parent(&mut self, name: impl Name, value: Option<Value>) -> bool {
        let name = self.symbol(name);
        let has_parent = self.scopes.depth() > 0;
        if has_parent {
            if self.is_watched {
                self.note_change_in_parent(name, value.as_ref());
            }
            self.scopes.set_in_parent(name, value, self.site.place);
        }
        has_parent
    }

    /// The same, with CMake's warning if there is no such scope.
    #[inline]
    pub(crate) fn raise(&mut self, name: Symbol, value: Option<Value>) -> Result<()> {
        if self.set_in_parent(name, value) {
            return Ok(());
        }
        let text = format!("Cannot set \"{}\": current scope has no parent.", self.name_of(name));
        self.diagnose(Category::Author, text)
    }

    /// Runs `body` in a scope of its own for variables.
    pub fn in_scope<T>(&mut self, body: impl FnOnce(&mut Interpreter) -> T) -> T {
        self.scopes.enter();
        let result = body(self);
        self.scopes.leave();
        result
    }

    pub fn cache_entry(&self, name: impl Name) -> Option<&CacheEntry> {
        if self.is_watched {
            self.note_cache_read(name.key());
        }
        self.cache.get(self.known(name.key())?)
    }

    pub fn cache_entry_mut(&mut self, name: impl Name) -> Option<&mut CacheEntry> {
        self.cache.get_mut(self.known(name.key())?)
    }

    /// All entries, in no order.
    pub fn cache_entries(&self) -> impl Iterator<Item = (&Value, &CacheEntry)> {
        self.cache.iter().map(|(name, entry)| (self.symbols.name(name), entry))
    }

    /// The entries that the caller made and the run never met, even as a variable of that name.
    pub fn unused_cache_entries(&self) -> impl Iterator<Item = &Value> {
        let unused = self.cache.iter().filter(|(_, entry)| !entry.is_used.get());
        let unused = unused.filter(|(name, _)| self.scopes.place(*name) == Place::default());
        unused.map(|(name, _)| self.symbols.name(name))
    }

    /// Stores an entry, whatever was there. Its properties stay.
    pub fn set_cache(
        &mut self,
        name: impl Name,
        value: impl Into<Value>,
        kind: CacheType,
        doc: impl Into<Value>,
    ) {
        let (name, mut value) = (self.symbol(name), value.into());
        if matches!(kind, CacheType::Path | CacheType::FilePath) {
            value = if value.contains(&b';') {
                list::join(list::items(&value).map(|path| legacy_path::tidy(self, &path)))
            } else {
                legacy_path::tidy(self, &value)
            };
        }
        let old = self.cache.get_mut(name).map(|entry| std::mem::take(&mut entry.properties));
        let properties: Properties = old.unwrap_or_default();
        let (place, command) = (self.site.place, self.command_name().to_ascii_lowercase().into());
        let is_used = (place != Place::default()).into();
        let entry =
            CacheEntry { value, kind, doc: doc.into(), properties, place, command, is_used };
        self.cache.replace(name, Some(entry));
    }

    /// Does what `set(… CACHE …)` does: an entry that exists keeps its value, unless it is forced.
    pub fn define_cache(
        &mut self,
        name: impl Name,
        value: impl Into<Value>,
        kind: CacheType,
        doc: impl Into<Value>,
        force: bool,
    ) {
        let (name, mut value) = (self.symbol(name), value.into());
        let force = force || kind == CacheType::Internal;
        let mut origin = None;
        match self.cache.get(name) {
            Some(entry) if entry.kind == CacheType::Uninitialized => {
                if !force {
                    value = entry.value.clone();
                    origin = Some((entry.place, entry.command.clone()));
                }
                if matches!(kind, CacheType::Path | CacheType::FilePath) {
                    let base = self.working_dir.clone();
                    value = list::join(list::values(&value).map(|path| {
                        if value::is_off(&path) {
                            path
                        } else {
                            legacy_path::collapse(self, &path, &base)
                        }
                    }));
                }
            }
            Some(_) if !force => return,
            _ => {}
        }
        self.set_cache(name, value, kind, doc);
        if let Some((entry, origin)) = self.cache.get_mut(name).zip(origin) {
            (entry.place, entry.command) = origin;
        }
        if !self.is_new(126) && self.scopes.get(name).is_some() {
            self.warn_of_removed_variable(name);
            self.scopes.unset(name, self.site.place);
        }
    }

    fn warn_of_removed_variable(&mut self, name: Symbol) {
        if self.policy(126) != PolicyState::Warn || !self.is_on("CMAKE_POLICY_WARNING_CMP0126") {
            return;
        }
        let detail = format!(
            "\nFor compatibility with older versions of CMake, normal variable \"{}\" will be \
             removed from the current scope.",
            self.name_of(name)
        );
        if let Err(error) = self.warn_policy(126, "", &detail) {
            self.send_error(error);
        }
    }

    pub fn unset_cache(&mut self, name: impl Name) {
        if let Some(name) = self.known(name.key()) {
            self.cache.replace(name, None);
        }
    }
}
