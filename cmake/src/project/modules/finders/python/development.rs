//! The `Development` and `NumPy` components, from what the interpreter says of its installation.

use super::facts::Facts;
use crate::project::commands::with_implied_suffixes;
use crate::project::modules::calling::{Call, ask, is_true, program, true_or_false};
use crate::project::modules::finders::imported;
use crate::{Arg, Interpreter, Result, Value, bail, list, paths, value};

pub const COMPONENTS: [&str; 5] =
    ["Development", "Development.Module", "Development.SABIModule", "Development.Embed", "NumPy"];

/// What was found, of what the components ask for.
pub struct Parts {
    package: String,
    wanted: Vec<Value>,
    headers: Option<Value>,
    library: Option<Value>,
    numpy: Option<Value>,
}

impl Parts {
    /// Sets the result variables, and `<package>_<component>_FOUND`.
    pub fn find(cx: &mut Interpreter, package: &str, interpreter: &Value, facts: &Facts) -> Parts {
        let name = |ending: &str| format!("{package}_{ending}");
        let named = |ending: &str| Some(cx.value(name(ending))).filter(|it| it.starts_with(b"/"));
        let mut wanted = list::split(&cx.value(name("FIND_COMPONENTS")));
        if wanted.iter().any(|it| it == "Development") {
            wanted.extend(["Development.Module", "Development.Embed"].map(Value::from));
        }
        if wanted.iter().any(|it| it == "NumPy") && !cx.is_new(201) {
            wanted.push("Development.Module".into());
        }
        let mut parts = Parts {
            package: package.to_owned(),
            wanted,
            headers: None,
            library: None,
            numpy: None,
        };
        if parts.wanted.iter().any(|it| it.starts_with(b"Development")) {
            let folder = named("INCLUDE_DIR").unwrap_or_else(|| facts.get("_INCLUDE"));
            parts.headers = Some(folder).filter(|it| exists(cx, &paths::absolute(b"Python.h", it)));
        }
        if parts.wants("Development.Embed") {
            parts.library = named("LIBRARY")
                .or_else(|| library(cx, package, facts))
                .filter(|it| exists(cx, it));
        }
        if parts.wants("NumPy") {
            let mut command = program(cx, interpreter);
            command
                .args(["-c", "import numpy; print(numpy.__version__ + ';' + numpy.get_include())"]);
            if let [version, folder] = &list::split(&ask(command).output)[..] {
                parts.numpy = Some(named("NumPy_INCLUDE_DIR").unwrap_or_else(|| folder.clone()));
                cx.set(name("NumPy_VERSION"), version);
            }
        }
        for component in COMPONENTS.into_iter().filter(|it| parts.wants(it)) {
            cx.set(name(&format!("{component}_FOUND")), true_or_false(parts.has(component)));
        }
        if parts.headers.is_some() && !parts.wants("Development") {
            let is_whole = parts.has("Development.Module") && parts.has("Development.Embed");
            cx.set(name("Development_FOUND"), true_or_false(is_whole));
        }
        let folder = parts.library.as_ref().map(paths::folder);
        let is_static = parts.library.as_ref().is_some_and(|it| it.ends_with(b".a"));
        for (ending, found) in [
            ("INCLUDE_DIRS", parts.headers.clone()),
            ("LIBRARIES", parts.library.clone()),
            ("LIBRARY_RELEASE", parts.library.clone()),
            ("LIBRARY_DIRS", folder.clone()),
            ("RUNTIME_LIBRARY_DIRS", folder.filter(|_| !is_static)),
            ("LINK_OPTIONS", is_static.then(|| facts.get("_EXPORTING"))),
            ("NumPy_INCLUDE_DIRS", parts.numpy.clone()),
        ] {
            found.into_iter().for_each(|value| cx.set(name(ending), value));
        }
        parts
    }

    fn wants(&self, component: &str) -> bool {
        self.wanted.iter().any(|it| it == component)
    }

    fn has(&self, component: &str) -> bool {
        let is_there = match component {
            "NumPy" => self.numpy.is_some(),
            "Development" | "Development.Embed" => self.headers.is_some() && self.library.is_some(),
            _ => self.headers.is_some(),
        };
        is_there && self.wants(component)
    }

