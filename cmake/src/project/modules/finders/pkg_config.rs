//! FindPkgConfig. Its commands ask again in every run, so a changed `.pc` file is never missed.

use std::path::Path;

use bstr::ByteSlice;

use super::imported;
use crate::project::modules::calling::{
    Answer, Call, advanced_setting, ask, is_true, mark_advanced, program, status,
};
use crate::project::modules::options::{Options, Signature, flattened};
use crate::project::modules::standard_args::Findings;
use crate::{Arg, CacheType, Error, Interpreter, Result, Value, bail, list, value, words};

const PROGRAM: &str = "PKG_CONFIG_EXECUTABLE";

pub fn find(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("pkg_check_modules", check_modules);
    cx.define_command("pkg_search_module", search_module);
    cx.define_command("pkg_get_variable", get_variable);
    let named = words::split_unix(&cx.env("PKG_CONFIG").unwrap_or_default());
    let mut arguments = Value::EMPTY;
    if let Some((path, rest)) = named.split_first().filter(|_| !is_true(cx, PROGRAM)) {
        cx.set_cache(PROGRAM, path, CacheType::FilePath, "The pkg-config program");
        arguments = list::join(rest);
    }
    advanced_setting(cx, "PKG_CONFIG_ARGN", arguments, "Arguments for pkg-config");
    let search =
        Call::new("find_program").arg(PROGRAM).words("NAMES pkg-config pkgconf NAMES_PER_DIR");
    search.args(["DOC", "The pkg-config program"]).run(cx)?;
    mark_advanced(cx, PROGRAM);
    let mut findings = Findings::new("PkgConfig", &[PROGRAM], None);
    if is_true(cx, PROGRAM) {
        let answer = Client::new(cx, &Options::default()).ask(cx, &["--version"], &[]);
        if answer.succeeded {
            cx.set("PkgConfig_VERSION", &answer.output);
            cx.set("PKG_CONFIG_VERSION_STRING", &answer.output);
            findings.version = Some(answer.output);
        } else {
            findings.reason =
                Some(format!("`{} --version` failed: {}", cx.value(PROGRAM), answer.errors));
            cx.set(PROGRAM, "");
        }
    }
    findings.report(cx)?;
    cx.set("PKG_CONFIG_FOUND", cx.value("PkgConfig_FOUND"));
    Ok(())
}

/// pkg-config, with the project's prefixes among the places where it looks.
struct Client {
    search_path: Vec<Value>,
}

impl Client {
    fn new(cx: &Interpreter, options: &Options) -> Client {
        let from_environment = |name| {
            let paths = cx.env(name).unwrap_or_default();
            paths
                .split_str(":")
                .filter(|path| !path.is_empty())
                .map(Value::from)
                .collect::<Vec<_>>()
        };
        let names = ["CMAKE_PREFIX_PATH", "CMAKE_FRAMEWORK_PATH", "CMAKE_APPBUNDLE_PATH"];
        let uses_prefixes =
            cx.get("PKG_CONFIG_USE_CMAKE_PREFIX_PATH").is_none_or(|it| !value::is_off(it));
        let mut prefixes = Vec::new();
        if uses_prefixes && !options.has("NO_CMAKE_PATH") {
            prefixes.extend(names.iter().flat_map(|name| list::split(&cx.value(name))));
        }
        if uses_prefixes && !options.has("NO_CMAKE_ENVIRONMENT_PATH") {
            prefixes.extend(names.into_iter().flat_map(from_environment));
        }
        let own_libraries = if Path::new("/etc/debian_version").exists() {
            format!("lib/{}", cx.value("CMAKE_LIBRARY_ARCHITECTURE"))
        } else if cx.value("CMAKE_SIZEOF_VOID_P") == "4" {
            "lib32".to_owned()
        } else {
            "lib64".to_owned()
        };
        let mut search_path = from_environment("PKG_CONFIG_PATH");
        for prefix in prefixes {
            let folders = [own_libraries.trim_end_matches('/'), "lib", "share"];
            let folders = folders.map(|below| Value::from(format!("{prefix}/{below}/pkgconfig")));
            search_path.extend(folders.into_iter().filter(|folder| folder.path().is_dir()));
        }
        Client { search_path }
    }

    fn ask(&self, cx: &Interpreter, flags: &[&str], modules: &[String]) -> Answer {
        let mut command = program(cx, &cx.value(PROGRAM));
        command.args(list::split(&cx.value("PKG_CONFIG_ARGN")).iter().map(Value::os_str));
        command.args(flags).args(modules);
        command.env("PKG_CONFIG_PATH", list::join_with(&self.search_path, b":").os_str());
        // The compiler's own folders need not be those that pkg-config takes for the system's.
        command.env("PKG_CONFIG_ALLOW_SYSTEM_LIBS", "1").env("PKG_CONFIG_ALLOW_SYSTEM_CFLAGS", "1");
        if !modules.is_empty() {
            cx.mark_volatile();
        }
        ask(command)
    }

