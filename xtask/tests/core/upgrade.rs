//! A build directory of release 0.1.0 is taken up with its choices whole.

use crate::{printed, small_project};

/// As that release wrote them for the small project, which had one more program at the time.
const OPTIONS: &str = include_str!("release-0.1.0/options.json");
const NINJA_LOG: &str = include_str!("release-0.1.0/ninja_log");

#[test]
fn a_build_directory_of_the_first_release_keeps_its_choices_and_loses_its_leftovers() {
    let sandbox = small_project();
    let node = sandbox.run("uname", &["-n"]).stdout;
    let options = OPTIONS.replace("/home/user/small", sandbox.root.as_str());
    sandbox.write("build/.offconf/options.json", options.replace("login1", node.trim()));
    let old = sandbox.json("build/.offconf/options.json");
    for name in ["build.ninja", "plan.json", "bin/main", "bin/dropped", "bin/mine"] {
        sandbox.write(&format!("build/{name}"), "old");
    }
    sandbox.write("build/.ninja_log", NINJA_LOG);

    sandbox.offconf(&["test", "--no-build"]).exits(1).says("stale");
    sandbox.offconf(&["build", "-v"]).ok().says("-DFROM_THE_SHELL");
    assert_eq!(printed(&sandbox), "47");
    assert_eq!(sandbox.run("ls", &["build/bin"]).stdout, "main\nmine\n");
    let new = sandbox.json("build/.offconf/options.json");
    for choices in ["values", "script_values", "inherited"] {
        assert_eq!(new[choices], old[choices]);
    }
}
