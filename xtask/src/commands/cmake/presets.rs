//! Running build, test and workflow presets. Each becomes a plain command line, which a child of
//! this program runs in the preset's environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::attend;

use super::about;
use super::words::{Word, Words};
use crate::build_dir::{BuildDir, Configured};
use crate::commands::print;
use crate::error::{Error, Result};
use crate::options::{Kind, Preset, Presets};

/// What a command line says about presets.
#[derive(Default)]
pub struct Wish {
    name: Option<String>,
    file: Option<Utf8PathBuf>,
    /// Whether to list them, and then whether those that cannot be used too.
    lists_all: Option<bool>,
}

impl Wish {
    /// Takes the word if it is about presets.
    pub fn take(&mut self, word: &Word, words: &mut Words) -> Result<bool> {
        match (word.flag(), word.joined()) {
            ("--preset", _) => self.name = Some(words.value(word)?),
            ("--presets-file", _) => self.file = Some(words.value(word)?.into()),
            ("--list-presets", kind @ (None | Some("defined"))) => {
                self.lists_all = Some(kind.is_some())
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn is_given(&self) -> bool {
        self.name.is_some() || self.lists_all.is_some()
    }

    /// The presets of the project that `build` belongs to, or else of the current folder.
    pub fn read(&self, build: Option<&Utf8Path>) -> Result<Presets> {
        let source = match build.and_then(|folder| BuildDir::open(folder).ok()) {
            Some(dir) => Configured::load(dir)?.source(),
            None => ".".into(),
        };
        Presets::read(&source, self.file.as_deref())
    }

    pub fn list(&self, presets: &Presets, kind: Kind) -> Result<Option<String>> {
        let wanted = |all| format!("{}{}", kind.name(), if all { "-defined" } else { "" });
        self.lists_all.map(|all| presets.list(&wanted(all))).transpose()
    }

    pub fn get(&self, presets: &Presets, kind: Kind) -> Result<Preset> {
        presets.get(kind, self.name.as_deref().unwrap_or_default())
    }
}

/// Runs `ctest`'s command line if it names or lists presets.
pub fn run_for_ctest(given: &[OsString]) -> Result<Option<ExitCode>> {
    let is_about_presets = |word: &OsString| {
        let word = word.to_string_lossy();
        word.starts_with("--preset") || word.starts_with("--list-presets")
    };
    if !given.iter().take_while(|word| *word != "--").any(is_about_presets) {
        return Ok(None);
    }
    let (mut words, mut wish) = (Words::new(given)?, Wish::default());
    let (mut flags, mut trailing, mut folder) = (Vec::new(), Vec::new(), None);
    while let Some(word) = words.next() {
        match word.flag() {
            "--" => trailing = words.rest(),
            "--test-dir" => folder = Some(Utf8PathBuf::from(words.value(&word)?)),
            _ if wish.take(&word, &mut words)? => {}
            _ => flags.push(word.text),
        }
    }
    if !wish.is_given() {
        return Err(Error::usage("no test preset is named").help("write --preset NAME"));
    }
    let presets = wish.read(folder.as_deref())?;
    if let Some(list) = wish.list(&presets, Kind::Test)? {
        return print(&list).map(Some);
    }
    let preset = wish.get(&presets, Kind::Test)?;
    let folder = folder.or(preset.build).unwrap_or_else(|| ".".into());
    let start = vec!["ctest".to_owned(), "--test-dir".to_owned(), folder.into_string()];
    let mut all = [start, preset.flags, flags].concat();
    if !(preset.trailing.is_empty() && trailing.is_empty()) {
        all.extend([vec!["--".to_owned()], preset.trailing, trailing].concat());
    }
    run_child(&all, preset.environment).map(Some)
}

/// `cmake --workflow`.
pub fn run_workflow(mut words: Words) -> Result<ExitCode> {
    let (mut wish, mut is_fresh) = (Wish { name: words.plain(), ..Wish::default() }, false);
    while let Some(word) = words.next() {
        match word.flag() {
            "--fresh" => is_fresh = true,
            _ if wish.take(&word, &mut words)? => {}
            _ => return Err(word.unknown(about::USAGE)),
        }
    }
    let presets = wish.read(None)?;
    if let Some(list) = wish.list(&presets, Kind::Workflow)? {
        return print(&list);
    }
    let Some(name) = &wish.name else {
        return Err(Error::usage("--workflow needs a preset").help("--list-presets shows them"));
    };
    let steps = presets.workflow(name)?;
    for (kind, step) in &steps {
        if *kind == Kind::Package {
            let message =
                format!("the workflow `{name}` packs with `{step}`, and offconf has no CPack");
            return Err(
                Error::new(message).help("nothing was run; run its other presets one by one")
            );
        }
        presets.get(*kind, step)?;
    }
    for (number, (kind, step)) in (1..).zip(&steps) {
        let (gap, count, title) = (if number > 1 { "\n" } else { "" }, steps.len(), kind.name());
        print(&format!(
            "{gap}Executing workflow step {number} of {count}: {title} preset \"{step}\"\n\n"
        ))?;
        let start: &[&str] = match kind {
            Kind::Configure if is_fresh => &["cmake", "--fresh"],
            Kind::Configure => &["cmake"],
            Kind::Build => &["cmake", "--build"],
            _ => &["ctest"],
        };
        let mut words: Vec<String> = start.iter().map(ToString::to_string).collect();
        words.push(format!("--preset={step}"));
        words.extend(wish.file.iter().map(|file| format!("--presets-file={file}")));
        let code = run_child(&words, BTreeMap::new())?;
        if code != ExitCode::SUCCESS {
            return Ok(code);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs this program with these further variables, and gives its exit code.
pub fn run_child(words: &[String], variables: BTreeMap<String, String>) -> Result<ExitCode> {
    let program = crate::configure::program()?;
    let mut job = duct::cmd(program.as_std_path(), words);
    for (name, value) in variables {
        job = job.env(name, value);
    }
    let code = attend(&job).map_err(|error| Error::io("run", &program, error))?;
    Ok(ExitCode::from(code as u8))
}
