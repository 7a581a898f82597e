//! `build.ninja`, and the depfiles and dyndep files that go with it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_probes::host::Trail;

use super::environment::notes::{self, Signature};
use super::{environment, shell};
use crate::characters::has_byte;
use crate::fortran::{Listed, Listing, TargetFiles};
use crate::graph::{Graph, Job, Step};
use crate::plan::Plan;
use crate::project::Compiles;

/// Stands in for `build.ninja` as the output of regenerating, since Ninja deletes the output of an
/// interrupted command.
pub const STAMP: &str = ".offconf/stamp";
pub const WATCHED: &str = ".offconf/watched.d";
/// What the jobs depend on, on the configuring host and elsewhere.
pub const NEEDS_HERE: &str = ".offconf/here.dd";
pub const NEEDS_AWAY: &str = ".offconf/away.dd";

/// The target through which a CMake project has `clean` remove further files.
const MORE_TO_CLEAN: &str = "CMakeFiles/clean.additional";

const DYNDEP_START: &str = "ninja_dyndep_version = 1\n";

/// Longer lists of inputs or flags go in a response file. Linux allows one argument of `sh -c` 128 KiB.
const LONGEST_LIST: usize = 32 << 10;

pub struct Setting<'a> {
    pub program: &'a str,
    pub host_name: &'a str,
    pub machine: &'a Trail,
}

struct Writer<'a, W> {
    out: &'a mut W,
    setting: &'a Setting<'a>,
}

pub fn write<'a>(
    graph: &'a Graph,
    setting: &'a Setting,
    out: &'a mut impl Write,
) -> io::Result<()> {
    let mut writer = Writer { out, setting };
    writer.preamble()?;
    for (name, depth) in &graph.pools {
        write!(writer.out, "\npool {name}\n  depth = {depth}\n")?;
    }
    for (number, group) in graph.compiles.iter().enumerate() {
        writer.compiles(number, group)?;
    }
    for (number, step) in graph.steps.iter().enumerate() {
        writer.step(number, step)?;
    }
    for (name, outputs) in &graph.aliases {
        writer.edge(std::slice::from_ref(name), "phony", [outputs, &[], &[]])?;
    }
    let first = Vec::from_iter(graph.aliases.contains_key(MORE_TO_CLEAN).then_some(MORE_TO_CLEAN));
    writer.edge(&["clean"], "clean", [&first, &[], &[]])?;
    let recorded = [notes::RECORDED.to_owned()];
    writer.edge(&recorded, "record", [&[notes::STEPS.to_owned()], &graph.defaults, &[]])?;
    writer.edge(&["all".to_owned()], "phony", [&graph.defaults, &recorded, &[]])?;
    graph.jobs.iter().try_for_each(|job| writer.job(job))?;
    writer.out.write_all(b"default all\n")
}

impl<'a, W: Write> Writer<'a, W> {
    fn preamble(&mut self) -> io::Result<()> {
        let [program, host] =
            [self.setting.program, self.setting.host_name].map(|word| words(&[word]));
        let script = environment::PATH;
        write!(
            self.out,
            r#"# Written by offconf. Edit the project instead.
ninja_required_version = 1.10
offconf = {program}
start = . {script} &&

rule regenerate
  command = $offconf regenerate
  description = Checking the configuration
  depfile = {WATCHED}
  generator = 1
  restat = 1
  pool = console
build {STAMP}: regenerate
build build.ninja: phony {STAMP}

rule locate
  command = PATH=$$PATH:/usr/bin:/bin; if [ "$$(uname -n)" = {host} ]; then cp {NEEDS_HERE} $out.$$$$; else cp {NEEDS_AWAY} $out.$$$$; fi && mv $out.$$$$ $out
  description = Checking which node this is
build .offconf/always: phony
build .offconf/needs.dd: locate | .offconf/always

rule job
  command = $offconf $args
  description = Running $out
  pool = console

rule record
  command = $offconf record-build
  description = Recording the build

rule clean
  command = ninja -t clean
  description = Cleaning
"#
        )
    }

