//! After any series of edits, the build tree and every verdict are those of a clean build.
//!
//! `scripts/random-edits` runs it for longer, through `OFFCONF_EDITS` and `OFFCONF_SEED`.

use std::collections::BTreeMap;
use std::fs;

use crate::Seeded;
use crate::random_project::RandomProject;
use crate::support::{Run, Sandbox};

type Tree = BTreeMap<String, Vec<u8>>;

/// What a clean build gives: nothing if it fails.
struct Expected {
    tree: Tree,
    passes: BTreeMap<String, bool>,
}

#[test]
fn an_incremental_build_equals_a_clean_one() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (steps, seed) = (number("OFFCONF_EDITS", 10), number("OFFCONF_SEED", 1));
    let (mut random, mut project) = (Seeded(seed), RandomProject::new());
    let (mut trusted, mut refused, mut failed) = (0, 0, 0);
    for step in 1..=steps {
        project.has_new_maker = false;
        let edits: Vec<String> = (0..=random.below(3)).map(|_| project.edit(&mut random)).collect();
        let sandbox = &project.sandbox;
        let interlude = interlude(sandbox, &mut random);
        // Cargo shows these lines when the test fails.
        println!("seed {seed}, step {step}: {}; then {interlude}", edits.join(", "));
        let expected = clean_build(&project);

        // With no build of its own, offconf must refuse, or be right about all that is there.
        let unbuilt = sandbox.offconf(&["test", "--no-build", "--filter", "none"]);
        if unbuilt.text().contains("the build is stale") {
            refused += 1;
        } else {
            let expected = expected.as_ref().expect("a build that would fail was trusted");
            for (name, bytes) in tree(sandbox, "build") {
                assert!(expected.tree.get(&name) == Some(&bytes), "a stale {name} was trusted");
            }
            trusted += 1;
        }

        let run = sandbox.offconf(&["test", "--", "--show-pass"]);
        let Some(expected) = expected else {
            run.exits(1).says("the build failed");
            failed += 1;
            continue;
        };
        assert_eq!(verdicts(&run), expected.passes, "{}", run.text());
        let tree = tree(sandbox, "build");
        assert_eq!(Vec::from_iter(tree.keys()), Vec::from_iter(expected.tree.keys()));
        for (name, bytes) in &tree {
            assert!(*bytes == expected.tree[name], "{name} differs:\n{}", run.text());
        }
    }
    println!("{steps} steps: {trusted} trusted, {refused} refused, {failed} failed to build");
    assert!(trusted > 0 && refused > 0, "only one kind of answer was checked");
}

/// What a user might do between an edit and the tests. It may well fail.
fn interlude(sandbox: &Sandbox, random: &mut Seeded) -> &'static str {
    let commands = ["true", "ninja", "ninja", "ninja p0", "build", "build p0", "configure"];
    let command = commands[random.below(commands.len())];
    match command.split(' ').collect::<Vec<_>>()[..] {
        ["true"] => {}
        ["ninja", ref targets @ ..] => drop(sandbox.ninja(targets)),
        ref words => drop(sandbox.offconf(words)),
    }
    command
}

/// A test passes if its program exists and exits 0, which is found out here without lit.
fn clean_build(project: &RandomProject) -> Option<Expected> {
    let sandbox = &project.sandbox;
    let _ = fs::remove_dir_all(sandbox.path("clean"));
    sandbox.offconf(&["configure", "-B", "clean", &project.option()]).ok();
    let mut ninja = sandbox.command("ninja", &["-C", "clean"]);
    if Run::of(ninja.args(project.targets())).code != 0 {
        return None;
    }
    let passes = project.tests().map(|(test, program)| {
        let path = sandbox.path("clean/bin").join(program);
        (test, path.exists() && sandbox.run(&path, &[]).code == 0)
    });
    Some(Expected { passes: passes.collect(), tree: tree(sandbox, "clean") })
}

fn verdicts(run: &Run) -> BTreeMap<String, bool> {
    let verdict = |line: &str| {
        let (code, rest) =
            line.split_once(": ").filter(|(code, _)| ["PASS", "FAIL"].contains(code))?;
        let name = rest.split(" :: ").nth(1)?.split(' ').next()?;
        name.starts_with('t').then(|| (name.to_owned(), code == "PASS"))
    };
    run.stdout.lines().filter_map(verdict).collect()
}

/// The files that a build makes.
fn tree(sandbox: &Sandbox, top: &str) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![sandbox.path(top)]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir_utf8().unwrap() {
            let path = entry.unwrap().into_path();
            let name = path.strip_prefix(sandbox.path(top)).unwrap().to_string();
            let is_built = ["bin", "lib", "obj"].iter().any(|top| name.starts_with(top));
            if path.is_dir() && is_built {
                folders.push(path);
            } else if is_built || name.ends_with(".h") {
                tree.insert(name, fs::read(path).unwrap());
            }
        }
    }
    tree
}
