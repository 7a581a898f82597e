//! Settings that may differ from target to target, given as `[NAME=]VALUE`.

use std::collections::{BTreeMap, BTreeSet};

use super::args::Args;
use crate::error::{Error, Result};

/// A test target, as those settings see it.
pub struct Target {
    pub name: String,
    pub plugins: Vec<String>,
    pub needs_gpu: bool,
    /// The build directory's arguments for `sbatch`.
    pub saved: Vec<String>,
}

impl Target {
    /// `slurm` holds the arguments for every job under "", and each plugin's under its name.
    pub fn new(
        name: &str,
        plugins: Vec<String>,
        needs_gpu: bool,
        slurm: &BTreeMap<String, Vec<String>>,
    ) -> Target {
        let scopes = [""].into_iter().chain(plugins.iter().map(String::as_str));
        let saved = scopes.filter_map(|scope| slurm.get(scope)).flatten().cloned().collect();
        Target { name: name.to_owned(), plugins, needs_gpu, saved }
    }

    /// The values that apply, in order: those for all, for its plugin, then for itself.
    pub(super) fn values<'a>(&self, given: &'a [String]) -> Vec<&'a str> {
        let mut values = Vec::new();
        for wanted in [None].into_iter().chain(self.names().map(Some)) {
            let pairs = given.iter().map(|text| split(text));
            values.extend(pairs.filter(|(name, _)| *name == wanted).map(|(_, value)| value));
        }
        values
    }

    /// Whether some setting names it or its plugin.
    pub(super) fn is_singled_out(&self, args: &Args) -> bool {
        let mut names = settings(args).filter_map(|(_, text)| split(text).0);
        names.any(|name| self.names().any(|own| own == name))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let plugins = self.plugins.iter().filter(|plugin| **plugin != self.name);
        plugins.chain([&self.name]).map(String::as_str)
    }
}

pub fn require_known(args: &Args, known: &BTreeSet<&str>) -> Result<()> {
    for (flag, text) in settings(args) {
        if let (Some(name), _) = split(text)
            && !known.contains(name)
        {
            let message = format!("{flag} {text}: there is no plugin or test target `{name}`");
            return Err(Error::usage(message).suggest(name, known.iter().copied()));
        }
    }
    Ok(())
}

/// Each with its flag.
fn settings(args: &Args) -> impl Iterator<Item = (&'static str, &String)> {
    let lists = [
        ("--partition", &args.partition),
        ("--gres", &args.gres),
        ("--constraint", &args.constraint),
        ("--time", &args.time),
        ("--shards", &args.shards),
        ("--sbatch", &args.sbatch),
        ("--launcher", &args.launcher),
    ];
    lists.into_iter().flat_map(|(flag, texts)| texts.iter().map(move |text| (flag, text)))
}

pub fn words(flag: &str, text: &str) -> Result<Vec<String>> {
    shlex::split(text).ok_or_else(|| Error::usage(format!("{flag} {text}: a quote is not closed")))
}

fn split(text: &str) -> (Option<&str>, &str) {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_alphanumeric() || first == '_')
            && name.chars().all(|one| one.is_alphanumeric() || "_.+-".contains(one))
    };
    match text.split_once('=') {
        Some((name, value)) if is_name(name) => (Some(name), value),
        _ => (None, text),
    }
}