    fn compiles(&mut self, number: usize, group: &'a Compiles) -> io::Result<()> {
        let rule = format!("c{number}");
        let (mut command, mut response) = (one_line(words(&group.command))?, String::new());
        // As late as can be, since nvcc does not read such a file.
        if command.len() > 3 * LONGEST_LIST {
            // A launcher and the compiler stay in front, as only the compiler reads the file.
            let first_flag =
                group.command.iter().position(|word| word.starts_with('-')).unwrap_or(1);
            let (programs, flags) = group.command.split_at(first_flag);
            let escape =
                |flag: &String| format!("\"{}\" ", flag.replace('\\', r"\\").replace('"', "\\\""));
            let content = flags.iter().map(escape).collect::<String>().replace('$', "$$");
            command = format!("{} @$out.rsp", words(programs));
            response = format!("  rspfile = $out.rsp\n  rspfile_content = {content}\n");
        }
        if !group.launcher.is_empty() {
            command = format!("{} {command}", one_line(words(&group.launcher))?);
        }
        command.extend(group.unlisted_flag().map(|flag| format!(" {flag}")));
        let (depfile, mut bindings) = match group.has_depfile() {
            true => (" -MD -MF $out.d", "  depfile = $out.d\n  deps = gcc\n"),
            false => ("", ""),
        };
        let dyndep = group.modules.as_ref().map(|modules| TargetFiles::of(&modules.owner).dyndep);
        if dyndep.is_some() {
            // The compilers leave a module file alone if it would come out the same.
            bindings = "  restat = 1\n";
        }
        let signature = Signature::of_compiles(group, self.setting.machine);
        let command =
            signature.around_compile(&format!("{command}{depfile} {} $in -o $out", group.stage));
        write!(
            self.out,
            "\nrule {rule}\n  command = $start {command}\n  \
             description = Compiling $out\n{bindings}{response}"
        )?;
        self.pool(group.pool.as_ref())?;
        let after = Vec::from_iter(group.after.iter().chain(&dyndep).map(String::as_str));
        let depends = Vec::from_iter(group.depends.iter().map(String::as_str));
        group.try_for_each(|source, object| {
            self.edge(&[object], &rule, [&[source], &depends, &after])?;
            if let Some(dyndep) = &dyndep {
                writeln!(self.out, "  dyndep = {}", path(dyndep))?;
            }
            group
                .further_outputs
                .iter()
                .try_for_each(|it| self.edge(&[&**it], "phony", [&[object], &[], &[]]))
        })
    }

    fn pool(&mut self, name: Option<&String>) -> io::Result<()> {
        name.map_or(Ok(()), |name| writeln!(self.out, "  pool = {name}"))
    }

    fn step(&mut self, number: usize, step: &'a Step) -> io::Result<()> {
        let response =
            step.inputs.iter().map(|input| input.len() + 1).sum::<usize>() > LONGEST_LIST;
        let response_file = format!(".offconf/{number}.rsp");
        let inputs = if response { &format!("@{response_file}") } else { "$in" };
        let commands = step.commands.iter().map(|command| {
            let mut line = match command.inputs_at.map(|at| command.args.split_at(at)) {
                Some((before, after)) => format!("{} {inputs} {}", words(before), words(after)),
                None => words(&command.args),
            };
            if command.runs_offconf {
                line.insert_str(0, "$offconf ");
            }
            if command.is_link {
                line += &notes::trace_link(&command.args);
            }
            if let Some(file) = &command.stdout {
                // The file is replaced only by a whole, different result.
                let [file, new] = [file, &format!("{file}.new")].map(|name| words(&[name]));
                line += &format!(
                    " >{new} && {{ cmp -s {new} {file} && rm {new} || mv {new} {file}; }}"
                );
            }
            line
        });
        let command = one_line(commands.collect::<Vec<_>>().join(" && "))?;
        let command = Signature::of(step, &step.tools, self.setting.machine).around_step(&command);
        let rule = format!("s{number}");
        let description = match &step.comment {
            Some(comment) => comment.replace('$', "$$").replace(['\n', '\r'], " "),
            None => format!("{} $out", step.action),
        };
        // With `restat`, a generator that leaves its output alone rebuilds nothing.
        write!(
            self.out,
            "\nrule {rule}\n  command = $start {command}\n  description = {description}\n  restat = 1\n"
        )?;
        self.pool(step.pool.as_ref())?;
        if response {
            write!(self.out, "  rspfile = {response_file}\n  rspfile_content = $in\n")?;
        }
        if let Some(depfile) = &step.depfile {
            writeln!(self.out, "  depfile = {}\n  deps = gcc", path(depfile))?;
        }
        self.edge(&step.outputs, &rule, [&step.inputs, &step.depends, &step.after])
    }

