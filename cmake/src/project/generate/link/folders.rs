//! Lists of folders in which libraries are searched for.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::project::generate::disk::Disk;
use crate::{Value, paths, pure_path};

#[derive(Default)]
pub struct SearchPath {
    /// Those that the project names, which come first.
    pub given: Vec<Value>,
    of_libraries: Vec<Value>,
    /// Those that a language needs, which come last.
    pub of_languages: Vec<Value>,
    /// The files from outside the project that must be found, each with the name searched for.
    foreign: Vec<(Value, Value)>,
    /// The folder of a library, and one in which the project builds another of its soname.
    rivals: Vec<(Value, Value)>,
}

impl SearchPath {
    /// `homes` are all the folders in which a library of that soname is built.
    pub fn add_own(&mut self, folder: &Value, homes: &[Value]) {
        self.rivals
            .extend(homes.iter().filter(|it| *it != folder).map(|it| (folder.clone(), it.clone())));
        self.of_libraries.push(folder.clone());
    }

    pub fn add_foreign(&mut self, file: &Value, soname: Option<Value>) {
        self.of_libraries.push(paths::folder(file));
        self.foreign
            .push((file.clone(), soname.unwrap_or_else(|| pure_path::file_name(file).into())));
    }

    /// The folders, each before those that hold another file of one of its libraries' names.
    pub fn ordered(&self, disk: &Disk, is_implicit: impl Fn(&Value) -> bool) -> Vec<Value> {
        let all = self.given.iter().chain(&self.of_libraries).chain(&self.of_languages);
        let mut folders: IndexSet<&Value, FxBuildHasher> = all.collect();
        folders.retain(|folder| !is_implicit(folder));
        let mut before = vec![BTreeSet::new(); folders.len()];
        for (home, rival) in &self.rivals {
            if let (Some(home), Some(rival)) =
                (folders.get_index_of(home), folders.get_index_of(rival))
            {
                before[rival].insert(home);
            }
        }
        for (file, name) in &self.foreign {
            let Some(home) = folders.get_index_of(&paths::folder(file)) else { continue };
            for (other, folder) in folders.iter().enumerate().filter(|(other, _)| *other != home) {
                if disk.entries(folder).contains_key(name)
                    && disk.real(&paths::absolute(name, folder)) != disk.real(file)
                {
                    before[other].insert(home);
                }
            }
        }
        let (mut order, mut is_seen) = (Vec::new(), vec![false; folders.len()]);
        (0..folders.len()).for_each(|at| visit(at, &before, &mut is_seen, &mut order));
        order.into_iter().map(|at| folders[at].clone()).collect()
    }
}

fn visit(at: usize, before: &[BTreeSet<usize>], is_seen: &mut [bool], order: &mut Vec<usize>) {
    if !std::mem::replace(&mut is_seen[at], true) {
        before[at].iter().for_each(|earlier| visit(*earlier, before, is_seen, order));
        order.push(at);
    }
}
