//! `offconf explain`, and the summary of `configure`.

use crate::fixtures::*;
use crate::support::Sandbox;

#[test]
fn the_starter_fits_a_screen_and_every_line_has_its_evidence() {
    let mut sandbox = Sandbox::starter();
    sandbox.write("image/.keep", "");
    toolkit(&sandbox, "13.0");
    sandbox.prepend_path(sandbox.path("toolkit-13000/bin"));
    let run =
        configure(&sandbox, &["-Dclang=", &toolkit(&sandbox, "12.8"), "-Dhsa-root=/usr"]).ok();
    assert!(run.text().lines().count() <= 24, "{}", run.text());
    run.says("sm_70 sm_80 sm_90").says("gcc").says("x86_64-unknown-linux-gnu");

    let explain = |topic| sandbox.offconf(&["explain", topic]).ok();
    explain("cuda")
        .says("toolkit-12080/bin/ptxas")
        .says("toolkit-13000")
        .says("-Dcuda-root=DIR")
        .says("-Dlink.cuda");
    explain("clang")
        .says("clang-22")
        .says("OpenMP runtime")
        .says("-Dclang=PROGRAM")
        .says(".offconf/configure.log");
    explain("ptx").says("start at 8.7").says("at least 7.8").says("at most 8.5").says("-Dptx");
    explain("8.0").says("sm_80: PTX 8.5").never_says("sm_90");
    explain("sm_86").says("not built").says("-Darch");
    explain("bitcode").says("libkernels-gfx90a.bc");
    explain("nvptx64-nvidia-cuda").says("tests nvptx64-nvidia-cuda: on");
    explain("build-type").says("option build-type");
    for topic in ["hsa", "llvm-link", "arch", "gfx1100", "amdgpu", "target", "cc", "driver"] {
        explain(topic).says("To change it");
    }
    sandbox.offconf(&["explain"]).ok().says("plugin host").says("libcuda");
    sandbox.offconf(&["explain", "clnag"]).exits(2).says("did you mean `clang`?");
}

#[test]
fn checks_and_dependencies_are_topics() {
    let sandbox = project(
        "[checks]\nHAVE_NO = { header = 'no.h' }\nLONG = { sizeof = 'long' }\n\
         [dependencies.nope]\nlibrary = 'nope'\nrequired = false\n",
    );
    configure(&sandbox, &[]).ok().says("dependency nope");
    sandbox.offconf(&["explain", "HAVE_NO"]).ok().says("HAVE_NO: no").says("<no.h>");
    sandbox.offconf(&["explain", "LONG"]).ok().says("LONG: 8");
    sandbox.offconf(&["explain", "nope"]).ok().says("-Ddependency-root.nope");
    sandbox.offconf(&["explain", "cuda"]).ok().says("nothing that is built needs it");
}

#[test]
fn the_graph_is_never_read_and_a_damaged_plan_is_named() {
    let sandbox = project("");
    sandbox.offconf(&["explain"]).exits(1).says("offconf configure");
    configure(&sandbox, &[]).ok();
    let plan = sandbox.read("build/plan.json");
    let graph = plan.find("\"graph\":").unwrap();
    sandbox.write("build/plan.json", format!("{}\"graph\": no JSON", &plan[..graph]));
    sandbox.offconf(&["explain", "target"]).ok().says("native");
    sandbox.write("build/plan.json", &plan[..graph / 2]);
    sandbox.offconf(&["explain"]).exits(1).says("plan.json").says("offconf configure");
}
