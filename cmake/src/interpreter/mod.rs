//! The state of a run, and what commands and callers may do with it.

mod assign;
mod calls;
mod conditions;
mod directories;
mod expand;
mod files;
mod flow;
mod loops;
mod report;
mod trace;
mod variables;
mod watch;

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use self::calls::Until;
pub use self::directories::{Deferred, Directory, DirectoryId};
pub use self::files::Isolation;
pub use self::report::{LogLevel, Messages};
pub use self::trace::{TraceFormat, Tracing};
pub use self::watch::Reads;
use crate::cache::Cache;
use crate::code::{Code, Role, Site};
use crate::error::Result;
use crate::output::{Console, Output};
use crate::place::{Files, Place};
use crate::policy::{Diagnostics, Policies, PolicyState, Stack};
use crate::properties::Properties;
use crate::scopes::Scopes;
use crate::symbol::{Arg, Symbol, Symbols};
use crate::value::Value;

/// A command that is written in Rust. It gets its arguments without its name.
pub type Builtin = fn(&mut Interpreter, &[Arg]) -> Result<()>;

/// A command that says whether to leave the file or the function that it is in.
pub type Guard = fn(&mut Interpreter, &[Arg]) -> Result<bool>;

/// What a run starts from.
pub struct Start {
    pub environment: Vec<(Value, Value)>,
    /// All three are absolute.
    pub working_dir: Value,
    pub source_dir: Value,
    pub binary_dir: Value,
    /// Whether this is `cmake -P`, and not a project.
    pub is_script: bool,
    pub output: Box<dyn Output>,
}

impl Start {
    /// A script in this process's folder and environment, which writes to its streams.
    pub fn script() -> Start {
        let here = std::env::current_dir().unwrap_or_else(|_| "/".into());
        // The shell's spelling of the folder keeps the links that the user came through.
        let spelled = std::env::var_os("PWD").map(PathBuf::from).filter(|spelled| {
            spelled.is_absolute() && spelled.canonicalize().is_ok_and(|real| real == here)
        });
        let folder = crate::paths::absolute(&Value::from(spelled.unwrap_or(here)), b"/");
        let variables = std::env::vars_os();
        Start {
            environment: variables.map(|(name, text)| ((*name).into(), (*text).into())).collect(),
            working_dir: folder.clone(),
            source_dir: folder.clone(),
            binary_dir: folder,
            is_script: true,
            output: Box::new(Console::default()),
        }
    }
}

/// What the answers of a run rest on, besides what it started with.
#[derive(Debug, Default, Clone)]
pub struct Consulted {
    /// Every file that was read, folder that was listed and path that was tested, present or not.
    pub paths: BTreeSet<PathBuf>,
    /// The environment variables that were read before the run set them.
    pub environment: BTreeSet<Value>,
    /// Every file that the run itself wrote, copied or linked.
    pub written: BTreeSet<PathBuf>,
    /// Whether an answer rests on what no file shows, such as a program's output.
    pub is_volatile: bool,
}

/// Where the commands of a project join those of the language.
#[derive(Clone, Copy, Default)]
pub struct Hooks {
    /// Answers `if(TARGET)`, `if(TEST)` and `if(RULE)`, given the keyword and the name.
    pub exists: Option<Exists>,
    /// Take over `set_property` and `get_property` for what only a project has.
    pub set_property: Option<Builtin>,
    pub get_property: Option<Builtin>,
    /// Takes over `cmake_language(PRINT_…)` for what only a project has.
    pub print: Option<Builtin>,
    /// One of our own modules, by its name without `.cmake`.
    pub module: Option<FindModule>,
}

type Exists = fn(&Interpreter, &str, &[u8]) -> bool;
type FindModule = fn(&[u8]) -> Option<Module>;

/// A module that is written in Rust.
pub type Module = fn(&mut Interpreter) -> Result<()>;

#[derive(Clone)]
enum Command {
    Builtin(Builtin),
    /// `set`, some of whose uses need not copy the value.
    Set(Builtin),
    /// `cmake_language`, which needs its arguments as they were written.
    Language(Builtin),
    /// `include` and `include_guard`.
    Guard(Guard),
    Function(Rc<calls::Function>),
    Macro(Rc<calls::Macro>),
}

/// A variable of the run's own copy of the environment.
struct EnvironmentVariable {
    value: Option<Value>,
    /// Where the run changed it.
    changed: Option<Place>,
}

