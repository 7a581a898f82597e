//! The arguments of `find_file`, `find_path`, `find_library` and `find_program`.

use super::route::Route;
use crate::commands::system::keywords::{check_registry_view, usage};
use crate::commands::system::places::from_environment;
use crate::{Arg, CacheType, Error, Interpreter, Result, Value, bail};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Path,
    Library,
    Program,
}

impl Kind {
    pub fn command(self) -> &'static str {
        match self {
            Kind::File => "find_file",
            Kind::Path => "find_path",
            Kind::Library => "find_library",
            Kind::Program => "find_program",
        }
    }

    /// The word in the names of variables such as `CMAKE_INCLUDE_PATH`.
    pub fn word(self) -> &'static str {
        match self {
            Kind::File | Kind::Path => "INCLUDE",
            Kind::Library => "LIBRARY",
            Kind::Program => "PROGRAM",
        }
    }

    pub fn cache_type(self) -> CacheType {
        if self == Kind::Path { CacheType::Path } else { CacheType::FilePath }
    }

    fn usual_doc(self) -> &'static str {
        match self {
            Kind::File | Kind::Path => "Path to a file.",
            Kind::Library => "Path to a library.",
            Kind::Program => "Path to a program.",
        }
    }
}

pub struct Request {
    pub kind: Kind,
    pub variable: Value,
    pub names: Vec<Value>,
    pub names_per_folder: bool,
    pub doc: Value,
    pub is_cached: bool,
    pub is_required: bool,
    pub validator: Option<Value>,
    pub route: Route,
}

#[derive(Clone, Copy)]
enum List {
    None,
    Names,
    Hints,
    Paths,
    Suffixes,
}

impl Request {
    pub fn parse(cx: &mut Interpreter, args: &[Arg], kind: Kind) -> Result<Self> {
        let [variable, _, ..] = args else {
            return Err(usage(&format!("{}(<variable> <name> [<path>...])", kind.command())));
        };
        let mut request = Request {
            kind,
            variable: variable.into(),
            names: Vec::new(),
            names_per_folder: false,
            doc: kind.usual_doc().into(),
            is_cached: true,
            is_required: false,
            validator: None,
            route: Route::default(),
        };
        let words = request.take_early_options(cx, &args[1..]);
        let (mut list, mut is_long_form, mut is_optional) = (List::Names, false, false);
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut value =
                || words.next().ok_or_else(|| Error::new(format!("{word} needs a value")));
            let previous = std::mem::replace(&mut list, List::None);
            match &word[..] {
                b"NAMES" => list = List::Names,
                b"HINTS" => list = List::Hints,
                b"PATHS" => list = List::Paths,
                b"PATH_SUFFIXES" => list = List::Suffixes,
                b"NAMES_PER_DIR" if kind.word() == "INCLUDE" => {
                    bail!("{} has no NAMES_PER_DIR", kind.command())
                }
                b"NAMES_PER_DIR" => request.names_per_folder = true,
                b"NO_SYSTEM_PATH" => request.route.no_defaults = true,
                b"REQUIRED" => request.is_required = true,
                b"OPTIONAL" => is_optional = true,
                b"REGISTRY_VIEW" => {
                    check_registry_view(&value()?)?;
                    list = previous;
                    continue;
                }
                b"VALIDATOR" => {
                    request.validator = Some(check_validator(cx, value()?)?);
                    list = previous;
                    continue;
                }
                flag if request.route.take_flag(flag) => continue,
                _ => {
                    list = previous;
                    request.add(list, word);
                    continue;
                }
            }
            is_long_form = true;
        }
        if !is_long_form && request.names.len() > 1 {
            request.route.paths = request.names.split_off(1);
        }
        if request.is_required && is_optional {
            bail!("REQUIRED and OPTIONAL exclude each other");
        }
        request.is_required |= !is_optional && cx.is_on("CMAKE_FIND_REQUIRED");
        Ok(request)
    }

    /// Takes the options that can stand anywhere without ending a list, and expands `ENV <name>`.
    fn take_early_options(&mut self, cx: &mut Interpreter, args: &[Arg]) -> Vec<Value> {
        let (mut args, mut words) = (args.iter(), Vec::new());
        while let Some(arg) = args.next() {
            match &arg[..] {
                b"NO_CACHE" => self.is_cached = false,
                b"DOC" => {
                    if let Some(doc) = args.next().filter(|doc| !doc.is_empty()) {
                        self.doc = doc.into();
                    }
                }
                b"ENV" => words
                    .extend(args.next().map(|name| from_environment(cx, name)).unwrap_or_default()),
                _ => words.push(arg.into()),
            }
        }
        words
    }

    fn add(&mut self, list: List, word: Value) {
        match list {
            List::None => {}
            List::Names => self.names.push(word),
            List::Hints => self.route.hints.push(word),
            List::Paths => self.route.paths.push(word),
            List::Suffixes => self.route.add_suffix(&word),
        }
    }
}

fn check_validator(cx: &Interpreter, name: Value) -> Result<Value> {
    if !cx.is_function(&name) {
        bail!("the VALIDATOR `{name}` is not a function");
    }
    Ok(name)
}
