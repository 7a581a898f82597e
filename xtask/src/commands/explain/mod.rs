//! `offconf explain`: prints the records that `configure` left. It probes and runs nothing.

mod file;
mod lines;
pub mod plan_head;
mod variable;

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::gpu::Arch;
use serde::Deserialize;

use self::lines::Lines;
use super::BuildArg;
use crate::configure::LOG;
use crate::decide::explanations::Explanation;
use crate::error::{Error, Result};
use crate::options::Setting;
use crate::write::summary::{self, Row};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  offconf explain                 lists the topics\n  offconf explain sm_90\n  offconf explain src/main.cpp    each flag, and where it comes from"
)]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    /// cuda, hsa, clang, llvm-link, ptx, arch, bitcode, or the name of an architecture, plugin,
    /// test target, check, dependency or option; a source file; a variable of a CMake project
    /// [default: a line for every decision]
    topic: Vec<String>,
}

#[derive(Deserialize)]
struct Records {
    source: Utf8PathBuf,
    explanations: Vec<Explanation>,
    options: BTreeMap<String, Setting>,
    warnings: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let dir = args.build.open()?;
    let records: Records = plan_head::read(&dir)?;
    let mut text = match args.topic.join(" ").trim() {
        "" => overview(&records),
        topic => match about(&records, topic) {
            found if found.is_empty() => {
                return super::print(&of_project(&records, &dir.path, topic)?);
            }
            found => found.iter().map(in_full).collect(),
        },
    };
    let log = dir.private(LOG);
    if log.exists() {
        text += &format!("Every command that the probes ran, with its output: {log}\n");
    }
    super::print(&text)
}

fn overview(records: &Records) -> String {
    let rows: Vec<Row> = records.explanations.iter().map(Row::from).collect();
    let mut text = summary::table(&rows);
    text.extend(records.warnings.iter().map(|warning| format!("warning: {warning}\n")));
    text + "\n`offconf explain TOPIC` gives the evidence for a line, and what would change it.\n"
}

fn about(records: &Records, topic: &str) -> Vec<Explanation> {
    let arch = topic.parse::<Arch>().ok();
    let wanted = arch.as_ref().map_or(topic, Arch::as_str);
    let called = |wanted: &str| -> Vec<Explanation> {
        let matches =
            |record: &&Explanation| names(record).any(|name| name.eq_ignore_ascii_case(wanted));
        records.explanations.iter().filter(matches).cloned().collect()
    };
    let mut found = called(wanted);
    if found.is_empty() && arch.is_some() {
        found.push(Explanation::new(wanted, "not built", "nothing asked for it"));
        found.extend(called("arch"));
    }
    if let Some(Setting { value, origin, .. }) =
        records.options.get(topic).filter(|_| found.is_empty())
    {
        let change = vec![format!("-D{topic}=VALUE; `offconf options {topic}` describes it")];
        let value = if value.is_empty() { "not set" } else { value };
        found.push(Explanation {
            change,
            ..Explanation::new(format!("option {topic}"), value, origin)
        });
    }
    found
}

/// A variable, or a source.
fn of_project(records: &Records, build: &Utf8Path, topic: &str) -> Result<String> {
    let lines = Lines::read(&records.source, build)?;
    let mut text = lines.as_ref().map(|it| variable::explain(it, topic)).unwrap_or_default();
    if text.is_empty() {
        text = file::explain(build, lines.as_ref(), topic.as_ref())?;
    }
    if !text.is_empty() {
        return Ok(text);
    }
    if Utf8Path::new(topic).is_file() {
        let error = Error::usage(format!("this build does not compile {topic}"));
        return Err(error.help("for a header, name a source that includes it"));
    }
    let mut known: BTreeSet<&str> = records.explanations.iter().flat_map(names).collect();
    known.extend(records.options.keys().map(String::as_str));
    known.extend(lines.iter().flat_map(variable::names));
    let others = if lines.is_some() { "variable or source" } else { "source" };
    let message = format!("there is no decision about `{topic}`, and no such {others}");
    Err(Error::usage(message).suggest(topic, known).help("`offconf explain` lists the decisions"))
}

fn names(record: &Explanation) -> impl Iterator<Item = &str> {
    [&record.topic].into_iter().chain(&record.also).map(String::as_str)
}

fn in_full(record: &Explanation) -> String {
    let mut text = format!("{}: {}\n  {}\n", record.topic, record.value, record.reason);
    let sections = [
        ("Evidence", &record.evidence),
        ("Passed over", &record.rejected),
        ("To change it", &record.change),
    ];
    for (title, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        text += &format!("  {title}:\n");
        text.extend(lines.iter().map(|line| format!("    {line}\n")));
    }
    text + "\n"
}
