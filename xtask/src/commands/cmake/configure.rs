//! `cmake` with no mode before its flags, which configures.

use std::process::ExitCode;
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;
use offconf_cmake::cache_file;
use offconf_probes::host::Environment;

use super::about;
use super::cache_list::CacheList;
use super::words::{Word, Words};
use crate::build_dir::BuildDir;
use crate::commands::print;
use crate::configure::{self, Report};
use crate::error::{Error, Result, say};
use crate::options::{Edit, FrontEnd, Request};
use crate::write::summary;
use crate::{from_cmake, manifest};

#[derive(Default)]
struct Args {
    request: Request,
    /// Source folders or build directories, which only their content tells apart.
    paths: Vec<Utf8PathBuf>,
    list: Option<CacheList>,
    only_views: bool,
    /// All that was asked for, as with `--version`.
    answer: Option<String>,
}

pub fn run(mut words: Words) -> Result<ExitCode> {
    let mut args = Args::default();
    args.request.is_from_cmake = true;
    while let Some(word) = words.next() {
        args.take(&word, &mut words)?;
        if let Some(answer) = &args.answer {
            return print(answer);
        }
    }
    for path in std::mem::take(&mut args.paths) {
        args.place(path);
    }
    if let Some(list) = args.request.preset_list()? {
        return print(&list);
    }
    let mut request = args.request.settle()?;
    let build = request.build.clone().unwrap_or_default();
    if request.generator.is_none()
        && (request.fresh || !is_configured(&build))
        && let Some(name) = request.environment().get("CMAKE_GENERATOR").filter(|it| !it.is_empty())
    {
        let refused = |problem| Error::usage(problem).help("$CMAKE_GENERATOR names it");
        args.request.generator = Some(name.parse().map_err(refused)?);
        request = args.request.settle()?;
    }
    if !args.only_views {
        let start = Instant::now();
        match configure::configure(&request) {
            Ok(report) => tell(&report, start)?,
            Err(error) => {
                error.report_as_cmake();
                print("-- Configuring incomplete, errors occurred!\n")?;
                return Ok(ExitCode::FAILURE);
            }
        }
    }
    match args.list {
        Some(list) => print(&list.of(&build)?),
        None => Ok(ExitCode::SUCCESS),
    }
}

impl Args {
    fn take(&mut self, word: &Word, words: &mut Words) -> Result<()> {
        let (request, flag) = (&mut self.request, word.flag());
        let mut value = || words.value(word);
        match flag {
            "" => self.paths.push(word.text.as_str().into()),
            "-h" | "-help" | "--help" | "-usage" => self.answer = Some(about::USAGE.to_owned()),
            "-H" if word.joined().is_none() => self.answer = Some(about::USAGE.to_owned()),
            "--version" | "-version" => self.answer = Some(about::version(word.joined())?),
            "--print-config-dir" => {
                let folder = offconf_cmake::command_line::config_folder(|name| {
                    Environment::current().get(name)
                });
                self.answer = Some(format!("{}\n", folder.unwrap_or_default()));
            }
            "-S" | "-H" => request.source = Some(value()?.into()),
            "-B" => request.build = Some(value()?.into()),
            "-D" => request.add_edit(Edit::Define(value()?)),
            "-U" => request.add_edit(Edit::Undefine(value()?)),
            "-C" => request.add_edit(Edit::Script(value()?)),
            "-G" => request.generator = Some(value()?.parse().map_err(Error::usage)?),
            "-A" | "-T" => {
                if let Some(name) = words.optional_value(word).filter(|name| !name.is_empty()) {
                    let message = format!("{flag} {name}: Ninja has no platforms or toolsets");
                    return Err(
                        Error::usage(message).help("name compilers with -DCMAKE_<LANG>_COMPILER")
                    );
                }
            }
            "--toolchain" => request.toolchain = Some(value()?),
            "--install-prefix" => request.install_prefix = Some(value()?),
            "--fresh" => request.fresh = true,
            "--preset" => request.preset_name = Some(value()?),
            "--presets-file" => request.presets_file = Some(value()?.into()),
            "--list-presets" => request.list_presets = Some(word.joined().map(str::to_owned)),
            "--graphviz" => request.graphviz = Some(value()?.into()),
            "--node" => request.node.push(value()?),
            "--from" => {
                request.from = Some(FrontEnd::from_str(&value()?, true).map_err(Error::usage)?)
            }
            "-L" => self.list = Some(CacheList::read(word, words)?),
            "-N" => self.only_views = true,
            "-W" => request.interpreter_flags.push(format!("-W{}", value()?)),
            "--log-level" | "--loglevel" | "--trace-source" | "--trace-format"
            | "--trace-redirect" | "--profiling-output" | "--profiling-format"
            | "--debug-find-pkg" | "--debug-find-var" => {
                request.interpreter_flags.push(format!("{flag}={}", value()?));
            }
            "--log-context"
            | "--trace"
            | "--trace-expand"
            | "--debug-find"
            | "--warn-uninitialized"
            | "--no-warn-unused-cli"
            | "--compile-no-warning-as-error"
            | "--link-no-warning-as-error" => request.interpreter_flags.push(flag.to_owned()),
            "--debug-trycompile" => {
                say(format_args!("note: each check's commands are in .offconf/{}", configure::LOG));
            }
            // An error always shows its calls, and CMake's own files are not ours to check.
            "--debug-output"
            | "--check-system-vars"
            | "--warn-unused-vars"
            | "--regenerate-during-build"
            | "--" => {}
            "--build" | "--install" | "--workflow" | "-E" => {
                return Err(Error::usage(format!("{flag} must be the first argument")));
            }
            "--find-package"
            | "--open"
            | "--system-information"
            | "--project-file"
            | "--sarif-output" => return Err(unsupported(flag)),
            _ if flag.starts_with("--help-") || flag.starts_with("--debugger") => {
                return Err(unsupported(flag));
            }
            _ => return Err(word.unknown(about::USAGE)),
        }
        Ok(())
    }

