//! CMake's command line, for scripts and for `-E`.

use std::ffi::OsString;

use bstr::ByteSlice;

use crate::commands::system::FindDebug;
use crate::interpreter::{TraceFormat, Tracing};
use crate::policy::Action;
use crate::{
    CacheType, Category, Error, Interpreter, LogLevel, Result, Start, Stream, Value, bail, paths,
    tool,
};

/// Runs `cmake -P` or `cmake -E`, and returns the exit code.
/// `program` is the absolute path that stands for `cmake`, and `args` come after it.
pub fn run(program: &Value, args: &[OsString]) -> i32 {
    if args.first().is_some_and(|first| first == "-E") {
        return tool::run(&args[1..]);
    }
    let args: Vec<_> = args.iter().map(|arg| Value::from(&**arg)).collect();
    let mut cx = Interpreter::new(Start::script());
    cx.set_cmake_command(program);
    cx.find_installed_modules();
    cx.hooks.module = Some(crate::project::modules::find);
    let result = run_scripts(&mut cx, program, &args);
    let finished = cx.finish_tracing();
    let code = match result.and(finished) {
        Ok(()) => 0,
        Err(error) => error.exit_code.unwrap_or_else(|| {
            cx.send_error(error);
            1
        }),
    };
    for note in std::mem::take(&mut cx.notes) {
        cx.print(Stream::Err, format!("note: {note}\n"));
    }
    cx.flush();
    if cx.has_failed() { code.max(1) } else { code }
}

/// The folder of the user's own settings, such as queries for the File API.
pub fn config_folder(variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let places =
        [("CMAKE_CONFIG_DIR", ""), ("XDG_CONFIG_HOME", "/cmake"), ("HOME", "/.config/cmake")];
    places
        .into_iter()
        .find_map(|(name, rest)| Some(variable(name).filter(|it| !it.is_empty())? + rest))
}

/// Which of the `*_WARNING_AS_ERROR` properties the command line turns off.
#[derive(Default)]
pub struct Leniency {
    pub when_compiling: bool,
    pub when_linking: bool,
}

/// What takes effect in the order of the command line.
enum Step {
    Define(Value),
    Undefine(Value),
    CacheScript(Value),
    Script(Value),
}

fn run_scripts(cx: &mut Interpreter, program: &Value, args: &[Value]) -> Result<()> {
    let mut options = Options::default();
    let mut steps = Vec::new();
    let mut rest = args.iter();
    while let Some(arg) = rest.next().filter(|arg| *arg != "--") {
        if options.take(cx, arg, &mut rest)? {
            continue;
        }
        let step = match arg.get(..2) {
            Some(b"-D") => Step::Define,
            Some(b"-U") => Step::Undefine,
            Some(b"-C") => Step::CacheScript,
            Some(b"-P") => Step::Script,
            // As in CMake, what a script does not need is left for the script to read.
            _ => continue,
        };
        steps.push(step(value_of(arg, 2, &mut rest)?));
    }
    if !steps.iter().any(|step| matches!(step, Step::Script(_))) {
        return Err(Error::new("there is no script to run").help("name one with -P"));
    }
    options.apply(cx)?;
    if let Some(minimum) = cx.env("CMAKE_POLICY_VERSION_MINIMUM").filter(|it| !it.is_empty()) {
        cx.set_cache("CMAKE_POLICY_VERSION_MINIMUM", minimum, CacheType::String, "");
    }
    for step in steps {
        match step {
            Step::Define(text) => define(cx, &text)?,
            Step::Undefine(pattern) => undefine(cx, &pattern),
            Step::CacheScript(path) => {
                cx.print(Stream::Out, format!("loading initial cache file {path}\n"));
                cx.in_scope(|cx| cx.run_file(&path))?;
            }
            Step::Script(path) => {
                cx.set("CMAKE_SCRIPT_MODE_FILE", paths::absolute(&path, cx.working_dir()));
                cx.set("CMAKE_ARGC", args.len() + 1);
                for (index, arg) in std::iter::once(program).chain(args).enumerate() {
                    cx.set(format!("CMAKE_ARGV{index}"), arg);
                }
                cx.run_file(&path)?;
            }
        }
    }
    Ok(())
}

