//! Variables and their scopes.
//!
//! Each name has one slot, which holds what the innermost scope sees. A scope keeps the bindings
//! that it replaced and puts them back when it ends, so it costs only what it changes.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::list;
use crate::place::Place;
use crate::symbol::{Arg, FIXED_ARGUMENTS, Symbol};
use crate::value::{Value, push_with};

#[derive(Default)]
pub struct Scopes {
    slots: Vec<Binding>,
    /// What each scope replaced, by depth. Those past `depth` are empty, and kept for their room.
    replaced: Vec<Vec<(Symbol, Binding)>>,
    depth: u32,
    calls: Vec<Call>,
}

#[derive(Clone, Default)]
struct Binding {
    value: Option<Value>,
    place: Place,
    /// The scope that made it.
    depth: u32,
    /// Where that scope keeps the binding that this one replaced.
    hides: u32,
}

impl Binding {
    /// Hands what it holds to the scope at `depth`, to put back, and becomes that scope's own.
    #[inline(always)]
    fn shadow(&mut self, name: Symbol, depth: u32, replaced: &mut Vec<(Symbol, Binding)>) {
        let hides = replaced.len() as u32;
        push_with(replaced, || {
            (name, Binding { value: self.value.take().map(Value::by_words), ..*self })
        });
        (self.depth, self.hides) = (depth, hides);
    }

    #[inline(always)]
    fn assign(&mut self, value: Option<Value>, place: Place) {
        self.place = place;
        match value {
            Some(value) => self.value.get_or_insert(Value::EMPTY).replace_with(value),
            None => self.value = None,
        }
    }
}

/// What the variables of a call say of the function.
pub struct Signature {
    pub name: Value,
    pub file: Value,
    pub folder: Value,
    pub line: Value,
    pub parameters: Vec<Symbol>,
}

/// A running function. Its variables, such as `ARGN`, are made when they are first read.
struct Call {
    depth: u32,
    signature: Rc<Signature>,
    args: Vec<Arg>,
    count: OnceCell<Value>,
    all: OnceCell<Value>,
    rest: OnceCell<Value>,
    rest_count: OnceCell<Value>,
}

impl Call {
    #[inline]
    fn get(&self, name: Symbol) -> Option<&Value> {
        Some(match name {
            Symbol::ARGC => self.count.get_or_init(|| self.args.len().into()),
            Symbol::ARGV => self.all.get_or_init(|| list::join_args(&self.args)),
            Symbol::ARGN => self
                .rest
                .get_or_init(|| list::join_args(&self.args[self.signature.parameters.len()..])),
            Symbol::ARGNC => self
                .rest_count
                .get_or_init(|| (self.args.len() - self.signature.parameters.len()).into()),
            Symbol::FUNCTION => &self.signature.name,
            Symbol::FUNCTION_LIST_DIR => &self.signature.folder,
            Symbol::FUNCTION_LIST_FILE => &self.signature.file,
            Symbol::FUNCTION_LIST_LINE => &self.signature.line,
            _ => self.args.get(name.index())?,
        })
    }
}

impl Scopes {
    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn open_calls(&self) -> usize {
        self.calls.len()
    }

    #[inline(always)]
    pub fn get(&self, name: Symbol) -> Option<&Value> {
        if name.belongs_to_call() {
            return self.get_at(name, self.depth);
        }
        self.slots.get(name.index())?.value.as_ref()
    }

    /// The arguments that `ARGV` or `ARGN` is made of, unless the function has set it.
    #[inline]
    pub fn arguments_of(&self, name: Symbol) -> Option<&[Arg]> {
        let call = self.calls.last().filter(|_| matches!(name, Symbol::ARGV | Symbol::ARGN))?;
        let first = if name == Symbol::ARGN { call.signature.parameters.len() } else { 0 };
        let is_set = self.slots.get(name.index()).is_some_and(|slot| slot.depth >= call.depth);
        (!is_set).then(|| &call.args[first..])
    }

    /// What the scope at `depth`, this one or one around it, sees.
    #[inline(never)]
    pub fn get_at(&self, name: Symbol, depth: u32) -> Option<&Value> {
        let binding = self.binding_at(name, depth);
        if name.belongs_to_call() {
            let bound_at = binding.map_or(0, |binding| binding.depth);
            let calls = self.calls.iter().rev().skip_while(|call| call.depth > depth);
            let mut calls = calls.take_while(|call| call.depth > bound_at);
            if let Some(value) = calls.find_map(|call| call.get(name)) {
                return Some(value);
            }
        }
        binding?.value.as_ref()
    }

    fn binding_at(&self, name: Symbol, depth: u32) -> Option<&Binding> {
        let mut binding = self.slots.get(name.index())?;
        while binding.depth > depth {
            binding = &self.replaced[binding.depth as usize][binding.hides as usize].1;
        }
        Some(binding)
    }

    pub fn place(&self, name: Symbol) -> Place {
        self.place_at(name, self.depth)
    }

    pub fn place_at(&self, name: Symbol, depth: u32) -> Place {
        self.binding_at(name, depth).map(|binding| binding.place).unwrap_or_default()
    }

    /// The names that have a value.
    pub fn names(&self) -> impl Iterator<Item = Symbol> {
        let names = (0..self.slots.len().max(Symbol::MATCH_COUNT.index())).map(Symbol::from_index);
        names.filter(|name| self.get(*name).is_some())
    }

    /// Defines the variable in this scope, for the caller to give it its value.
    #[inline(always)]
    pub fn define(&mut self, name: Symbol, place: Place) -> &mut Value {
        if self.slots.get(name.index()).is_none_or(|slot| slot.depth != self.depth) {
            self.take_over(name);
        }
        let slot = &mut self.slots[name.index()];
        slot.place = place;
        slot.value.get_or_insert(Value::EMPTY)
    }

