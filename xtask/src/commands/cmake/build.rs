//! `cmake --build`.

use std::io::ErrorKind;
use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::cache_file;
use offconf_probes::host::Environment;

use super::presets::{self, Wish};
use super::words::Words;
use super::{about, make};
use crate::build_dir::{BuildDir, Configured};
use crate::commands::print;
use crate::configure::{Goal, MAKEFILE};
use crate::error::{Error, Result};
use crate::lexical;
use crate::options::Kind;

#[derive(Default)]
struct Args {
    folder: Option<Utf8PathBuf>,
    targets: Vec<String>,
    /// Empty or 0 leaves the number to Ninja.
    jobs: Option<String>,
    cleans_first: bool,
    is_verbose: bool,
    /// Only packages were asked for, and Ninja restores none.
    builds_nothing: bool,
    presets: Wish,
    /// What followed `--`.
    native: Vec<String>,
}

pub fn run(words: Words) -> Result<ExitCode> {
    let args = Args::read(words)?;
    if args.presets.is_given() {
        return args.run_preset();
    }
    let Some(folder) = &args.folder else {
        let error = Error::usage("--build needs a build directory or a preset");
        return Err(error.help("write `cmake --build DIR`, or see `cmake --help`"));
    };
    let (dir, below) = enclosing_build(folder)?;
    let mut configured = Configured::load(dir)?;
    let mut targets = args.targets.clone();
    let mut ninja = args.native.clone();
    if configured.saved.made.contains(MAKEFILE) {
        let read = make::Arguments::read(ninja);
        if !read.variables.is_empty() {
            let words = Args { native: read.for_ninja, ..args }.words();
            return presets::run_child(&words, read.variables);
        }
        ninja = read.for_ninja;
    }
    if args.builds_nothing {
        return Ok(ExitCode::SUCCESS);
    }
    ninja.splice(0..0, args.ninja_flags(&configured.dir)?);
    if args.cleans_first || targets.iter().any(|target| target == "clean") {
        configured.build(&Goal::Targets(vec!["clean".to_owned()]), &ninja)?;
        if !targets.is_empty() && targets.iter().all(|target| target == "clean") {
            return Ok(ExitCode::SUCCESS);
        }
        targets.retain(|target| target != "clean");
    }
    if targets == ["help"] && configured.saved.source.is_cmake {
        configured.list_targets()?;
        return Ok(ExitCode::SUCCESS);
    }
    if !below.as_str().is_empty() {
        targets = in_subfolder(targets, &below);
    }
    configured.build(&Goal::Targets(targets), &ninja)?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn read(mut words: Words) -> Result<Args> {
        let mut args = Args { folder: words.plain().map(Utf8PathBuf::from), ..Args::default() };
        while let Some(word) = words.next() {
            match word.flag() {
                "-t" | "--target" => {
                    let lists = words.values(&word)?;
                    args.targets
                        .extend(lists.iter().flat_map(|it| it.split(';')).map(str::to_owned));
                }
                "-j" | "--parallel" => {
                    args.jobs = Some(words.optional_value(&word).unwrap_or_default())
                }
                "--clean-first" => args.cleans_first = true,
                "-v" | "--verbose" => args.is_verbose = true,
                // A build directory has one build type.
                "--config" => _ = words.optional_value(&word),
                "--resolve-package-references" => {
                    args.builds_nothing = words.value(&word)?.eq_ignore_ascii_case("only");
                }
                "--use-stderr" => {}
                "--" => args.native = words.rest(),
                _ if args.presets.take(&word, &mut words)? => {}
                _ => return Err(word.unknown(about::USAGE)),
            }
        }
        Ok(args)
    }

    /// The command line that asks for the same, without a preset.
    fn words(&self) -> Vec<String> {
        let mut words = vec!["cmake".to_owned(), "--build".to_owned()];
        words.extend(self.folder.iter().map(ToString::to_string));
        words.extend(self.targets.iter().map(|target| format!("--target={target}")));
        words.extend(self.jobs.iter().map(|jobs| format!("--parallel={jobs}")));
        words.extend(self.cleans_first.then(|| "--clean-first".to_owned()));
        words.extend(self.is_verbose.then(|| "--verbose".to_owned()));
        words.extend(self.builds_nothing.then(|| "--resolve-package-references=only".to_owned()));
        words.push("--".to_owned());
        words.extend_from_slice(&self.native);
        words
    }

    /// What the command line says wins over the preset.
    fn run_preset(self) -> Result<ExitCode> {
        let presets = self.presets.read(self.folder.as_deref())?;
        if let Some(list) = self.presets.list(&presets, Kind::Build)? {
            return print(&list);
        }
        let preset = self.presets.get(&presets, Kind::Build)?;
        let theirs = Args::read(Words::from(preset.flags))?;
        let merged = Args {
            folder: Some(self.folder.or(preset.build).unwrap_or_else(|| ".".into())),
            targets: if self.targets.is_empty() { theirs.targets } else { self.targets },
            jobs: self.jobs.or(theirs.jobs),
            cleans_first: self.cleans_first || theirs.cleans_first,
            is_verbose: self.is_verbose || theirs.is_verbose,
            builds_nothing: self.builds_nothing || theirs.builds_nothing,
            presets: Wish::default(),
            native: if self.native.is_empty() { preset.trailing } else { self.native },
        };
        presets::run_child(&merged.words(), preset.environment)
    }

    fn ninja_flags(&self, dir: &BuildDir) -> Result<Vec<String>> {
        const LEVEL: &str = "CMAKE_BUILD_PARALLEL_LEVEL";
        let (environment, mut flags) = (Environment::current(), Vec::new());
        let jobs = self.jobs.clone().or_else(|| environment.get(LEVEL)).unwrap_or_default();
        match jobs.trim().parse::<u32>() {
            Ok(0) => {}
            Ok(count) => flags.push(format!("-j{count}")),
            Err(_) if jobs.is_empty() => {}
            Err(_) => {
                let origin = if self.jobs.is_some() { "--parallel" } else { LEVEL };
                return Err(Error::usage(format!(
                    "{origin} is `{jobs}`, which is no number of jobs"
                )));
            }
        }
        let is_asked = environment.get("VERBOSE").is_some_and(|value| !value.is_empty());
        if self.is_verbose || is_asked || cache_asks_for_commands(dir)? {
            flags.push("-v".to_owned());
        }
        Ok(flags)
    }
}