/// The value of an option whose name has this length: `-Xvalue`, `-X=value` or `-X value`.
fn value_of<'a>(
    arg: &Value,
    length: usize,
    rest: &mut impl Iterator<Item = &'a Value>,
) -> Result<Value> {
    let value = match &arg[length..] {
        [] => rest.next().filter(|next| !next.starts_with(b"-")).cloned(),
        [b'=', value @ ..] | value => Some(value.into()),
    };
    value
        .filter(|value| !value.is_empty())
        .ok_or_else(|| Error::new(format!("{arg} needs a value")))
}

/// The options that say how code is run and reported, which a project takes too.
#[derive(Default)]
pub struct Options {
    tracing: Tracing,
    profile: Option<Value>,
    has_profile_format: bool,
}

impl Options {
    /// Takes the argument, with its value from `rest`, if it is one of these options.
    pub fn take<'a>(
        &mut self,
        cx: &mut Interpreter,
        arg: &Value,
        rest: &mut impl Iterator<Item = &'a Value>,
    ) -> Result<bool> {
        let name = arg.split_once_str("=").map_or(&arg[..], |(name, _)| name);
        let mut value = || value_of(arg, name.len(), rest);
        match name {
            b"--log-level" | b"--loglevel" => {
                let level = value()?;
                let Some(level) = LogLevel::parse(&level) else {
                    bail!("there is no log level `{level}`")
                };
                cx.messages.level = Some(level);
            }
            b"--log-context" => cx.messages.shows_context = true,
            b"--trace" => {}
            b"--trace-expand" => self.tracing.expands = true,
            b"--trace-source" => self.tracing.sources.push(value()?),
            b"--trace-redirect" => self.tracing.redirect = Some(value()?),
            b"--trace-format" => {
                self.tracing.format = match &value()?[..] {
                    b"human" => TraceFormat::Human,
                    b"json-v1" => TraceFormat::Json,
                    _ => bail!("--trace-format is human or json-v1"),
                }
            }
            b"--profiling-output" => self.profile = Some(value()?),
            b"--profiling-format" if value()? == "google-trace" => self.has_profile_format = true,
            b"--profiling-format" => bail!("--profiling-format is google-trace"),
            b"--debug-find" => cx.state::<FindDebug>().all = true,
            b"--debug-find-pkg" => cx.state::<FindDebug>().packages.extend(names(&value()?)),
            b"--debug-find-var" => cx.state::<FindDebug>().variables.extend(names(&value()?)),
            b"--compile-no-warning-as-error" => cx.state::<Leniency>().when_compiling = true,
            b"--link-no-warning-as-error" => cx.state::<Leniency>().when_linking = true,
            b"--warn-uninitialized" => set_renamed_warning(cx, arg, "uninitialized")?,
            b"--no-warn-unused-cli" => set_renamed_warning(cx, arg, "no-unused-cli")?,
            [b'-', b'W', ..] => set_warning(cx, &value_of(arg, 2, rest)?)?,
            _ => return Ok(false),
        }
        if let Some(variant) = name.strip_prefix(b"--trace") {
            self.tracing.is_on = true;
            let rest = match variant {
                b"-expand" => ", but with variables expanded.",
                b"-format" => " and sets the trace output format.",
                b"-source" => {
                    ", but output only lines of a specified file. Multiple options are allowed."
                }
                b"-redirect" => " and redirect trace output to a file instead of stderr.",
                _ => ".",
            };
            cx.print(Stream::Out, format!("Put cmake in trace mode{rest}\n"));
        }
        Ok(true)
    }

    pub fn apply(self, cx: &mut Interpreter) -> Result<()> {
        match (&self.profile, self.has_profile_format) {
            (Some(path), true) => cx.start_profiling(path.path())?,
            (None, false) => {}
            _ => bail!("--profiling-output and --profiling-format=google-trace go together"),
        }
        cx.start_tracing(self.tracing)
    }
}