    #[inline]
    pub fn unset(&mut self, name: Symbol, place: Place) {
        // Commands unset much that was never set.
        if name.belongs_to_call() || self.get(name).is_some() {
            self.take_over(name);
            self.slots[name.index()].assign(None, place);
        }
    }

    /// Makes the binding this scope's own. It loses its value if it was another's.
    #[inline(never)]
    fn take_over(&mut self, name: Symbol) {
        if self.slots.len() <= name.index() {
            self.make_room(name);
        }
        let slot = &mut self.slots[name.index()];
        if slot.depth != self.depth {
            slot.shadow(name, self.depth, &mut self.replaced[self.depth as usize]);
        }
    }

    #[cold]
    fn make_room(&mut self, name: Symbol) {
        self.slots.resize_with(name.index() + 64, Binding::default);
    }

    /// The value, if this very scope set it.
    #[inline]
    pub fn own(&mut self, name: Symbol, place: Place) -> Option<&mut Value> {
        let slot = self.slots.get_mut(name.index()).filter(|slot| slot.depth == self.depth)?;
        slot.place = place;
        slot.value.as_mut()
    }

    /// Changes what the scope around this one sees, and not what this one sees.
    /// There must be such a scope.
    pub fn set_in_parent(&mut self, name: Symbol, value: Option<Value>, place: Place) {
        if self.slots.get(name.index()).is_none_or(|slot| slot.depth != self.depth) {
            let (seen, place) = (self.get(name).cloned(), self.place(name));
            self.take_over(name);
            self.slots[name.index()].assign(seen, place);
        }
        let hides = self.slots[name.index()].hides as usize;
        let (outer, inner) = self.replaced.split_at_mut(self.depth as usize);
        let (hidden, depth) = (&mut inner[0][hides].1, self.depth - 1);
        if hidden.depth != depth {
            hidden.shadow(name, depth, &mut outer[depth as usize]);
        }
        hidden.assign(value, place);
    }

    #[inline]
    pub fn enter(&mut self) {
        self.depth += 1;
        if self.replaced.len() <= self.depth as usize {
            self.replaced.resize_with(self.depth as usize + 8, Vec::new);
        }
    }

    #[inline]
    pub fn leave(&mut self) {
        let replaced = &mut self.replaced[self.depth as usize];
        for (name, binding) in replaced.iter_mut() {
            let slot = &mut self.slots[name.index()];
            (slot.depth, slot.hides) = (binding.depth, binding.hides);
            slot.assign(binding.value.take(), binding.place);
        }
        replaced.clear();
        self.depth -= 1;
    }

    /// Enters a function's scope. There must be an argument for each parameter.
    #[inline]
    pub fn enter_call(&mut self, signature: &Rc<Signature>, args: Vec<Arg>, place: Place) {
        self.enter();
        for (name, arg) in signature.parameters.iter().zip(&args) {
            // `ARGV` and its like win over a parameter of the same name; `ARGC` and `ARGV0` lose.
            if *name <= Symbol::ARGC || !name.belongs_to_call() {
                self.define(*name, place).replace_with(arg.value.clone());
            }
        }
        push_with(&mut self.calls, || Call {
            depth: self.depth,
            signature: signature.clone(),
            args,
            count: OnceCell::new(),
            all: OnceCell::new(),
            rest: OnceCell::new(),
            rest_count: OnceCell::new(),
        });
    }

    /// Leaves a function's scope, and hands its arguments back.
    #[inline]
    pub fn leave_call(&mut self) -> Vec<Arg> {
        self.leave();
        let args = self.calls.last_mut().map(|call| std::mem::take(&mut call.args));
        self.calls.truncate(self.calls.len().saturating_sub(1));
        args.unwrap_or_default()
    }

    /// The arguments of the innermost function that have no fixed symbol.
    pub fn further_arguments(&self) -> &[Arg] {
        self.calls.last().and_then(|call| call.args.get(FIXED_ARGUMENTS..)).unwrap_or_default()
    }

    /// Keeps what this scope sees. `base` must be a snapshot of the scope around that at `depth`.
    pub fn snapshot(&self, base: Option<Rc<Snapshot>>, depth: u32) -> Rc<Snapshot> {
        let binding = |name: Symbol| (name, (self.get(name).cloned(), self.place(name)));
        let changes = if base.is_some() {
            let replaced = self.replaced[depth as usize..=self.depth as usize].iter().flatten();
            let of_calls = (0..Symbol::MATCH_COUNT.index()).map(Symbol::from_index);
            let of_calls = of_calls.filter(|name| self.get(*name).is_some());
            replaced.map(|(name, _)| *name).chain(of_calls).map(binding).collect()
        } else {
            self.names().map(binding).collect()
        };
        Rc::new(Snapshot { base, changes })
    }
}

/// The variables of a scope at one moment, as changes to an earlier snapshot.
pub struct Snapshot {
    base: Option<Rc<Snapshot>>,
    changes: FxHashMap<Symbol, (Option<Value>, Place)>,
}

impl Snapshot {
    /// What it binds anew, or unbinds.
    pub fn changes(&self) -> impl Iterator<Item = (Symbol, Option<&Value>, Place)> {
        self.changes.iter().map(|(name, (value, place))| (*name, value.as_ref(), *place))
    }

    pub fn get(&self, name: Symbol) -> Option<(&Value, Place)> {
        let mut snapshots = std::iter::successors(Some(self), |snapshot| snapshot.base.as_deref());
        let (value, place) = snapshots.find_map(|snapshot| snapshot.changes.get(&name))?;
        Some((value.as_ref()?, *place))
    }
}
