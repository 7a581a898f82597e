//! The folders of a project, and the calls that wait for their ends. A script has one folder.

use std::rc::Rc;

use indexmap::IndexSet;

use super::{Interpreter, Isolation};
use crate::code::{Code, Role, Statement};
use crate::error::{Error, Result};
use crate::place::Place;
use crate::policy::{Category, Diagnostics, Policies};
use crate::properties::Properties;
use crate::scopes::Snapshot;
use crate::symbol::{Arg, Name, Symbol};
use crate::syntax::{Invocation, Word};
use crate::value::Value;
use crate::{bail, paths};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DirectoryId(usize);

#[derive(Default)]
pub struct Directory {
    pub source_dir: Value,
    pub binary_dir: Value,
    pub parent: Option<DirectoryId>,
    pub children: Vec<DirectoryId>,
    pub properties: Properties,
    /// The files that ran in it.
    pub list_files: IndexSet<Value>,
    /// The policies as its `CMakeLists.txt` left them.
    pub policies: Policies,
    /// The same for its diagnostics.
    diagnostics: Diagnostics,
    /// The calls that wait for its end, for as long as it takes any.
    pub deferred: Option<Vec<Deferred>>,
    /// The depth of its scope, and of the scope that added the child that is running.
    depth: u32,
    depth_at_child: Option<u32>,
    /// Its variables when it began, and when it ended.
    inherited: Option<Rc<Snapshot>>,
    left: Option<Rc<Snapshot>>,
}

pub struct Deferred {
    pub id: Value,
    pub command: Value,
    pub words: Vec<Word>,
    place: Place,
}

pub struct Directories {
    all: Vec<Directory>,
    current: DirectoryId,
    ids_made: usize,
    /// The id of the deferred call that is running.
    running: Option<Value>,
}

impl Directories {
    pub fn new(source_dir: Value, binary_dir: Value) -> Directories {
        let top = Directory { source_dir, binary_dir, ..Directory::default() };
        Directories { all: vec![top], current: DirectoryId(0), ids_made: 0, running: None }
    }
}

impl Interpreter {
    pub fn current_directory(&self) -> DirectoryId {
        self.directories.current
    }

    pub fn directory(&self, id: DirectoryId) -> &Directory {
        &self.directories.all[id.0]
    }

    pub fn directory_mut(&mut self, id: DirectoryId) -> &mut Directory {
        &mut self.directories.all[id.0]
    }

    /// All folders, in the order in which they were added. The default id is the top one's.
    pub fn directory_ids(&self) -> impl Iterator<Item = DirectoryId> + use<> {
        (0..self.directories.all.len()).map(DirectoryId)
    }

    pub fn source_dir(&self) -> &Value {
        &self.directory(self.current_directory()).source_dir
    }

    pub fn binary_dir(&self) -> &Value {
        &self.directory(self.current_directory()).binary_dir
    }

    /// The folder with this source or binary path.
    pub fn find_directory(&self, path: &[u8]) -> Result<DirectoryId> {
        let path = paths::absolute(path, self.source_dir());
        let all = &self.directories.all;
        let found = all.iter().position(|it| it.source_dir == path || it.binary_dir == path);
        found.map(DirectoryId).ok_or_else(|| {
            Error::new(format!("{path} is not a folder of the project, or not yet"))
                .help("name the top folder, or one that `add_subdirectory` has added")
        })
    }

    /// A variable as that folder has it now, or had it when it ended; or else the cache entry.
    pub fn directory_variable(&self, id: DirectoryId, name: impl Name) -> Option<&Value> {
        if self.is_watched {
            self.note_cache_read(name.key());
        }
        let (directory, name) = (self.directory(id), self.known(name.key())?);
        let variable = match (&directory.left, directory.depth_at_child) {
            (Some(left), _) => left.get(name).map(|(value, _)| value),
            (None, Some(depth)) => self.scopes.get_at(name, depth),
            (None, None) => self.scopes.get(name),
        };
        variable.or_else(|| Some(&self.cache.get(name)?.value))
    }

