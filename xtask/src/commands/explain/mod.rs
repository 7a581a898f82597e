//! `offconf explain`: prints the records that `configure` left in the plan. It probes nothing.

pub mod plan_head;

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use offconf_probes::gpu::Arch;
use serde::Deserialize;

use super::BuildArg;
use crate::configure::LOG;
use crate::decide::explanations::Explanation;
use crate::error::{Error, Result};
use crate::options::Setting;
use crate::write::summary::{self, Row};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  offconf explain                 lists the topics\n  offconf explain sm_90"
)]
pub struct Args {
    #[command(flatten)]
    build: BuildArg,
    /// cuda, hsa, clang, llvm-link, ptx, arch, bitcode, or the name of an architecture, plugin,
    /// test target, check, dependency or option [default: a line for every decision]
    topic: Vec<String>,
}

#[derive(Deserialize)]
struct Records {
    explanations: Vec<Explanation>,
    options: BTreeMap<String, Setting>,
    warnings: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let dir = args.build.open()?;
    let records: Records = plan_head::read(&dir)?;
    let mut text = match args.topic.join(" ").trim() {
        "" => overview(&records),
        topic => about(&records, topic)?.iter().map(in_full).collect(),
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

fn about(records: &Records, topic: &str) -> Result<Vec<Explanation>> {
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
    if found.is_empty() {
        let known = records.explanations.iter().flat_map(names);
        let known: BTreeSet<&str> =
            known.chain(records.options.keys().map(String::as_str)).collect();
        let error =
            Error::usage(format!("there is no decision about `{topic}`")).suggest(topic, known);
        return Err(error.help("`offconf explain` lists them all"));
    }
    Ok(found)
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
