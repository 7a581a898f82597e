//! `file(GET_RUNTIME_DEPENDENCIES)`: the libraries that the loader would load.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};
use std::rc::Rc;

use bstr::ByteSlice;

use crate::commands::system::keywords::{Grammar, Keywords};
use crate::commands::system::places::{cannot, from_environment, in_working, join};
use crate::elf::{self, Elf, SearchPath};
use crate::regex::{self, Regex};
use crate::{Arg, Category, Error, Interpreter, Result, Value, bail, disk, list, paths};

const GRAMMAR: Grammar = Grammar {
    flags: &[],
    singles: &[
        "RESOLVED_DEPENDENCIES_VAR",
        "UNRESOLVED_DEPENDENCIES_VAR",
        "CONFLICTING_DEPENDENCIES_PREFIX",
        "RPATH_PREFIX",
        "BUNDLE_EXECUTABLE",
    ],
    lists: &[
        "EXECUTABLES",
        "LIBRARIES",
        "MODULES",
        "DIRECTORIES",
        "PRE_INCLUDE_REGEXES",
        "PRE_EXCLUDE_REGEXES",
        "POST_INCLUDE_REGEXES",
        "POST_EXCLUDE_REGEXES",
        "POST_INCLUDE_FILES",
        "POST_EXCLUDE_FILES",
        "POST_EXCLUDE_FILES_STRICT",
    ],
};

const IN_PROJECT: &str = "You have used file(GET_RUNTIME_DEPENDENCIES) in project mode. This is \
    probably not what you intended to do. Instead, please consider using it in an install(CODE) or \
    install(SCRIPT) command. For example:\n  install(CODE [[\n    \
    file(GET_RUNTIME_DEPENDENCIES\n      \
    # ...\n      )\n    ]])";

pub fn get(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    if !cx.is_script() {
        cx.diagnose(Category::Author, IN_PROJECT)?;
    }
    let options = GRAMMAR.parse_all(args)?;
    let platform = cx.value("CMAKE_GET_RUNTIME_DEPENDENCIES_PLATFORM");
    if !platform.is_empty() && platform != "linux+elf" {
        bail!("runtime dependencies are read for linux+elf only, not for {platform}");
    }
    let mut search = Search {
        options: &options,
        before: Filter::new(cx, &options, "PRE")?,
        after: Filter::new(cx, &options, "POST")?,
        system_folders: None,
        resolved: BTreeMap::new(),
        unresolved: BTreeSet::new(),
        seen: BTreeSet::new(),
    };
    for file in ["EXECUTABLES", "LIBRARIES", "MODULES"].iter().flat_map(|kind| options.values(kind))
    {
        search.seen.clear();
        search.scan(cx, in_working(cx, file))?;
    }
    let (mut resolved, mut conflicts) = (Vec::new(), Vec::new());
    for (name, paths) in &search.resolved {
        let Some(first) = paths.first() else { continue };
        if paths.iter().all(|path| disk::is_same_file(path.path(), first.path())) {
            resolved.push(first);
        } else if let Some(prefix) = options.filled("CONFLICTING_DEPENDENCIES_PREFIX") {
            cx.set(format!("{prefix}_{name}").as_str(), list::join(paths));
            conflicts.push(name);
        } else {
            bail!("{name} is found in several places: {}", list::join_with(paths, b", "));
        }
    }
    match options.filled("UNRESOLVED_DEPENDENCIES_VAR") {
        Some(variable) => cx.set(variable, list::join(&search.unresolved)),
        None if search.unresolved.is_empty() => {}
        None => {
            bail!("cannot find these libraries: {}", list::join_with(&search.unresolved, b", "))
        }
    }
    if let Some(variable) = options.filled("RESOLVED_DEPENDENCIES_VAR") {
        cx.set(variable, list::join(resolved));
    }
    if let Some(prefix) = options.filled("CONFLICTING_DEPENDENCIES_PREFIX") {
        cx.set(format!("{prefix}_FILENAMES").as_str(), list::join(conflicts));
    }
    Ok(())
}

struct Filter {
    include: Vec<Rc<Regex>>,
    exclude: Vec<Rc<Regex>>,
}

impl Filter {
    fn new(cx: &mut Interpreter, options: &Keywords, stage: &str) -> Result<Self> {
        let mut compile = |role| -> Result<Vec<_>> {
            let keyword = format!("{stage}_{role}_REGEXES");
            options.values(&keyword).map(|pattern| regex::compile(cx, pattern)).collect()
        };
        Ok(Filter { include: compile("INCLUDE")?, exclude: compile("EXCLUDE")? })
    }

    fn includes(&self, text: &[u8]) -> bool {
        self.include.iter().any(|regex| regex.is_match(text))
    }

    fn excludes(&self, text: &[u8]) -> bool {
        self.exclude.iter().any(|regex| regex.is_match(text))
    }
}