    /// Takes a plain argument for the source folder or the build directory.
    fn place(&mut self, mut path: Utf8PathBuf) {
        let projects = [from_cmake::FILE_NAME, manifest::FILE_NAME];
        let names_cache = path.ends_with(cache_file::NAME);
        if names_cache || projects.iter().any(|name| path.ends_with(name)) {
            path.set_file_name(".");
        }
        let request = &mut self.request;
        let is_project = projects.iter().any(|name| path.join(name).exists());
        let is_build = is_configured(&path) || path.join(cache_file::NAME).exists();
        let known = [&request.source, &request.build].map(|it| it.as_ref() == Some(&path));
        let passed_over = match (&request.source, &request.build) {
            (None, None) if is_build => request.build.replace(path),
            (None, _) => request.source.replace(path),
            (Some(_), _) if is_project => request.source.replace(path),
            (Some(_), None) => request.build.replace(path),
            (Some(_), Some(_)) => Some(path),
        };
        if let Some(path) = passed_over.filter(|_| !known.contains(&true)) {
            warn(&format!("Ignoring extra path from command line:\n\n \"{path}\""));
        }
    }
}

fn is_configured(folder: &Utf8Path) -> bool {
    BuildDir::open(folder).is_ok()
}

fn unsupported(flag: &str) -> Error {
    Error::usage(format!("offconf stands in for CMake here, and does not support {flag}"))
}

fn warn(text: &str) {
    say(format_args!("CMake Warning:\n  {}\n\n", text.replace('\n', "\n  ")));
}

fn tell(report: &Report, start: Instant) -> Result<()> {
    let table = summary::table(&report.rows);
    let changes = report.changes.iter().map(|change| format!("changed: {change}"));
    let notes = report.notes.iter().map(|note| format!("note: {note}"));
    let lines = table.lines().map(str::to_owned).chain(notes).chain(changes);
    print(&lines.map(|line| format!("-- {line}\n")).collect::<String>())?;
    report.warnings.iter().for_each(|warning| warn(warning));
    let (seconds, build) = (start.elapsed().as_secs_f64(), &report.build);
    print(&format!(
        "-- Configuring done ({seconds:.1}s)\n-- Generating done\n\
         -- Build files have been written to: {build}\n"
    ))
    .map(drop)
}
