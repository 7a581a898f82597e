//! Folders of tests that were not written for offloading, or not for lit.

use crate::support::Sandbox;
use crate::{HOST, REGION, configure_host, shell_project, verdicts};

/// In the manner of libomp's.
const SITE: &str = r#"
config.test_c_compiler = "@OPENMP_TEST_C_COMPILER@"
config.libomp_obj_root = "@CMAKE_CURRENT_BINARY_DIR@"
config.library_dir = "@LIBOMP_LIBRARY_DIR@"
config.has_ompt = @LIBOMP_OMPT_SUPPORT@ and @LIBOMP_OMPT_OPTIONAL@
config.target_arch = "@LIBOMP_ARCH@"
config.flags = "@OPENMP_TEST_OPENMP_FLAGS@ @OPENMP_TEST_FLAGS@"
lit_config.load_config(config, "@LIBOMP_BASE_DIR@/test/lit.cfg")
"#;

const CONFIG: &str = r#"
import lit.formats
assert config.has_ompt and config.target_arch == "x86_64"
config.suffixes, config.test_format = [".c"], lit.formats.ShTest()
config.test_exec_root = config.libomp_obj_root
config.substitutions.append(("%libomp-compile", config.test_c_compiler + " " + config.flags + " %s -o %t"))
config.substitutions.append(("%libomp-run", "%t"))
"#;

fn returning(code: i32) -> String {
    format!("int main(void) {{ return {code}; }}\n")
}

#[test]
fn files_with_no_run_line_get_one_and_may_skip_in_every_kind_of_run() {
    let sandbox = Sandbox::with(&[
        ("test/passes.c", &returning(0)),
        ("test/fails.c", &returning(3)),
        ("test/skips.c", &returning(-667)),
        ("test/own.c", "// RUN: true\nThis is not C."),
    ]);
    let options = ["-Dtest-model=host", "-Dtest-run=%compile;%run", "-Dtest-skip-code=101"];
    configure_host(&sandbox, &[&["--suite", "test"], &options[..]].concat());
    let full = verdicts(&sandbox, &[]);
    assert_eq!(Vec::from_iter(full.values()), ["FAIL", "PASS", "PASS", "UNSUPPORTED"], "{full:?}");
    sandbox.offconf(&["test", "--build-only"]).ok();
    assert_eq!(verdicts(&sandbox, &["--run-only"]), full);
    sandbox.offconf(&["configure", "-Dtest-skip-code=1"]).exits(2).says("a failed compile");
}

#[test]
fn a_manifest_gives_run_lines_and_a_skip_code() {
    let keys = "run = [\"sh %s\"]\nskip-code = 77\nsuffixes = [\".sh\"]";
    let sandbox = shell_project(keys, &[("a.sh", "exit 0"), ("b.sh", "exit 77")]);
    configure_host(&sandbox, &[]);
    assert_eq!(Vec::from_iter(verdicts(&sandbox, &[]).into_values()), ["PASS", "UNSUPPORTED"]);
}

#[test]
fn a_bare_suite_takes_the_users_canary() {
    let sandbox = Sandbox::with(&[("test/a.sh", "true"), ("test/ready.sh", "exit 4")]);
    sandbox.write("test/lit.local.cfg", "config.suffixes = ['.sh']");
    let suite = ["configure", "--suite", "test", "-Dtest-model=native", "-Dtest-run=sh %s"];
    sandbox.offconf(&suite).exits(1).says("-Dtest-canary");
    sandbox.offconf(&[&suite[..], &["-Dtest-canary=test/ready.sh"]].concat()).ok();
    sandbox.offconf(&["test", "host"]).exits(1).says("the canary failed");
    sandbox.write("test/ready.sh", "exit 0");
    assert_eq!(Vec::from_iter(verdicts(&sandbox, &["host"])), [("a.sh".into(), "PASS".into())]);
}

#[test]
fn a_suite_in_the_manner_of_libomps_runs_on_the_host_with_nothing_set() {
    let test = format!("// RUN: %libomp-compile && %libomp-run\n{}", returning(0));
    let mut sandbox = Sandbox::with(&[
        ("test/lit.site.cfg.in", SITE),
        ("test/lit.cfg", CONFIG),
        ("test/a.c", &test),
    ]);
    sandbox.configure(&["--suite", "test"]);
    let run = sandbox.offconf(&["test", "-v"]).ok().says(&format!("PASS: test/{HOST} :: a.c"));
    run.never_says("-fopenmp-targets").never_says("nvptx");
    sandbox.set("OMP_THREAD_LIMIT", 1);
    sandbox.offconf(&["test"]).exits(1).says("did not get its two threads");
}

#[test]
fn only_the_command_that_hides_the_gpus_may_fall_back_to_the_host() {
    let lines = "// RUN: env CUDA_VISIBLE_DEVICES= %{run} printenv OMP_TARGET_OFFLOAD | grep default\n\
                 // RUN: env CUDA_VISIBLE_DEVICES=0 %{run} printenv OMP_TARGET_OFFLOAD | grep mandatory\n";
    let insisting = "// RUN: env OMP_TARGET_OFFLOAD=mandatory ROCR_VISIBLE_DEVICES= %{run} \
                     printenv OMP_TARGET_OFFLOAD | grep mandatory";
    let sandbox =
        Sandbox::with(&[("test/a.c", &format!("{lines}{REGION}")), ("test/b.c", insisting)]);
    configure_host(&sandbox, &["--suite", "test", "-Dvariants=none"]);
    sandbox.offconf(&["test"]).ok().says("Passed: 2");
}

#[test]
fn a_lit_that_is_too_old_is_named_once() {
    let sandbox = shell_project("", &[("a.test", "RUN: true")]);
    configure_host(&sandbox, &["-Dlit=/usr/lib/llvm-14/build/utils/lit/lit.py"]);
    sandbox.offconf(&["test"]).exits(1).says("is too old").never_says("TypeError");
}