fn names(text: &[u8]) -> impl Iterator<Item = Value> {
    text.split(|byte| *byte == b',').map(Value::from)
}

fn set_renamed_warning(cx: &mut Interpreter, old: &[u8], flag: &str) -> Result<()> {
    if cx.is_script() {
        let note = format!("The {} option is deprecated.  Use -W{flag} instead.\n", old.as_bstr());
        cx.print(Stream::Err, note);
    }
    set_warning(cx, flag.as_bytes())
}

/// Takes what follows `-W`.
fn set_warning(cx: &mut Interpreter, flag: &[u8]) -> Result<()> {
    if let Some(start @ (b"" | b"no-" | b"error=" | b"no-error=")) = flag.strip_suffix(b"dev") {
        return set_renamed_warning(cx, flag, &format!("{}author", start.as_bstr()));
    }
    type Change = fn(Action) -> Action;
    let forms: [(&str, Change); 4] = [
        ("no-error=", |action| action.min(Action::Warn)),
        ("error=", |action| action.max(Action::SendError)),
        ("no-", |_| Action::Ignore),
        ("", |action| action.max(Action::Warn)),
    ];
    let form = forms
        .iter()
        .find_map(|(start, change)| Some((flag.strip_prefix(start.as_bytes())?, change)));
    let Some((name, change)) = form else { return Ok(()) };
    let Some(category) = Category::ALL.into_iter().find(|it| it.flag().as_bytes() == name) else {
        let error = Error::new(format!("there is no kind of warning `{}`", name.as_bstr()));
        return Err(error.suggest(name, Category::ALL.map(Category::flag)));
    };
    category.family().for_each(|it| cx.set_diagnostic(it, change(cx.diagnostic(it))));
    Ok(())
}

/// Stores `NAME=VALUE` or `NAME:TYPE=VALUE` in the cache, as `-D` does.
pub fn define(cx: &mut Interpreter, text: &Value) -> Result<()> {
    let quoted = text.strip_prefix(b"\"").and_then(|rest| rest.split_once_str("\""));
    let (name, rest) =
        quoted.unwrap_or_else(|| text.split_at(text.find_byteset(":=").unwrap_or(0)));
    let Some((kind, value)) = rest.split_once_str("=") else {
        return Err(Error::new(format!("-D{text} has no value")).help("write -DNAME=VALUE"));
    };
    let kind = match kind.strip_prefix(b":") {
        Some(kind) => CacheType::parse(kind).unwrap_or(CacheType::String),
        None => CacheType::Uninitialized,
    };
    let value = match value.trim_end_with(|it| matches!(it, ' ' | '\t' | '\r')) {
        [] => value,
        [b'\'', inner @ .., b'\''] => inner,
        trimmed => trimmed,
    };
    cx.set_cache(name, value, kind, "No help, variable specified on the command line.");
    Ok(())
}

/// Removes the cache entries whose names match, as `-U` does.
pub fn undefine(cx: &mut Interpreter, pattern: &[u8]) {
    let names = cx.cache_entries().map(|(name, _)| name).filter(|name| is_match(pattern, name));
    for name in names.cloned().collect::<Vec<_>>() {
        cx.unset_cache(name);
    }
}

fn is_match(pattern: &[u8], name: &[u8]) -> bool {
    match (pattern, name) {
        ([b'*', rest @ ..], _) => (0..=name.len()).any(|skipped| is_match(rest, &name[skipped..])),
        ([wanted, pattern @ ..], [byte, name @ ..]) if wanted == byte || *wanted == b'?' => {
            is_match(pattern, name)
        }
        _ => pattern.is_empty() && name.is_empty(),
    }
}
