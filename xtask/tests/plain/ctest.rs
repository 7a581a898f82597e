//! `offconf ctest`, beside the real one.

use crate::support::{Sandbox, tool};
use crate::{ctest, ended, project, real_ctest};

#[test]
fn flags_choose_and_list_the_tests_that_real_ctest_does() {
    let lines = r#"
        t(up true FIXTURES_SETUP f)
        t(alpha true LABELS "fast\\;gpu" FIXTURES_REQUIRED f)
        t(beta false LABELS fast TIMEOUT 5)
        t(gamma true LABELS gpu DISABLED 1)
        t(down true FIXTURES_CLEANUP f)
        add_test(NAME only COMMAND true CONFIGURATIONS Special)
        add_subdirectory(sub)
    "#;
    let sub = "t(delta true)\nset_directory_properties(PROPERTIES LABELS below)";
    let sandbox = project(lines, &[("sub/CMakeLists.txt", sub), ("names", "beta\ndelta\nbet\n")]);
    ctest(&sandbox, &[]).exits(8).says("80% tests passed, 1 tests failed out of 5");
    let from_file = format!("--tests-from-file {}", sandbox.path("names"));
    for flags in [
        "-R alpha",
        "-R a -E ^[bd]",
        "-L fast -L gpu",
        "-LE fast -LE gpu",
        "-L below",
        "-I 2,6,2,3",
        "-R ta -I 2,2",
        "-R alpha -FS f",
        "-R alpha -FA f",
        "-C special",
        "--rerun-failed",
        "--print-labels",
        &from_file,
    ] {
        let args: Vec<_> = flags.split(' ').chain(["-N"]).collect();
        assert_eq!(
            ctest(&sandbox, &args).ok().stdout,
            real_ctest(&sandbox, &args).stdout,
            "{flags}"
        );
    }
    let [ours, real] = [ctest, real_ctest].map(|run| {
        let text = run(&sandbox, &["--show-only=json-v1", "-R", "beta|gamma"]).ok().stdout;
        serde_json::from_str::<serde_json::Value>(&text.replace("5.0", "5")).unwrap()["tests"]
            .take()
    });
    assert_eq!(ours, real);

    ctest(&sandbox, &["-R", "none"]).ok().says("No tests were found");
    ctest(&sandbox, &["-R", "none", "--no-tests=error"]).exits(8);
    ctest(&sandbox, &["-T", "Test"]).exits(2).says("does not support -T");
    ctest(&sandbox, &["--stop-on-failure", "--output-junit", "out.xml"])
        .exits(8)
        .never_says("delta");
    assert!(sandbox.read("build/out.xml").contains(r#"tests="3" failures="1""#));
    sandbox.ninja(&["test"]).exits(1).says("beta (Failed)");
    sandbox.write("sub/CMakeLists.txt", "t(delta false)");
    ctest(&sandbox, &["-R", "delta"]).exits(8);
}

#[test]
fn tests_are_repeated_as_real_ctest_repeats_them() {
    let lines = r#"
        t(up true FIXTURES_SETUP each)
        t(third "echo >>count && test $(wc -l <count) = 3" FIXTURES_REQUIRED each)
        t(down true FIXTURES_CLEANUP each)
        t(once true FIXTURES_SETUP all FIXTURE_REPEAT_MODE AROUND_ALL_REPEATS)
        t(often true FIXTURES_REQUIRED all)
    "#;
    let sandbox = project(lines, &[]);
    for mode in ["until-pass:5", "until-fail:2"] {
        let [ours, real] = [ctest, real_ctest].map(|run| {
            sandbox.write("build/count", "");
            let run = run(&sandbox, &["--repeat", mode]);
            let mut ended = ended(&run);
            ended.sort_by_key(|(name, _)| ["once", "often"].contains(&name.as_str()));
            (ended, run.code)
        });
        assert_eq!(ours, real, "{mode}");
    }
}

#[test]
fn resources_are_shared_out_from_a_file() {
    let lines = r#"
        t(find "cp ../gpus.json ." FIXTURES_SETUP r GENERATED_RESOURCE_SPEC_FILE gpus.json)
        foreach(n 1 2 3)
          t(big${n} "test $CTEST_RESOURCE_GROUP_0_GPUS = id:b,slots:2 && mkdir b && sleep 0.05 && rmdir b"
            RESOURCE_GROUPS gpus:2 FIXTURES_REQUIRED r)
        endforeach()
        t(all "test $CTEST_RESOURCE_GROUP_COUNT = 3" RESOURCE_GROUPS 3,gpus:1 FIXTURES_REQUIRED r)
        t(more true RESOURCE_GROUPS gpus:3 FIXTURES_REQUIRED r RESOURCE_ERROR_ACTION SKIP)
    "#;
    let gpus = r#"{"version": {"major": 1, "minor": 0},
        "local": [{"gpus": [{"id": "a"}, {"id": "b", "slots": 2}]}]}"#;
    let sandbox = project(lines, &[("gpus.json", gpus)]);
    ctest(&sandbox, &["-j9"]).ok().says("more (Skipped)");
}

#[test]
fn it_builds_and_tests_another_project() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(app app.c)
        target_compile_definitions(app PRIVATE CODE=${CODE})";
    let sandbox = Sandbox::with(&[
        ("p/CMakeLists.txt", lists),
        ("p/app.c", "int main(void) { return CODE; }"),
    ]);
    let run = |code: &str| {
        let start = ["ctest", "--build-and-test", "p", "b", "--build-generator", "Ninja"];
        sandbox.offconf(&[&start[..], &["--build-options", code, "--test-command", "app"]].concat())
    };
    run("-DCODE=0").ok();
    run("-DCODE=4").exits(1).says("it exited with 4");
}

#[test]
fn it_works_in_a_build_directory_of_real_cmake() {
    let sandbox = project("t(says \"echo $0\")", &[]);
    sandbox.run(tool("cmake/bin/cmake"), &["-GNinja", "-S.", "-Btheirs"]).ok();
    sandbox.offconf(&["ctest", "--test-dir=theirs", "-V", "--", "more"]).ok().says("1: more\n");
}
