//! `.offconf/steps.json`: the build graph without its commands, for judging what is current.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use offconf_probes::host::Trail;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::build_dir::BuildDir;
use crate::fortran::TargetFiles;
use crate::graph::{Graph, Step};
use crate::project::SourceFiles;
use crate::write::environment::notes::{self, Signature};

/// Flags that name a folder of headers or libraries.
const SEARCH_FLAGS: [&str; 5] = ["-I", "-L", "-isystem", "-iquote", "-idirafter"];
const SEARCH_VARIABLES: [&str; 4] =
    ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];

/// Flags that name a file which neither a depfile nor a linker's trace lists.
const FILE_FLAGS: [&str; 13] = [
    "--ld-path",
    "--config",
    "--dynamic-list",
    "--retain-symbols-file",
    "--script",
    "--version-script",
    "-T",
    "-fpass-plugin",
    "-fplugin",
    "-fprofile-instr-use",
    "-fprofile-use",
    "-mlink-builtin-bitcode",
    "-specs",
];

/// What a compiler looks for in the folder of a `-B` flag.
const STARTED_BY_COMPILERS: [&str; 9] =
    ["as", "cc1", "cc1plus", "collect2", "ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"];

#[derive(Serialize, Deserialize)]
pub struct Steps<'a> {
    pub compiles: Vec<CompileGroup<'a>>,
    pub others: Vec<OtherStep<'a>>,
    pub aliases: Cow<'a, BTreeMap<String, Vec<String>>>,
    pub defaults: Cow<'a, [String]>,
    /// Targets that stand for no file, such as `check`.
    pub jobs: Vec<String>,
    /// Where some command looks for headers or libraries.
    pub searched: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct CompileGroup<'a> {
    pub signature: Signature,
    pub files: SourceFiles<'a>,
    /// What else the compiles write.
    pub further_outputs: Cow<'a, [String]>,
    pub depends: Cow<'a, [String]>,
    /// Files that the flags name.
    pub named: Vec<String>,
    pub after: Cow<'a, [String]>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_depfile: bool,
    /// For Fortran, the file that a build fills with the modules that each compile reads and writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listing: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct OtherStep<'a> {
    pub signature: Signature,
    pub inputs: Cow<'a, [String]>,
    pub depends: Cow<'a, [String]>,
    pub after: Cow<'a, [String]>,
    /// Files that the flags of a link name.
    pub named: Vec<String>,
    pub outputs: Cow<'a, [String]>,
    pub has_depfile: bool,
    pub is_custom: bool,
}

impl<'a> Steps<'a> {
    pub const PATH: &'static str = notes::STEPS;

    pub fn of(graph: &'a Graph, machine: &'a Trail) -> Steps<'a> {
        let mut searched = FxHashSet::default();
        let mut compiles = Vec::with_capacity(graph.compiles.len());
        for group in &graph.compiles {
            compiles.push(CompileGroup {
                signature: Signature::of_compiles(group, machine),
                files: group.files(),
                further_outputs: Cow::from(&group.further_outputs),
                depends: Cow::from(&group.depends),
                named: read_flags(&group.command, &mut searched),
                after: Cow::from(&group.after),
                lacks_depfile: !group.has_depfile(),
                listing: group.modules.as_ref().map(|it| TargetFiles::of(&it.owner).listing),
            });
        }
        let others =
            graph.steps.iter().map(|step| OtherStep::of(step, machine, &mut searched)).collect();
        let variables =
            SEARCH_VARIABLES.iter().filter_map(|name| machine.vars.get(*name)?.as_ref());
        searched.extend(variables.flat_map(|folders| folders.split(':')));
        Steps {
            compiles,
            others,
            aliases: Cow::Borrowed(&graph.aliases),
            defaults: Cow::from(&graph.defaults),
            jobs: graph.jobs.iter().map(|job| job.name.clone()).collect(),
            searched: searched.into_iter().map(str::to_owned).collect(),
        }
    }

    pub fn load(dir: &BuildDir) -> Option<Steps<'static>> {
        serde_json::from_slice(&std::fs::read(dir.path.join(Steps::PATH)).ok()?).ok()
    }

    /// All that compiles write.
    pub fn objects(&self) -> impl Iterator<Item = String> {
        self.compiles.iter().flat_map(|CompileGroup { files, further_outputs, .. }| {
            let objects = (0..files.sources.len()).map(|at| files.object(at));
            objects.chain(further_outputs.iter().cloned())
        })
    }

    /// See [`CompileGroup::listing`].
    pub fn listings(&self) -> BTreeSet<&str> {
        self.compiles.iter().filter_map(|group| group.listing.as_deref()).collect()
    }

    /// The outputs that are not objects.
    pub fn products(&self) -> impl Iterator<Item = &str> {
        self.others.iter().flat_map(|step| step.outputs.iter()).map(String::as_str)
    }
}

impl<'a> OtherStep<'a> {
    fn of(step: &'a Step, machine: &Trail, searched: &mut FxHashSet<&'a str>) -> OtherStep<'a> {
        let links = step.commands.iter().filter(|command| command.is_link);
        OtherStep {
            signature: Signature::of(step, &step.tools, machine),
            inputs: Cow::from(&step.inputs),
            depends: Cow::from(&step.depends),
            after: Cow::from(&step.after),
            named: links.flat_map(|link| read_flags(&link.args, searched)).collect(),
            outputs: Cow::from(&step.outputs),
            has_depfile: step.depfile.is_some(),
            is_custom: step.is_custom,
        }
    }
}

/// Gives the files that a compiler's arguments name, and adds the folders that they search.
fn read_flags<'a>(args: &'a [String], searched: &mut FxHashSet<&'a str>) -> Vec<String> {
    let mut words = Vec::with_capacity(args.len());
    for arg in args {
        match arg.strip_prefix("-Wl,") {
            Some(for_linker) => words.extend(for_linker.split(',')),
            None if arg == "-Xlinker" || arg == "-Xclang" => {}
            None => words.push(arg),
        }
    }
    let (mut words, mut named) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        if let Some(folder) = SEARCH_FLAGS.iter().find_map(|flag| word.strip_prefix(flag)) {
            searched.extend(if folder.is_empty() { words.next() } else { Some(folder) });
        } else if let Some(folder) =
            word.strip_prefix("-B").filter(|it| it.is_empty() || it.contains('/'))
        {
            let folder = if folder.is_empty() { words.next().unwrap_or_default() } else { folder };
            named.extend(
                STARTED_BY_COMPILERS.map(|tool| format!("{}/{tool}", folder.trim_end_matches('/'))),
            );
        } else if let Some(file) = word.strip_prefix('@') {
            named.push(file.to_owned());
        } else if let Some(rest) = FILE_FLAGS.iter().find_map(|flag| word.strip_prefix(flag)) {
            let file = if rest.is_empty() { words.next() } else { rest.strip_prefix('=') };
            named.extend(file.filter(|file| !file.starts_with('-')).map(str::to_owned));
        }
    }
    named
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_give_their_files_and_folders() {
        let line = "cc -I/a -isystem /b -Wl,-L,/c,--version-script=v.map -Xlinker -T -Xlinker x.ld \
            @more -fprofile-use -O2 -fplugin-arg-x=1 -Wl,-Map=written";
        let args: Vec<String> = line.split_whitespace().map(String::from).collect();
        let mut searched = FxHashSet::default();
        assert_eq!(read_flags(&args, &mut searched), ["v.map", "x.ld", "more"]);
        assert_eq!(searched, FxHashSet::from_iter(["/a", "/b", "/c"]));
    }
}
