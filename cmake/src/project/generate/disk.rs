//! What was seen on the disk, which is looked at once.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::{Value, elf};

/// The names in a folder, each with whether it is a symlink.
type Entries = FxHashMap<Value, bool>;

#[derive(Default)]
pub struct Disk {
    real: RefCell<FxHashMap<Value, Value>>,
    entries: RefCell<FxHashMap<Value, Rc<Entries>>>,
    sonames: RefCell<FxHashMap<Value, Option<Value>>>,
    /// For each soname of the project, the folders that will hold a library of it.
    pub built: OnceCell<FxHashMap<Value, Vec<Value>>>,
}

impl Disk {
    /// The path without symlinks, if it exists.
    pub fn real(&self, path: &Value) -> Value {
        let resolve = || path.path().canonicalize().map_or_else(|_| path.clone(), Value::from);
        self.real.borrow_mut().entry(path.clone()).or_insert_with(resolve).clone()
    }

    pub fn soname(&self, library: &Value) -> Option<Value> {
        let read = || Some(elf::read(library.path()).ok()??.soname?.into());
        self.sonames.borrow_mut().entry(library.clone()).or_insert_with(read).clone()
    }

    /// One listing of a folder is much cheaper than asking for each of its sources.
    pub fn exists(&self, path: &Value) -> bool {
        let (folder, name) = path.rsplit_once_str("/").unwrap_or_default();
        self.entries(folder).get(name) == Some(&false) || path.path().exists()
    }

    pub fn entries(&self, folder: &[u8]) -> Rc<Entries> {
        if let Some(known) = self.entries.borrow().get(folder) {
            return known.clone();
        }
        let (folder, mut entries) = (Value::from(folder), Entries::default());
        for entry in std::fs::read_dir(folder.path()).into_iter().flatten().flatten() {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            entries.insert(Value::from(&*entry.file_name()), is_link);
        }
        self.entries.borrow_mut().entry(folder).or_insert(Rc::new(entries)).clone()
    }
}
