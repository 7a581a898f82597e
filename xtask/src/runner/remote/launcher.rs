//! Running tests behind a command such as `srun` or `ssh`.

use std::collections::BTreeMap;

use camino::Utf8Path;
use offconf_probes::host::{Deferral, Environment};

use super::per_target::{self, Target};
use super::shards::{Array, RunFolder, Shard};
use crate::error::Result;
use crate::runner::process;
use crate::write::shell::quote;

/// These hand their arguments to a shell on the other side.
const REMOTE_SHELLS: [&str; 2] = ["ssh", "rsh"];

/// The command of each test target. An empty one runs here.
pub fn commands(given: &[String], targets: &[Target]) -> Result<BTreeMap<String, Vec<String>>> {
    let mut commands = BTreeMap::new();
    for target in targets {
        let texts = target.values(given);
        let words = per_target::words("--launcher", texts.last().unwrap_or(&""))?;
        commands.insert(target.name.clone(), words);
    }
    Ok(commands)
}

/// Starts each command once, all side by side, and waits for them.
pub fn run(
    commands: &BTreeMap<String, Vec<String>>,
    folder: &RunFolder,
    signals: &Deferral,
) -> Result<Vec<Shard>> {
    let (all, mut by_command) = (folder.work.groups(), BTreeMap::<_, Vec<_>>::new());
    for group in &all {
        let command = commands.get(&group.target).map_or(&[][..], Vec::as_slice);
        by_command.entry(command).or_default().push(group);
    }
    let mut arrays = Vec::new();
    for (number, (command, groups)) in by_command.into_iter().enumerate() {
        let label = match command {
            [] => "this node".to_owned(),
            _ => format!("`{}`", command.join(" ")),
        };
        arrays.push((command, folder.deal(&number.to_string(), &label, &groups, 1)?));
    }
    std::thread::scope(|scope| {
        for (command, Array { script, shards }) in &mut arrays {
            scope.spawn(|| shards[0].fate = launch(command, script, signals));
        }
    });
    Ok(arrays.into_iter().flat_map(|(_, array)| array.shards).collect())
}

/// Says how it ended.
fn launch(command: &[String], script: &Utf8Path, signals: &Deferral) -> String {
    let is_shell = |word: &String| REMOTE_SHELLS.contains(&word.rsplit('/').next().unwrap_or(word));
    let script =
        if command.iter().any(is_shell) { quote(script.as_str()) } else { script.as_str().into() };
    let words: Vec<&str> = command.iter().map(String::as_str).chain([&*script, "1"]).collect();
    let job = duct::cmd(words[0], &words[1..]).full_env(Environment::current().iter());
    match job.stdin_null().unchecked().start().and_then(|job| process::wait(&job, signals)) {
        Ok(status) => format!("it ended with {status}"),
        Err(error) => format!("it could not be started: {error}"),
    }
}