    fn words(&self, cx: &Interpreter, flags: &[&str], modules: &[String]) -> Vec<Value> {
        words::split_unix(&self.ask(cx, flags, modules).output)
    }
}

struct Request {
    prefix: String,
    options: Options,
    client: Client,
}

impl Request {
    fn parse(cx: &Interpreter, args: &[Arg]) -> Result<Request> {
        let flags = "REQUIRED QUIET NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH IMPORTED_TARGET GLOBAL";
        let [prefix, _, ..] = args else {
            bail!("`{}` needs a prefix and a module", cx.command_name())
        };
        let options = Signature { flags, singles: "", lists: "" }.parse(flattened(&args[1..]));
        if options.has("GLOBAL") && !options.has("IMPORTED_TARGET") {
            bail!("GLOBAL needs IMPORTED_TARGET");
        }
        if options.has("REQUIRED") && !is_true(cx, PROGRAM) {
            return Err(
                Error::new("pkg-config tool not found").help("install pkg-config or pkgconf")
            );
        }
        Ok(Request { prefix: prefix.to_string(), client: Client::new(cx, &options), options })
    }

    fn tell(&self, cx: &mut Interpreter, text: String) -> Result<()> {
        if self.options.has("QUIET") || !is_true(cx, PROGRAM) { Ok(()) } else { status(cx, text) }
    }

    fn store(&self, cx: &mut Interpreter, name: &str, value: impl Into<Value>) {
        cx.set_cache(format!("{}_{name}", self.prefix), value, CacheType::Internal, "");
    }

    /// Sets the variables for these modules, and returns what is wrong with each that is not there.
    fn check(&self, cx: &mut Interpreter, wanted: &[Value], tells: bool) -> Result<Vec<String>> {
        for name in
            "FOUND VERSION PREFIX INCLUDEDIR LIBDIR MODULE_NAME CFLAGS CFLAGS_OTHER".split(' ')
        {
            self.store(cx, name, "");
        }
        let (mut names, mut faults) = (Vec::new(), Vec::new());
        for specification in wanted {
            let text = specification.text();
            let is_operator = |letter| "<=>".contains(letter);
            let (name, rest) = text.split_at(text.find(is_operator).unwrap_or(text.len()));
            let version = rest.trim_start_matches(is_operator);
            let query = format!("{name} {} {version}", &rest[..rest.len() - version.len()]);
            let flags = ["--print-errors", "--short-errors", "--exists"];
            let answer = self.client.ask(cx, &flags, &[query.trim().to_owned()]);
            if !answer.succeeded {
                if tells {
                    self.tell(cx, format!("  {}", answer.errors))?;
                }
                faults.push(format!(" - {specification}\n"));
            }
            names.push(name.trim().to_owned());
        }
        if !faults.is_empty() {
            return Ok(faults);
        }
        self.store(cx, "FOUND", true);
        for name in &names {
            let within = if names.len() == 1 { String::new() } else { format!("{name}_") };
            let module = std::slice::from_ref(name);
            let version = self.client.ask(cx, &["--modversion"], module).output;
            self.store(cx, &format!("{within}VERSION"), &version);
            for variable in ["prefix", "includedir", "libdir"] {
                let value =
                    list::join(self.client.words(cx, &[&format!("--variable={variable}")], module));
                self.store(cx, &format!("{within}{}", variable.to_uppercase()), value);
            }
            self.store(cx, "MODULE_NAME", name.as_str());
            if tells {
                self.tell(cx, format!("  Found {name}, version {version}"))?;
            }
        }
        self.store_flags(cx, "", &[], &names);
        self.store_flags(cx, "STATIC_", &["--static"], &names);
        self.provide(cx)?;
        Ok(faults)
    }

