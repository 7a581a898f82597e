//! A manifest's `[tests]`.

use crate::support::Sandbox;
use crate::{ended, listed, real_ctest, test, verdicts};

const APP: &str =
    "#include <stdio.h>\nint main(int n, char **words) { puts(words[n - 1]); return n > 2; }";

fn project(tables: &str, args: &[&str]) -> Sandbox {
    let head =
        "[project]\nname = \"demo\"\n[executables.app]\nsources = [\"app.c\"]\ndefault = false\n";
    let sandbox = Sandbox::with(&[("offload.toml", &format!("{head}{tables}")), ("app.c", APP)]);
    sandbox.script("check.sh", "test \"$ODD\" = 'a;[b \"c\" $d \\e' && test -e up");
    sandbox.configure(args);
    sandbox
}

#[test]
fn keys_mean_the_same_to_real_ctest() {
    let tables = r#"
        [executables.off]
        when = false
        sources = ["app.c"]
        [tests]
        app = { command = ["app", 'a;b "c" $d'], pass-patterns = ['\[x', '^a;b "c" \$d'] }
        refuses = { command = ["app", "1", "2"], will-fail = true }
        skips = { command = ["app", "1", "2"], skip-code = 1 }
        "with a script" = { command = ["./check.sh"], environment.ODD = 'a;[b "c" $d \e', fixtures = ["f"] }
        up = { command = ["touch", "up"], sets-up = ["f"], after = ["app"] }
        here = { command = ["test", "-e", "app.c"], dir = ".", files = ["check.sh"] }
        slow = { command = ["sleep", "600"], timeout = 1 }
        off = { command = ["off"] }
    "#;
    let sandbox = project(tables, &[]);
    test(&sandbox, &[]).exits(1);
    let expected = "app=PASS here=PASS off=UNSUPPORTED refuses=PASS skips=UNSUPPORTED slow=TIMEOUT \
        up=PASS with a script=PASS";
    assert_eq!(listed(&sandbox), expected);
    let real = ended(&real_ctest(&sandbox, &["-E", "slow"]).ok());
    assert_eq!(real.iter().filter(|(_, word)| *word == "Passed").count(), 5);
}

#[test]
fn mistakes_are_shown_at_their_lines() {
    let sandbox = project("", &[]);
    let head = sandbox.read("offload.toml");
    for (keys, complaint) in [
        ("command = []", "is empty"),
        ("command = ['app']\nranks = 0", "`ranks` cannot be 0"),
        ("command = ['app']\nafter = ['b']", "there is no test `b`"),
        ("command = ['app']\nfixtures = ['f']", "no test sets up or cleans up `f`"),
        ("command = ['app']\nfail-patterns = ['(']", "not a regular expression"),
    ] {
        sandbox.write("offload.toml", format!("{head}[tests.a]\n{keys}"));
        sandbox.offconf(&["configure"]).exits(1).says(complaint).says("offload.toml:");
    }
}

#[test]
fn ranks_run_under_the_mpi_launcher() {
    let tables =
        "[tests.four]\ncommand = ['sh', '-c', 'echo $OMPI_COMM_WORLD_SIZE >>sizes']\nranks = 4";
    let sandbox = project(tables, &[]);
    test(&sandbox, &[]).ok();
    assert_eq!(sandbox.read("build/sizes"), "4\n4\n4\n4\n");
}

#[test]
fn a_cross_build_runs_them_under_its_emulator() {
    let sandbox =
        project("[tests.app]\ncommand = ['app', 'x', 'y']", &["--target=aarch64-linux-gnu"]);
    test(&sandbox, &[]).exits(1).says("it exited with 1\ny\n").says("qemu-aarch64");
    let packed = sandbox.offconf(&["bundle", "-o", "../packed"]).ok().never_says("warning");
    packed.says("needs an offconf for aarch64");
    sandbox.run("../packed/run", &[]).exits(1).says("need an offconf that starts");
}

#[test]
fn plain_tests_and_lit_suites_share_one_report() {
    let tables = r#"
        [plugins.host]
        backend = "host"
        sources = ["app.c"]
        [suites.unit]
        dir = "test"
        model = "native"
        canary = "test/canary.test"
        [tests.plain]
        command = ["app"]
    "#;
    let sandbox = project("", &[]);
    sandbox.write("offload.toml", sandbox.read("offload.toml") + tables);
    for name in ["test/canary.test", "test/lit.test"] {
        sandbox.write(name, "RUN: true");
    }
    test(&sandbox, &["host", "--junit=junit.xml"]).ok().says("\ntests  host").says("\nunit ");
    assert_eq!(listed(&sandbox), "lit.test=PASS plain=PASS");
    assert_eq!(sandbox.read("junit.xml").matches("<testsuite ").count(), 2);
    for (choice, only) in [("tests", "plain"), ("--filter=plain", "plain"), ("unit", "lit.test")] {
        test(&sandbox, &[choice]).ok();
        assert_eq!(Vec::from_iter(verdicts(&sandbox).keys()), [only], "{choice}");
    }

    sandbox.write("test/other.test", "RUN: false");
    sandbox.offconf(&["bundle", "-o", "../packed", "--filter", "plain|lit.test"]).ok();
    sandbox.run("../packed/run", &["--results=results.json"]).ok();
    assert_eq!(listed(&sandbox), "lit.test=PASS plain=PASS");
}
