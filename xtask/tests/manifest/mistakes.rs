//! Each mistake is reported with its place, all together, and before anything is written.

use crate::project;
use crate::support::{Sandbox, tool};

#[test]
fn mistakes_of_every_kind_are_reported_together() {
    let manifest = r#"[libraries.a]
sources = ["a.c", "mian.c"]
links = ["b", { when = "target.cross", then = "nowhere" }]
[libraries.b]
links = ["a"]
defnes = ["X"]
flags = "-O2"
[libraries.c]
output-name = "a"
flags = [{ when = "target.cross", then = "-g" }]
[templates]
"config.h" = "a.c"
"./config.h" = "a.c"
"#;
    for manifest in [manifest, &manifest.replace("\"target.cross\"", "false")] {
        let sandbox = project(manifest, &[("a.c", ""), ("main.c", "")]);
        let mut run = sandbox.offconf(&["configure"]).exits(1).never_says("nowhere`");
        let expected = [
            ("did you mean `main.c`", "4:19"),
            ("cycle: a -> b -> a", "7:10"),
            ("did you mean `defines`", "8:1"),
            ("`flags` has the wrong type", "9:9"),
            ("`config.h` is made twice", "15:1"),
        ];
        for (message, place) in expected {
            run = run.says(message).says(&format!("offload.toml:{place}"));
        }
        assert!(!sandbox.path("build").exists(), "{}", run.text());
    }
}

#[test]
fn no_output_lands_in_sources_that_lie_inside_the_build_directory() {
    let manifest = "[project]\nname = 'demo'\n[generators.g]\nscript = 'g.sh'\nstdout = 'src/g.sh'";
    let sandbox = Sandbox::with(&[("src/offload.toml", manifest)]);
    sandbox.script("src/g.sh", "");
    sandbox.offconf(&["configure", "-S", "src", "-B", "."]).exits(1).says("among the sources");
}

#[test]
fn no_output_lands_behind_a_link_to_the_toolkit() {
    let manifest = "[plugins.cuda]\nbackend = 'cuda'\nsources = ['a.c']\n\
                    [templates]\n'cuda/include/ours.h' = 'a.c'";
    let sandbox = project(manifest, &[("a.c", "")]);
    let root = format!("-Dcuda-root={}", tool("conda-cuda-12.4"));
    sandbox.offconf(&["configure", &root]).exits(1).says("is no folder").says("offload.toml:7");
}

#[test]
fn a_decision_that_undoes_itself_is_an_error() {
    let manifest = "[plugins.a]\nbackend = 'host'\nwhen = '!plugins.a'\nsources = ['a.c']";
    project(manifest, &[("a.c", "")]).offconf(&["configure"]).exits(1).says("plugins.a");
}

#[test]
fn a_mistake_is_found_whatever_stage_meets_it() {
    let sandbox = project("", &[("a.c", "")]);
    let cases = [
        ("[libraries.a]\nwhen = \"options.build-type == 'Relaese'\"", "did you mean `Release`"),
        ("[libraries.a]\nsources = ['${build}/made.c']", "nothing makes `made.c`"),
        ("[libraries.a]\nsources = ['gone.c']", "there is no file"),
        ("[libraries.a]\nflags = ['--offload-arch=${built.archs}']", "would vanish"),
    ];
    for (manifest, message) in cases {
        sandbox.write("offload.toml", format!("[project]\nname = 'demo'\n{manifest}"));
        sandbox.offconf(&["configure"]).exits(1).says(message).says("offload.toml:4");
    }
    sandbox.write("offload.toml", "[project]\nname = 'demo'\n[optoins]\nfast.type = 'bool'");
    sandbox.offconf(&["configure", "-Dfast=on"]).exits(1).says("did you mean `options`");
}