    fn store_flags(&self, cx: &mut Interpreter, kind: &str, mode: &[&str], modules: &[String]) {
        let linking = self.client.words(cx, &[mode, &["--libs"]].concat(), modules);
        let after = |flag: &str| {
            list::join(linking.iter().filter_map(|word| word.strip_prefix(flag.as_bytes())))
        };
        let others =
            linking.iter().filter(|word| !word.starts_with(b"-l") && !word.starts_with(b"-L"));
        let compiling = self.client.words(cx, &[mode, &["--cflags"]].concat(), modules);
        let (mut folders, mut options, mut words) = (Vec::new(), Vec::new(), compiling.iter());
        while let Some(word) = words.next() {
            match word.strip_prefix(b"-I").or(word.strip_prefix(b"-isystem")) {
                Some([]) => folders.extend(words.next().map(|folder| &folder[..])),
                Some(folder) => folders.push(folder),
                None => options.push(word),
            }
        }
        for (name, value) in [
            ("LIBRARIES", after("-l")),
            ("LIBRARY_DIRS", after("-L")),
            ("LDFLAGS", list::join(&linking)),
            ("LDFLAGS_OTHER", list::join(others)),
            ("INCLUDE_DIRS", list::join(folders)),
            ("CFLAGS", list::join(&compiling)),
            ("CFLAGS_OTHER", list::join(options)),
        ] {
            self.store(cx, &format!("{kind}{name}"), value);
        }
    }

    /// Finds the libraries' files, and adds the target if one is wanted.
    fn provide(&self, cx: &mut Interpreter) -> Result<()> {
        let prefix = &self.prefix;
        let (mut folders, mut libraries) = (Vec::new(), Vec::new());
        for flag in list::split(&cx.value(format!("{prefix}_LDFLAGS"))) {
            folders.extend(flag.strip_prefix(b"-L").map(Value::from));
            let Some(name) = flag.strip_prefix(b"-l").map(Value::from) else { continue };
            let entry = format!("pkgcfg_lib_{prefix}_{name}");
            let skipped = ["NO_CMAKE_PATH", "NO_CMAKE_ENVIRONMENT_PATH"]
                .into_iter()
                .filter(|it| self.options.has(it));
            let search = Call::new("find_library")
                .args([&entry, "NAMES"])
                .arg(&name)
                .arg("OPTIONAL")
                .args(skipped);
            search.clone().arg("HINTS").args(&folders).arg("NO_DEFAULT_PATH").run(cx)?;
            search.run(cx)?;
            mark_advanced(cx, &entry);
            libraries.push(if is_true(cx, &entry) { cx.value(&entry) } else { name });
        }
        cx.set(format!("{prefix}_LINK_LIBRARIES"), list::join(libraries));
        let target = format!("PkgConfig::{prefix}");
        if !self.options.has("IMPORTED_TARGET") || !imported::is_wanted(cx, &target) {
            return Ok(());
        }
        let library = Call::new("add_library").args([&target, "INTERFACE", "IMPORTED"]);
        library.args(self.options.has("GLOBAL").then_some("GLOBAL")).run(cx)?;
        for (property, variable) in [
            ("INTERFACE_INCLUDE_DIRECTORIES", "INCLUDE_DIRS"),
            ("INTERFACE_LINK_LIBRARIES", "LINK_LIBRARIES"),
            ("INTERFACE_LINK_OPTIONS", "LDFLAGS_OTHER"),
            ("INTERFACE_COMPILE_OPTIONS", "CFLAGS_OTHER"),
        ] {
            imported::set(cx, &target, property, cx.value(format!("{prefix}_{variable}")))?;
        }
        Ok(())
    }
}

const HELP: &str = "install the development package, or add its prefix to CMAKE_PREFIX_PATH";

fn check_modules(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let request = Request::parse(cx, args)?;
    let wanted = &request.options.loose;
    let noun = if wanted.len() == 1 { "module" } else { "modules" };
    request.tell(cx, format!("Checking for {noun} '{}'", list::join(wanted)))?;
    let faults = request.check(cx, wanted, true)?;
    if !faults.is_empty() && request.options.has("REQUIRED") {
        let text = format!("The following required packages were not found:\n{}", faults.concat());
        return Err(Error::new(text).help(HELP));
    }
    Ok(())
}

fn search_module(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let request = Request::parse(cx, args)?;
    let choices = list::join(&request.options.loose);
    request.tell(cx, format!("Checking for one of the modules '{choices}'"))?;
    for choice in request.options.loose.chunks(1) {
        if request.check(cx, choice, false)?.is_empty() {
            return Ok(());
        }
    }
    if request.options.has("REQUIRED") {
        return Err(Error::new(format!("None of the required '{choices}' found")).help(HELP));
    }
    Ok(())
}

fn get_variable(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [result, module, variable, rest @ ..] = args else {
        bail!("`pkg_get_variable` takes a variable, a module and the name to ask for")
    };
    let signature = Signature { flags: "", singles: "", lists: "DEFINE_VARIABLES" };
    let options = signature.parse_all("pkg_get_variable", rest)?;
    let mut flags = vec![format!("--variable={variable}")];
    flags
        .extend(options.values("DEFINE_VARIABLES").map(|pair| format!("--define-variable={pair}")));
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    let words = Client::new(cx, &options).words(cx, &flags, &[module.to_string()]);
    cx.set(result, list::join(words));
    Ok(())
}
