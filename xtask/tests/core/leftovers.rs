//! What is no longer made is removed, if offconf made it.

use crate::support::Sandbox;
use crate::{MANIFEST, small_project};

fn files(sandbox: &Sandbox, build: &str) -> String {
    let script = format!("cd {build} && find . -name '.?*' -prune -o -print | sort");
    sandbox.run("sh", &["-c", &script]).ok().stdout
}

#[test]
fn a_dropped_plugin_architecture_and_library_leave_nothing_behind() {
    let sandbox = Sandbox::starter();
    sandbox.configure(&["-Darch=gfx90a,gfx942", "-Dvariants=none"]);
    sandbox.ninja(&[]).ok();
    assert!(files(&sandbox, "build").contains("gfx90a"));

    let manifest = sandbox.read("offload.toml");
    let (start, rest) = manifest.split_once("[libraries.kernels-host]").unwrap();
    sandbox.write("offload.toml", [start, rest.split_once("\n\n").unwrap().1].concat());
    for build in ["build", "clean"] {
        let options = ["-Darch=gfx942", "-Dplugin.amdgpu=off", "-Dvariants=none"];
        sandbox.offconf(&[&["configure", "-B", build][..], &options].concat()).ok();
        sandbox.offconf(&["build", "-B", build]).ok();
    }
    assert_eq!(files(&sandbox, "build"), files(&sandbox, "clean"));
}

#[test]
fn what_the_user_put_in_an_outputs_place_stays() {
    let sandbox = small_project();
    sandbox.configure(&[]);
    // With no last step, only the notes of the commands say what was made.
    sandbox.ninja(&["main"]).ok();
    sandbox.write("offload.toml", MANIFEST.replace("executables.main", "executables.second"));
    sandbox.ninja(&[]).ok();
    assert!(!sandbox.path("build/bin/main").exists());

    sandbox.write("build/bin/second", "mine");
    sandbox.write("offload.toml", MANIFEST);
    sandbox.offconf(&["build"]).ok().says("bin/second is not what offconf made");
    assert_eq!(sandbox.read("build/bin/second"), "mine");
}

#[test]
fn a_generator_must_write_its_output_and_may_come_to_declare_another() {
    let manifest = |output: &str| {
        format!("[project]\nname = 'p'\n[generators.g]\nscript = 'g.sh'\noutputs = ['{output}']")
    };
    let sandbox = Sandbox::with(&[("offload.toml", &manifest("old.h"))]);
    sandbox.script("g.sh", "touch old.h");
    sandbox.configure(&[]);
    sandbox.offconf(&["build", "g"]).ok();
    sandbox.script("g.sh", "touch new.h");
    sandbox.offconf(&["build", "g"]).exits(1).says("did not write old.h");

    sandbox.script("g.sh", "touch old.h new.h");
    sandbox.offconf(&["build", "g"]).ok();
    sandbox.write("offload.toml", manifest("new.h"));
    sandbox.offconf(&["build", "g"]).ok();
}

#[test]
fn an_undeclared_output_does_not_outlive_the_generator_that_wrote_it() {
    let sandbox = small_project();
    let generator = "[generators.g]\nscript = 'g.sh'\noutputs = ['declared.h']\n";
    sandbox.write("offload.toml", format!("{MANIFEST}{generator}"));
    sandbox.write("core/core.c", "#include <side.h>\n".to_owned() + &sandbox.read("core/core.c"));
    sandbox.script("g.sh", "touch declared.h side.h");
    sandbox.configure(&[]);
    sandbox.offconf(&["build"]).ok();
    sandbox.script("g.sh", "touch declared.h; [ -e side.h ] || touch side.h");
    sandbox.offconf(&["build"]).ok();
    sandbox.script("g.sh", "touch declared.h");
    sandbox.offconf(&["build"]).exits(1).says("side.h: No such file");
}

#[test]
fn a_template_follows_its_mode_and_the_users_version_outlives_it() {
    let sandbox = Sandbox::with(&[("run.in", "#!/bin/sh\n")]);
    for (is_executable, code) in [(false, 1), (true, 0), (false, 1)] {
        let template = format!("run = {{ input = 'run.in', executable = {is_executable} }}");
        sandbox.write("offload.toml", format!("[project]\nname = 'p'\n[templates]\n{template}"));
        sandbox.configure(&[]);
        sandbox.run("test", &["-x", "build/run"]).exits(code);
    }
    sandbox.write("build/run", "mine");
    sandbox.write("offload.toml", "[project]\nname = 'p'");
    sandbox.offconf(&["configure"]).ok().says("run is not what offconf made");
    assert_eq!(sandbox.read("build/run"), "mine");
}