    fn job(&mut self, job: &Job) -> io::Result<()> {
        let (needs, dyndep) = match job.runs_anywhere {
            true => ("| .offconf/always || .offconf/needs.dd", "  dyndep = .offconf/needs.dd\n"),
            false => ("| .offconf/always all", ""),
        };
        write!(
            self.out,
            "build {}: job {needs}\n  args = {}\n{dyndep}",
            path(&job.name),
            words(&job.args)
        )
    }

    /// `inputs` holds the explicit, implicit and order-only ones.
    fn edge<P: AsRef<str>>(
        &mut self,
        outputs: &[P],
        rule: &str,
        inputs: [&[P]; 3],
    ) -> io::Result<()> {
        self.out.write_all(b"build")?;
        self.paths(outputs)?;
        self.out.write_all(b": ")?;
        self.out.write_all(rule.as_bytes())?;
        for (mark, paths) in
            ["", " |", " ||"].iter().zip(inputs).filter(|(_, paths)| !paths.is_empty())
        {
            self.out.write_all(mark.as_bytes())?;
            self.paths(paths)?;
        }
        self.out.write_all(b"\n")
    }

    fn paths(&mut self, paths: &[impl AsRef<str>]) -> io::Result<()> {
        paths.iter().try_for_each(|one| {
            self.out.write_all(b" ")?;
            self.out.write_all(path(one.as_ref()).as_bytes())
        })
    }
}

/// A dyndep file that gives each job that runs anywhere these further inputs.
pub fn needs(plan: &Plan, inputs: &str) -> String {
    let jobs = plan.graph.jobs.iter().filter(|job| job.runs_anywhere);
    let lines = jobs.map(|job| format!("build {}: dyndep{inputs}\n", path(&job.name)));
    lines.fold(DYNDEP_START.to_owned(), |text, line| text + &line)
}

/// The dyndep file of one target's Fortran sources.
pub fn modules(listing: &Listing) -> String {
    let implicit = |files: &[String]| match files {
        [] => String::new(),
        _ => format!(" | {}", files.iter().map(|file| path(file)).join(" ")),
    };
    let mut text = DYNDEP_START.to_owned();
    for Listed { object, writes, reads } in &listing.compiles {
        text += &format!("build {}{}: dyndep{}\n", path(object), implicit(writes), implicit(reads));
    }
    text
}

/// The depfile of the files that the configuration rests on. Unlike an input, one that vanishes
/// leads to regenerating and not to an error.
pub fn watched(paths: &BTreeSet<Utf8PathBuf>) -> String {
    depfile(STAMP, paths)
}

pub fn depfile(output: &str, inputs: &BTreeSet<impl AsRef<str>>) -> String {
    let escape = |path: &str| path.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$");
    let lines = inputs.iter().map(|input| format!(" \\\n  {}", escape(input.as_ref())));
    format!("{}:{}\n", escape(output), lines.format(""))
}

fn one_line(command: String) -> io::Result<String> {
    if !has_byte(&command, |byte| matches!(byte, b'\n' | b'\r' | 0)) {
        return Ok(command);
    }
    Err(io::Error::other(format!(
        "Ninja cannot carry the newline or NUL in this command: {command:?}"
    )))
}

/// Quotes for the shell, then for Ninja.
fn words(args: &[impl AsRef<str>]) -> String {
    let line = shell::join(args);
    if line.contains('$') { line.replace('$', "$$") } else { line }
}

pub fn path(path: &str) -> Cow<'_, str> {
    if !has_byte(path, |byte| matches!(byte, b'$' | b' ' | b':')) {
        return Cow::Borrowed(path);
    }
    Cow::Owned(path.replace('$', "$$").replace(' ', "$ ").replace(':', "$:"))
}