    /// Where what `directory_variable` gives was last set.
    pub fn directory_variable_line(&self, id: DirectoryId, name: impl Name) -> Option<Place> {
        let (directory, name) = (self.directory(id), self.known(name.key())?);
        let depth = directory.depth_at_child.unwrap_or(self.scopes.depth());
        let variable = match &directory.left {
            Some(left) => left.get(name).map(|(_, place)| place),
            None => self.scopes.get_at(name, depth).map(|_| self.scopes.place_at(name, depth)),
        };
        variable.or_else(|| Some(self.cache.get(name)?.place))
    }

    /// The variables that a folder which has ended set or unset, as it left them.
    pub fn variables_left(
        &self,
        id: DirectoryId,
    ) -> impl Iterator<Item = (&Value, Option<&Value>, Place)> {
        let changes = self.directory(id).left.iter().flat_map(|left| left.changes());
        changes.map(|(name, value, place)| (self.name_of(name), value, place))
    }

    /// Runs the top `CMakeLists.txt`.
    pub fn run_project(&mut self) -> Result<()> {
        let result = self.run_directory();
        self.flush();
        result
    }

    /// Runs the `CMakeLists.txt` of a new folder. `prepare` runs first, within the folder.
    pub fn add_directory(
        &mut self,
        source_dir: Value,
        binary_dir: Value,
        prepare: impl FnOnce(&mut Interpreter) -> Result<()>,
    ) -> Result<DirectoryId> {
        let (parent, id) = (self.current_directory(), DirectoryId(self.directories.all.len()));
        let (inherited, depth) = (Some(self.snapshot()), self.scopes.depth());
        self.enter_call()?;
        self.directory_mut(parent).children.push(id);
        self.directory_mut(parent).depth_at_child = Some(depth);
        let directory = Directory { source_dir, binary_dir, inherited, ..Directory::default() };
        self.directories.all.push(Directory {
            parent: Some(parent),
            depth: depth + 1,
            ..directory
        });
        self.directories.current = id;
        let loops = std::mem::take(&mut self.loops);
        let result = self.in_scope(|cx| {
            cx.set("CMAKE_CURRENT_SOURCE_DIR", cx.source_dir().clone());
            cx.set("CMAKE_CURRENT_BINARY_DIR", cx.binary_dir().clone());
            prepare(cx)?;
            cx.run_directory()
        });
        self.loops = loops;
        self.directories.current = parent;
        self.directory_mut(parent).depth_at_child = None;
        self.leave_call();
        result.map(|()| id)
    }

    fn snapshot(&self) -> Rc<Snapshot> {
        let directory = self.directory(self.current_directory());
        self.scopes.snapshot(directory.inherited.clone(), directory.depth)
    }

    fn run_directory(&mut self) -> Result<()> {
        let file = paths::absolute(b"CMakeLists.txt", self.source_dir());
        self.directory_mut(self.current_directory()).deferred = Some(Vec::new());
        self.follow_parent_list_policy();
        self.in_file(&file, Isolation::FULL, |cx| {
            cx.run_deferred()?;
            let (left, policies) = (cx.snapshot(), cx.policies());
            let diagnostics = *cx.diagnostics.current();
            let directory = cx.directory_mut(cx.current_directory());
            directory.diagnostics = diagnostics;
            (directory.deferred, directory.left, directory.policies) = (None, Some(left), policies);
            Ok(())
        })
    }

    /// Sets `CMAKE_PARENT_LIST_FILE` as policy CMP0198 says. As in CMake, that is also done each
    /// time that the policy is set while a folder runs, even in an included file.
    pub(crate) fn follow_parent_list_policy(&mut self) {
        if self.directory(self.current_directory()).deferred.is_some() {
            let file = paths::absolute(b"CMakeLists.txt", self.source_dir());
            self.bind(Symbol::PARENT_LIST_FILE, Some(file).filter(|_| !self.is_new(198)));
        }
    }

    /// Warns, fails or does nothing at a line, as a folder left the category's setting.
    pub(crate) fn diagnose_in_ended(
        &mut self,
        id: DirectoryId,
        place: Place,
        category: Category,
        text: &str,
    ) -> Result<()> {
        let action = self.directory(id).diagnostics.get(category);
        self.at_line(place.file, place.line, |cx| {
            let result = cx.act(action, category, true, text.as_bytes());
            result.map_err(|error| error.through(|| cx.stack()))
        })
    }

