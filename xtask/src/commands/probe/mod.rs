//! `offconf probe`: this machine on one screen, as JSON, or as a node file.

mod node_file;
mod problems;
mod software;

use std::process::ExitCode;

use camino::Utf8PathBuf;
use offconf_probes::Host;
use offconf_probes::devices::{Query, State};
use offconf_probes::host::Environment;
use offconf_probes::node::Node;
use serde::Serialize;

use self::problems::Problem;
use self::software::{Software, named_library_dirs};
use crate::backends::Backend;
use crate::decide::explanations::Explanation;
use crate::error::{Error, Result, say};
use crate::facts::side_by_side;
use crate::options::{self, Edit, Options, Request, opt};
use crate::write::summary::{self, Row};

/// Enough seconds for a driver to start eight cold GPUs.
const TIMEOUT: u32 = 30;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  offconf probe\n  offconf probe -o gpu1.json      then, on the build node: offconf configure --node gpu1.json"
)]
pub struct Args {
    /// Prints JSON, with the evidence
    #[arg(long)]
    json: bool,
    /// Writes a node file, for `configure --node FILE` on another machine
    #[arg(short = 'o', long, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
    /// Describes the system under DIR, such as a node image
    #[arg(long, value_name = "DIR")]
    root: Option<Utf8PathBuf>,
    /// Sets probe-timeout, clang, llvm-link, cuda-root, hsa-root or opencl-root
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<String>,
}

/// With the node's keys at the top, it also serves as a node file.
#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    node: Node,
    software: Vec<Explanation>,
    problems: Vec<Problem>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let options = options(&args)?;
    let host = &Host::new(Environment::current())
        .with_root(options.get(opt::ROOT))
        .with_timeout(options.get(opt::PROBE_TIMEOUT));
    let output = args.output.map(|path| node_file::claim(host, &path)).transpose()?;

    let library_dirs = named_library_dirs(&options);
    let (node, software) = side_by_side(
        || Node::describe(Query { host, library_dirs: &library_dirs }),
        || Software::find(host, &options),
    );
    let software = software?;
    if let Some(path) = &output {
        node_file::write(path, &node)?;
    }
    let report =
        Report { problems: problems::find(&node, &software), software: software.records(), node };
    let text = match args.json {
        true => format!("{:#}\n", serde_json::json!(report)),
        false => screen(&report),
    };
    let code = super::print(&text);
    if let Some(path) = output {
        say(format_args!("Wrote {path}; build for this node with `offconf configure --node FILE`"));
    }
    code
}

/// The options that `probe` takes, as `configure` would read them. Of the variables that set
/// options, only `CC` counts.
fn options(args: &Args) -> Result<Options> {
    let roots = Backend::ALL.into_iter().filter_map(opt::root_of).map(|root| root.spec);
    let others = [opt::CLANG.spec, opt::LLVM_LINK.spec, opt::PROBE_TIMEOUT.spec];
    let known: Vec<_> = roots.chain(others).map(|spec| spec.name).collect();
    let mut request = Request::default();
    request.add_edit(Edit::Define(format!("{}={TIMEOUT}", opt::PROBE_TIMEOUT)));
    if let Some(root) = &args.root {
        let real = root.join(".").canonicalize_utf8();
        let real = real.map_err(|error| Error::io("open the root", root, error))?;
        request.add_edit(Edit::Define(format!("{}={real}", opt::ROOT)));
    }
    for define in &args.defines {
        if let Some((name, _)) = define.split_once('=').filter(|(name, _)| !known.contains(name)) {
            let error = Error::usage(format!("-D{define}: `probe` has no such option"));
            return Err(error.suggest(name, known));
        }
        request.add_edit(Edit::Define(define.clone()));
    }
    let all = Environment::current();
    let variables = ["CC", "HOME"].into_iter().filter_map(|name| Some((name, all.get(name)?)));
    let host = &Host::new(variables.collect());
    options::resolve(host, host, &request, &mut Default::default(), &Default::default())
}

fn screen(report: &Report) -> String {
    let node = &report.node;
    let libc =
        node.glibc.as_ref().map_or("glibc not found".to_owned(), |glibc| format!("glibc {glibc}"));
    let mut rows = vec![Row::new("machine", node.target.cpu(), format!("{}, {libc}", node.name))];
    rows.extend(node.gpus.iter().map(|(platform, answer)| {
        let value = match answer.state {
            State::Devices => answer.devices.len().to_string(),
            State::None => "none".to_owned(),
            State::Unusable => "unusable".to_owned(),
            State::Unknown => "unknown".to_owned(),
        };
        Row::new(format!("{platform} devices"), value, answer.describe())
    }));
    rows.extend(report.software.iter().map(Row::from));
    let mut text = summary::table(&rows);
    for Problem { problem, remedies } in &report.problems {
        text += &format!("\nproblem: {problem}\n");
        text.extend(remedies.iter().map(|remedy| format!("  try: {remedy}\n")));
    }
    text
}
