//! `plain-tests.json`: a bundle's plain tests, with the paths of the build machine.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::runner::plain::{Suite, Test};
use crate::runner::words::{Moves, with_moves};

#[derive(Serialize, Deserialize)]
pub struct Stored {
    /// Each folder of the build machine that moves, with its name in the bundle.
    pub roots: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
    /// The scripts and other texts in the bundle that hold such a path.
    pub texts: BTreeSet<Utf8PathBuf>,
    pub suite: Suite,
}

impl Stored {
    pub const NAME: &str = "plain-tests.json";

    /// Where each root lies, with the bundle at `top`.
    pub fn moves(&self, top: &Utf8Path) -> Moves {
        self.roots.iter().map(|(root, name)| (root.to_string(), top.join(name).into())).collect()
    }

    pub fn into_suite(self, moves: &Moves) -> Suite {
        let mut suite = self.suite;
        for path in [&mut suite.folder].into_iter().chain(&mut suite.resource_file) {
            *path = with_moves(path.as_str(), moves).into();
        }
        for command in suite.before.iter_mut().chain(&mut suite.after) {
            *command = with_moves(command, moves);
        }
        suite.tests.iter_mut().for_each(|test| move_test(test, moves));
        suite
    }
}

fn move_test(test: &mut Test, moves: &Moves) {
    // The node may keep a program of its own, such as Python, in another place.
    if let Some(program) = test.command.first_mut()
        && let Some((_, name)) = program.strip_prefix('/').and_then(|path| path.rsplit_once('/'))
        && with_moves(program, moves) == *program
        && !Utf8Path::new(program).exists()
        && !test.emulator.contains(program)
    {
        *program = name.to_owned();
    }
    let lists = [
        &mut test.command,
        &mut test.emulator,
        &mut test.environment,
        &mut test.environment_changes,
        &mut test.required_files,
    ];
    for word in lists.into_iter().flatten().chain(&mut test.generated_resource_file) {
        *word = with_moves(word, moves);
    }
    for path in [&mut test.home, &mut test.folder].into_iter().chain(&mut test.needs.library_dirs) {
        *path = with_moves(path.as_str(), moves).into();
    }
    // A program may print an argument, which has moved, or the name of its source, which has not.
    for patterns in [&mut test.pass_patterns, &mut test.fail_patterns, &mut test.skip_patterns] {
        let moved = patterns.iter().map(|pattern| with_moves(pattern, moves));
        let moved: Vec<_> = moved.filter(|pattern| !patterns.contains(pattern)).collect();
        patterns.extend(moved);
    }
}