    pub fn add_targets(&self, cx: &mut Interpreter, facts: &Facts) -> Result<()> {
        let package = &self.package;
        for (component, short) in [
            ("Development.Module", "Module"),
            ("Development.SABIModule", "SABIModule"),
            ("Development.Embed", "Python"),
            ("NumPy", "NumPy"),
        ] {
            let target = format!("{package}::{short}");
            if !self.has(component) || !imported::is_wanted(cx, &target) {
                continue;
            }
            let library = self.library.clone().filter(|_| short == "Python");
            let is_static = library.as_ref().is_some_and(|it| it.ends_with(b".a"));
            let kind = match library {
                Some(_) if is_static => "STATIC",
                Some(_) => "SHARED",
                None => "INTERFACE",
            };
            imported::library(cx, &target, kind)?;
            let (headers, linked) = match short {
                "NumPy" if cx.is_new(201) => (&self.numpy, None),
                "NumPy" => (&self.numpy, Some(format!("{package}::Module").into())),
                _ => (&self.headers, is_static.then(|| facts.get("_NEEDED"))),
            };
            for (property, value) in [
                ("INTERFACE_INCLUDE_DIRECTORIES", headers.clone()),
                ("IMPORTED_LOCATION", library),
                ("INTERFACE_LINK_LIBRARIES", linked),
                ("INTERFACE_LINK_OPTIONS", is_static.then(|| facts.get("_EXPORTING"))),
            ] {
                value
                    .into_iter()
                    .try_for_each(|value| imported::set(cx, &target, property, value))?;
            }
        }
        if self.headers.is_some() && !cx.is_script() {
            match &**package {
                "Python" => cx.define_command("python_add_library", |cx, args| {
                    add_library(cx, "Python", args)
                }),
                _ => cx.define_command("python3_add_library", |cx, args| {
                    add_library(cx, "Python3", args)
                }),
            }
        }
        Ok(())
    }
}

fn exists(cx: &Interpreter, path: &Value) -> bool {
    cx.consult(path.path());
    path.path().is_file()
}

fn library(cx: &Interpreter, package: &str, facts: &Facts) -> Option<Value> {
    let suffixes: &[&str] = match cx.get(format!("{package}_USE_STATIC_LIBS")) {
        None => &["so", "a"],
        Some(wish) if value::is_off(wish) => &["so"],
        Some(_) => &["a"],
    };
    let (folders, name) = (list::split(&facts.get("_LIBRARY_FOLDERS")), &facts.get("_LIBRARY"));
    let in_each =
        |suffix| folders.iter().map(move |folder| format!("{folder}/{name}.{suffix}").into());
    suffixes.iter().flat_map(in_each).find(|path| exists(cx, path))
}

/// A source's name may leave out its suffix here, whatever policy CMP0115 says, and projects do.
fn with_suffix(cx: &Interpreter, name: Value) -> Value {
    let is_there = |name: &Value| paths::absolute(name, cx.source_dir()).path().is_file();
    if name.path().extension().is_some() || is_there(&name) {
        return name;
    }
    let longer = with_implied_suffixes(&name).find(is_there);
    longer.unwrap_or(name)
}

fn add_library(cx: &mut Interpreter, package: &str, args: &[Arg]) -> Result<()> {
    let Some((name, rest)) = args.split_first() else {
        bail!("`{package}_add_library` needs a name")
    };
    let (mut kind, mut stable_abi, mut has_tag, mut sources) =
        ("MODULE".into(), None, false, Vec::new());
    let mut words = rest.iter().map(Value::from).peekable();
    while let Some(word) = words.next() {
        match &word[..] {
            b"STATIC" | b"SHARED" | b"MODULE" => kind = word,
            b"USE_SABI" => stable_abi = Some(words.next().unwrap_or_default()),
            b"WITH_SOABI" => {
                has_tag = true;
                words.next_if(|next| next == "PLATFORM");
            }
            _ => sources.push(with_suffix(cx, word)),
        }
    }
    let is_module = kind == "MODULE";
    let (short, tag) = match (is_module, &stable_abi) {
        (true, Some(_)) => ("SABIModule", "SOSABI"),
        (true, None) => ("Module", "SOABI"),
        (false, None) => ("Python", ""),
        (false, Some(_)) => bail!("USE_SABI is only for a MODULE"),
    };
    let needed = format!("{package}::{short}");
    if cx.find_target(needed.as_bytes()).is_none() {
        let component = if is_module { short } else { "Embed" };
        bail!(
            "`{name}` needs {needed}: ask `find_package` for the component Development.{component}"
        );
    }
    Call::new("add_library").arg(name).arg(kind).args(sources).run(cx)?;
    Call::new("target_link_libraries").arg(name).args(["PRIVATE", &needed]).run(cx)?;
    if let Some(version) = stable_abi {
        let minor = match version.text().split_once('.') {
            None if version == "3" => Some(2),
            Some(("3", minor)) => minor.parse::<u8>().ok().filter(|minor| *minor >= 2),
            _ => None,
        };
        let Some(minor) = minor else {
            bail!("USE_SABI takes a version from 3.2 on, not `{version}`")
        };
        let is_free = is_true(cx, format!("{package}_FREE_THREADED"));
        let definition = format!(
            "{}=0x03{minor:02X}0000",
            if is_free { "Py_TARGET_ABI3T" } else { "Py_LIMITED_API" }
        );
        Call::new("target_compile_definitions").arg(name).args(["PRIVATE", &definition]).run(cx)?;
    }
    if is_module {
        let properties =
            Call::new("set_target_properties").arg(name).args(["PROPERTIES", "PREFIX", ""]);
        let tag =
            Some(cx.value(format!("{package}_{tag}"))).filter(|tag| has_tag && !tag.is_empty());
        let suffix = tag.map(|tag| {
            ["SUFFIX".to_owned(), format!(".{tag}{}", cx.value("CMAKE_SHARED_MODULE_SUFFIX"))]
        });
        properties.args(suffix.into_iter().flatten()).run(cx)?;
    }
    Ok(())
}