fn cache_asks_for_commands(dir: &BuildDir) -> Result<bool> {
    let path = dir.path.join(cache_file::NAME);
    let text = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        other => other.map_err(|error| Error::io("read", &path, error))?,
    };
    let mut lines = cache_file::parse(&text).flatten();
    let entry = lines.find(|line| line.name == "CMAKE_VERBOSE_MAKEFILE");
    Ok(entry.is_some_and(|line| offconf_cmake::value::is_on(&line.value)))
}

/// The build directory that the folder is, or is a CMake project's subfolder of, and the way down.
pub fn enclosing_build(folder: &Utf8Path) -> Result<(BuildDir, Utf8PathBuf)> {
    let refusal = match BuildDir::open(folder) {
        Ok(dir) => return Ok((dir, Utf8PathBuf::new())),
        Err(refusal) => refusal,
    };
    let script = folder.join(offconf_cmake::project::install::SCRIPT);
    let real = folder.canonicalize_utf8().ok().filter(|_| script.exists());
    let found = real.and_then(|real| {
        let dir = real.ancestors().find_map(|above| BuildDir::open(above).ok())?;
        let below = lexical::between(&dir.path, &real);
        Some((dir, below))
    });
    found.ok_or(refusal)
}

fn in_subfolder(mut targets: Vec<String>, folder: &Utf8Path) -> Vec<String> {
    if targets.is_empty() {
        targets.push("all".to_owned());
    }
    let has_own = |name: &str| matches!(name.split('/').next(), Some("all" | "install" | "test"));
    targets.into_iter().map(|it| if has_own(&it) { format!("{folder}/{it}") } else { it }).collect()
}