    fn run_deferred(&mut self) -> Result<()> {
        let id = self.current_directory();
        let file = self.files.add(self.value(Symbol::LIST_FILE), None);
        while let Some(waiting) =
            self.directory_mut(id).deferred.as_mut().filter(|it| !it.is_empty())
        {
            let Deferred { id, command, mut words, place } = waiting.remove(0);
            words.iter_mut().for_each(|word| word.line = 0);
            let invocation =
                Invocation { name: command, line: place.line, last_line: place.line, words };
            let statements = vec![Statement::new(invocation, place.file, &mut self.symbols)];
            self.site.place = Place { file, line: 0 };
            self.enter_call()?;
            let outer = self.directories.running.replace(id);
            let flow = self.run_nested(&Rc::new(Code { statements, parameters: None }), 0..1);
            self.directories.running = outer;
            self.leave_call();
            flow?;
        }
        Ok(())
    }

    /// `CMAKE_CURRENT_LIST_LINE`.
    pub(super) fn current_line(&self) -> Value {
        match self.deferred_id() {
            Some(id) => format!("DEFERRED:{id}").into(),
            None => i64::from(self.site.place.line).into(),
        }
    }

    /// The id of the running command, if it is itself a deferred call.
    pub(super) fn deferred_id(&self) -> Option<&Value> {
        let is_deferred = self.callers.last().is_some_and(|caller| caller.place.line == 0);
        self.directories.running.as_ref().filter(|_| is_deferred)
    }

    /// Does `cmake_language(DEFER … CALL …)`, if that is what the words say. The arguments of the
    /// call stay as they were written.
    pub(super) fn defer_as_written(&mut self, words: &[Word]) -> Result<bool> {
        let mut args = Vec::new();
        for (index, word) in words.iter().enumerate() {
            args.extend(self.expand_words(std::slice::from_ref(word))?);
            let Some((first, mut rest)) = args.split_first() else { continue };
            if first != "DEFER" {
                return Ok(false);
            }
            while let [keyword, _, after @ ..] = rest
                && matches!(&keyword[..], b"DIRECTORY" | b"ID" | b"ID_VAR")
            {
                rest = after;
            }
            match rest {
                [keyword, command] if keyword == "CALL" => {
                    let options = &args[1..args.len() - 2];
                    self.defer(options, command, words[index + 1..].to_vec())?;
                    return Ok(true);
                }
                [keyword, _, _, ..] if keyword == "CALL" => {
                    bail!("the arguments of a deferred call cannot be in one list with its name")
                }
                _ => {}
            }
        }
        Ok(false)
    }

    fn defer(&mut self, options: &[Arg], command: &Value, words: Vec<Word>) -> Result<()> {
        let option = |name: &str| {
            let mut given = options.chunks(2).filter(|pair| pair[0] == name).map(|pair| &pair[1]);
            match (given.next(), given.next()) {
                (_, Some(_)) => bail!("DEFER takes {name} only once"),
                (Some(value), _) if value.is_empty() => bail!("the {name} of DEFER is empty"),
                (value, _) => Ok(value),
            }
        };
        if Role::of(&command.to_ascii_lowercase()) != Role::Command {
            bail!("`{command}` steers the flow of control, and cannot be deferred");
        }
        let directory = match option("DIRECTORY")? {
            Some(path) => self.find_directory(path)?,
            None => self.current_directory(),
        };
        let id = match option("ID")? {
            Some(id) if id[0].is_ascii_uppercase() => bail!("the id `{id}` starts with a capital"),
            Some(id) => id.value.clone(),
            None => {
                self.directories.ids_made += 1;
                format!("__{}", self.directories.ids_made - 1).into()
            }
        };
        if let Some(name) = option("ID_VAR")? {
            self.set(name, &id);
        }
        let call = Deferred { id, command: command.clone(), words, place: self.site.place };
        self.deferred_calls(directory)?.push(call);
        Ok(())
    }

    pub fn deferred_calls(&mut self, id: DirectoryId) -> Result<&mut Vec<Deferred>> {
        let Directory { deferred, source_dir, .. } = self.directory_mut(id);
        deferred.as_mut().ok_or_else(|| {
            Error::new(format!("{source_dir} has no deferred calls at this time"))
                .help("DEFER works in a project, for a folder that has not ended")
        })
    }
}