struct Search<'a> {
    options: &'a Keywords<'a>,
    before: Filter,
    after: Filter,
    system_folders: Option<Vec<Value>>,
    resolved: BTreeMap<Value, BTreeSet<Value>>,
    unresolved: BTreeSet<Value>,
    /// The names met below the present root. The loader looks for each only once.
    seen: BTreeSet<Value>,
}

impl Search<'_> {
    /// Goes breadth first, as the loader does.
    fn scan(&mut self, cx: &mut Interpreter, root: Value) -> Result<()> {
        let mut queue = std::collections::VecDeque::from([(root, Vec::new())]);
        while let Some((file, inherited)) = queue.pop_front() {
            cx.consult(file.path());
            let Some(elf) = elf::read(file.path()).map_err(cannot("read", &file))? else {
                return Err(Error::io("read", file.path(), "it is not an ELF file"));
            };
            let rpath = [folders(&file, &elf.rpath), inherited].concat();
            let own =
                if elf.runpath.is_some() { folders(&file, &elf.runpath) } else { rpath.clone() };
            for name in elf.needed.iter().map(|name| Value::from(&name[..])) {
                let is_excluded = self.before.excludes(&name) && !self.before.includes(&name);
                if is_excluded || !self.seen.insert(name.clone()) {
                    continue;
                }
                match self.resolve(cx, &name, &elf, &own)? {
                    Some(path) if self.is_wanted(cx, &path) => {
                        self.resolved.entry(name).or_default().insert(path.clone());
                        queue.push_back((path, rpath.clone()));
                    }
                    Some(_) => {}
                    None => _ = self.unresolved.insert(name),
                }
            }
        }
        Ok(())
    }

    fn resolve(
        &mut self,
        cx: &mut Interpreter,
        name: &Value,
        user: &Elf,
        own: &[Value],
    ) -> Result<Option<Value>> {
        if name.contains(&b'/') {
            bail!("the dependency {name} is a path, which is not supported");
        }
        let look = |cx: &mut Interpreter, folder: &Value| {
            let path = join(folder, name);
            cx.consult(path.path());
            let elf = elf::read(path.path()).ok()??;
            (elf.target == user.target).then_some(path)
        };
        if let Some(path) = own.iter().find_map(|folder| look(cx, folder)) {
            return Ok(Some(path));
        }
        let system = match &self.system_folders {
            Some(folders) => folders,
            None => self.system_folders.insert(system_folders(cx)?),
        };
        if let Some(path) = system.iter().find_map(|folder| look(cx, folder)) {
            return Ok(Some(path));
        }
        for folder in self.options.values("DIRECTORIES") {
            if let Some(path) = look(cx, &in_working(cx, folder)) {
                cx.warn(format!(
                    "Dependency {name} found in search directory:\n  {folder}\n\
                     See file(GET_RUNTIME_DEPENDENCIES) documentation for more information."
                ));
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    fn is_wanted(&self, cx: &Interpreter, path: &Value) -> bool {
        let is_among = |keyword| {
            let mut files = self.options.values(keyword);
            files.any(|file| disk::is_same_file(in_working(cx, file).path(), path.path()))
        };
        let is_included = self.after.includes(path) || is_among("POST_INCLUDE_FILES");
        let is_excluded = self.after.excludes(path) || is_among("POST_EXCLUDE_FILES");
        !is_among("POST_EXCLUDE_FILES_STRICT") && (is_included || !is_excluded)
    }
}

fn folders(file: &Value, search_path: &Option<SearchPath>) -> Vec<Value> {
    let origin = paths::folder(file);
    let entries = search_path.iter().flat_map(|path| path.text.split_str(":"));
    let entries = entries.filter(|entry| !entry.is_empty());
    entries
        .map(|entry| entry.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin).into())
        .collect()
}

/// The folders that `ldconfig` scans.
fn system_folders(cx: &mut Interpreter) -> Result<Vec<Value>> {
    let mut program = cx.value("CMAKE_LDCONFIG_COMMAND");
    if program.is_empty() {
        let folders =
            [from_environment(cx, "PATH"), vec!["/sbin".into(), "/usr/sbin".into()]].concat();
        let mut candidates = folders.iter().map(|folder| join(folder, b"ldconfig"));
        let Some(found) = candidates.find(|path| path.path().is_file()) else {
            bail!("cannot find ldconfig")
        };
        program = found;
    }
    let words = list::split(&program);
    let mut command = Command::new(words[0].path());
    command
        .args(words[1..].iter().map(Value::os_str))
        .args(["-v", "-N", "-X"])
        .stdin(Stdio::null());
    let output = command.output().map_err(cannot("run", &program))?;
    let folders = output.stdout.lines().filter(|line| line.starts_with(b"/"));
    Ok(folders.filter_map(|line| Some(line.split_once_str(":")?.0.into())).collect())
}