pub struct Interpreter {
    pub global_properties: Properties,
    pub hooks: Hooks,
    pub messages: Messages,
    /// The installed CMake's `Modules` folder.
    pub modules_dir: Option<Value>,
    /// What was done differently from CMake on purpose, for the summary.
    pub notes: Vec<String>,
    /// Set from the failure of a `find_package(UNWIND_INCLUDE)` until the package around it ends.
    pub is_unwinding: bool,
    pub(crate) policies: Stack<Policies>,
    pub(crate) diagnostics: Stack<Diagnostics>,

    symbols: Symbols,
    scopes: Scopes,
    cache: Cache,
    environment: BTreeMap<Value, EnvironmentVariable>,
    commands: Vec<Option<Command>>,
    directories: directories::Directories,
    files: Files,
    /// Code by its file's path, and by the text that `cmake_language(EVAL)` ran.
    parsed: FxHashMap<Value, files::ParsedFile>,
    evaluated: FxHashMap<(Place, Value), Rc<Code>>,
    evaluated_files: FxHashMap<Place, crate::place::FileId>,

    /// The command that is running, and those that led to it.
    site: Site,
    callers: Vec<Site>,
    /// The files that are running, the outermost first.
    file_stack: Vec<Value>,
    macro_args: Vec<Arg>,
    /// How many loops are open within the innermost function.
    loops: u32,
    /// The variables of the `return(PROPAGATE)` that is under way.
    propagated: Vec<Symbol>,
    guards: calls::Guards,
    stack_segments: usize,
    /// The address below which the stack is too short.
    stack_limit: usize,
    /// Empty vectors, kept for their room.
    spare_args: Vec<Vec<Arg>>,
    spare_text: Vec<u8>,
    outcomes: Vec<bool>,

    /// Whether anything watches variables, and whether anything watches commands or variables.
    is_watched: bool,
    is_observed: bool,
    watches: watch::Watches,
    tracer: trace::Tracer,

    working_dir: Value,
    is_script: bool,
    output: Box<dyn Output>,
    has_failed: bool,
    consulted: RefCell<Consulted>,
    pub(crate) patterns: crate::regex::Compiled,
    states: Vec<(TypeId, Box<dyn Any>)>,
}

impl Interpreter {
    /// An interpreter that has no commands yet but those of the flow of control.
    pub(crate) fn bare(start: Start) -> Interpreter {
        let inherited =
            |(name, value)| (name, EnvironmentVariable { value: Some(value), changed: None });
        let mut symbols = Symbols::default();
        let mut interpreter = Interpreter {
            global_properties: Properties::default(),
            hooks: Hooks::default(),
            messages: Messages::default(),
            modules_dir: None,
            notes: Vec::new(),
            is_unwinding: false,
            policies: Stack::default(),
            diagnostics: Stack::default(),
            site: Site { place: Place::default(), name: symbols.intern(b"") },
            symbols,
            scopes: Scopes::default(),
            cache: Cache::default(),
            environment: start.environment.into_iter().map(inherited).collect(),
            commands: Vec::new(),
            directories: directories::Directories::new(start.source_dir, start.binary_dir),
            files: Files::default(),
            parsed: FxHashMap::default(),
            evaluated: FxHashMap::default(),
            evaluated_files: FxHashMap::default(),
            callers: Vec::new(),
            file_stack: Vec::new(),
            macro_args: Vec::new(),
            loops: 0,
            propagated: Vec::new(),
            guards: calls::Guards::default(),
            stack_segments: 0,
            stack_limit: flow::stack_limit(),
            spare_args: Vec::new(),
            spare_text: Vec::new(),
            outcomes: Vec::new(),
            is_watched: false,
            is_observed: false,
            watches: watch::Watches::default(),
            tracer: trace::Tracer::default(),
            working_dir: start.working_dir,
            is_script: start.is_script,
            output: start.output,
            has_failed: false,
            consulted: RefCell::default(),
            patterns: Default::default(),
            states: Vec::new(),
        };
        for name in Role::NAMES {
            interpreter.define_command(name, flow::called_indirectly);
        }
        interpreter
    }

    /// Adds a command, or replaces it. The name is in lower case.
    pub fn define_command(&mut self, name: &str, run: Builtin) {
        let command = match name {
            "set" => Command::Set(run),
            "cmake_language" => Command::Language(run),
            _ => Command::Builtin(run),
        };
        let name = self.symbols.intern(name.as_bytes());
        self.replace_command(name, command);
    }

    pub(crate) fn define_guard(&mut self, name: &str, run: Guard) {
        let name = self.symbols.intern(name.as_bytes());
        self.replace_command(name, Command::Guard(run));
    }

    fn replace_command(&mut self, name: Symbol, command: Command) -> Option<Command> {
        if self.commands.len() <= name.index() {
            self.commands.resize(name.index() + 1, None);
        }
        self.commands[name.index()].replace(command)
    }

    fn command(&self, name: &[u8]) -> Option<&Command> {
        self.commands.get(self.symbols.find(&name.to_ascii_lowercase())?.index())?.as_ref()
    }

    pub fn has_command(&self, name: &[u8]) -> bool {
        self.command(name).is_some()
    }

    pub fn is_function(&self, name: &[u8]) -> bool {
        matches!(self.command(name), Some(Command::Function(_)))
    }

    pub fn is_macro(&self, name: &[u8]) -> bool {
        matches!(self.command(name), Some(Command::Macro(_)))
    }

    pub fn command_names(&self) -> impl Iterator<Item = &Value> {
        let defined = self.commands.iter().enumerate().filter(|(_, command)| command.is_some());
        defined.map(|(index, _)| self.symbols.name(Symbol::from_index(index)))
    }

    /// The name of the command that is running, as it is spelled there.
    pub fn command_name(&self) -> &Value {
        self.symbols.name(self.site.name)
    }

    /// Where the command that is running is.
    pub fn place(&self) -> Place {
        self.site.place
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn set_output(&mut self, output: Box<dyn Output>) {
        self.output = output;
    }

    pub fn is_script(&self) -> bool {
        self.is_script
    }

    pub fn working_dir(&self) -> &Value {
        &self.working_dir
    }

    #[inline]
    pub fn policy(&self, number: u16) -> PolicyState {
        self.policies.current().get(number)
    }

    #[inline]
    pub fn is_new(&self, policy: u16) -> bool {
        self.policy(policy) == PolicyState::New
    }

    /// The state of all policies, to keep with a target.
    pub fn policies(&self) -> Policies {
        *self.policies.current()
    }

    pub fn env(&self, name: impl AsRef<[u8]>) -> Option<Value> {
        let name = name.as_ref();
        let variable = self.environment.get(name);
        if variable.is_none_or(|variable| variable.changed.is_none()) {
            let consulted = &mut self.consulted.borrow_mut().environment;
            if !consulted.contains(name) {
                consulted.insert(name.into());
            }
        }
        variable?.value.clone()
    }

    pub fn set_env(&mut self, name: impl AsRef<[u8]>, value: Option<Value>) {
        let variable = EnvironmentVariable { value, changed: Some(self.site.place) };
        self.environment.insert(name.as_ref().into(), variable);
    }

    /// The environment that a child gets.
    pub fn environment(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.environment
            .iter()
            .filter_map(|(name, variable)| Some((name, variable.value.as_ref()?)))
    }

    /// The environment variables that the run set or unset, and where.
    pub fn environment_changes(&self) -> impl Iterator<Item = (&Value, Option<&Value>, Place)> {
        let variables = self.environment.iter();
        variables.filter_map(|(name, it)| Some((name, it.value.as_ref(), it.changed?)))
    }

    /// Notes that the run looked at this path.
    pub fn consult(&self, path: impl AsRef<Path>) {
        let path = self.working_dir.path().join(path);
        self.consulted.borrow_mut().paths.insert(path);
    }

    pub fn note_written(&self, path: impl AsRef<Path>) {
        let path = self.working_dir.path().join(path);
        self.consulted.borrow_mut().written.insert(path);
    }

    pub fn mark_volatile(&self) {
        self.consulted.borrow_mut().is_volatile = true;
    }

    pub fn consulted(&self) -> Consulted {
        self.consulted.borrow().clone()
    }

    /// What a family of commands keeps between its calls. There is one of each type.
    #[inline]
    pub fn state<T: Default + 'static>(&mut self) -> &mut T {
        let index = self.states.iter().position(|(id, _)| *id == TypeId::of::<T>());
        let index = index.unwrap_or_else(|| self.add_state::<T>());
        self.states[index].1.downcast_mut().expect("the state was found by its type")
    }

    #[cold]
    #[inline(never)]
    fn add_state<T: Default + 'static>(&mut self) -> usize {
        self.states.push((TypeId::of::<T>(), Box::new(T::default())));
        self.states.len() - 1
    }

    /// The same, to read, if it was ever asked for.
    pub fn existing_state<T: 'static>(&self) -> Option<&T> {
        self.states.iter().find_map(|(_, state)| state.downcast_ref())
    }
}
