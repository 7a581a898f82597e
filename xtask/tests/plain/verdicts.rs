//! CTest's properties. Real CTest is the judge.

use crate::{ctest, ended, listed, project, real_ctest, test, verdicts};

const EVERY_PROPERTY: &str = r#"
t(passes true)
t(fails "exit 3")
t(will "exit 3" WILL_FAIL 1)
t(will-not true WILL_FAIL 1)
t(will-crash "kill -SEGV $$" WILL_FAIL 1)
t(matches-crash "echo x && kill -ABRT $$" PASS_REGULAR_EXPRESSION x)
t(matches "echo x && exit 2" PASS_REGULAR_EXPRESSION "a\\;x")
t(lacks "echo y" PASS_REGULAR_EXPRESSION x)
t(forbidden "echo x >&2" FAIL_REGULAR_EXPRESSION x)
t(forbidden-will "echo x" FAIL_REGULAR_EXPRESSION x WILL_FAIL 1)
t(skip-code "exit 7" SKIP_RETURN_CODE 7 WILL_FAIL 1 FIXTURES_SETUP skipped)
t(skip-pattern "echo x" SKIP_REGULAR_EXPRESSION x FAIL_REGULAR_EXPRESSION x)
t(after-skip true FIXTURES_REQUIRED skipped)
t(disabled false DISABLED 1)
t(slow "sleep 100" TIMEOUT 0.1 WILL_FAIL 1)
t(slow-after "echo go && sleep 100")
set_property(TEST slow-after PROPERTY TIMEOUT_AFTER_MATCH 0.1 go)
t(requires true REQUIRED_FILES absent)
t(folder "test -e passwd" WORKING_DIRECTORY /etc REQUIRED_FILES passwd)
t(no-folder true WORKING_DIRECTORY /absent)
t(setup false FIXTURES_SETUP broken)
t(user true FIXTURES_REQUIRED broken)
t(cleanup true FIXTURES_CLEANUP broken)
t(second "test -e first.done" DEPENDS first)
t(first "touch first.done")
t(variables "test $A-$B-\${HOME-none} = 1-x:y-none" ENVIRONMENT "A=1\\;B=y"
  ENVIRONMENT_MODIFICATION "B=path_list_prepend:x\\;HOME=unset:")
t(bad-change true ENVIRONMENT_MODIFICATION A=b:c)
t(no-input cat)
add_test(NAME lines COMMAND printf "a\\r\\nb\\0c")
set_tests_properties(lines PROPERTIES PASS_REGULAR_EXPRESSION "^a\nb\nc\n$")
add_test(NAME no-program COMMAND absent)
add_test(NAME not-a-program COMMAND /etc/passwd)
add_test(NAME other-configuration COMMAND false CONFIGURATIONS Other)
add_test(old-form sh -c true)
discover_tests(COMMAND sh -c DISCOVERY_ARGS "echo 0 && echo 1" DISCOVERY_MATCH "([01])"
  TEST_NAME "found-\\1" TEST_ARGS "exit \\1")
"#;

#[test]
fn every_property_gives_the_verdict_of_real_ctest() {
    let sandbox = project(EVERY_PROPERTY, &[]);
    let sorted = |run| {
        let mut all = ended(&run);
        all.sort();
        all
    };
    let ours = sorted(ctest(&sandbox, &["-j4"]).exits(8));
    let real = sorted(real_ctest(&sandbox, &["-j4"]).exits(8));
    assert_eq!(real.len(), 33);
    assert_eq!(ours, real);

    let code = |word| match word {
        "Passed" => "PASS",
        "Failed" | "Exception" => "FAIL",
        "Timeout" => "TIMEOUT",
        "Not Run" => "UNRESOLVED",
        _ => "UNSUPPORTED",
    };
    let expected = real.into_iter().map(|(name, word)| (name, code(word).to_owned())).collect();
    for way in [&[][..], &["--run-only"], &["--launcher=env"]] {
        test(&sandbox, way).exits(1).says("to run it again: cd ");
        assert_eq!(verdicts(&sandbox), expected, "{way:?}");
    }
}

#[test]
fn locks_serial_tests_and_processors_keep_tests_apart() {
    let lines = r#"
        set(alone "mkdir busy && sleep 0.05 && rmdir busy")
        foreach(n 1 2 3)
          t(lock${n} "${alone}" RESOURCE_LOCK busy)
          t(serial${n} "${alone}" RUN_SERIAL 1)
          t(wide${n} "${alone}" PROCESSORS 9)
        endforeach()
        t(meets1 "touch one && until test -e two\ndo sleep 0.01\ndone")
        t(meets2 "touch two && until test -e one\ndo sleep 0.01\ndone")
        t(held "test $(nproc) = 1" PROCESSOR_AFFINITY 1)
    "#;
    test(&project(lines, &[]), &["-j4", "--timeout=100"]).ok();
}

#[test]
fn two_tests_of_one_name_both_count() {
    let sandbox =
        project("t(same true)\nadd_subdirectory(sub)", &[("sub/CMakeLists.txt", "t(same false)")]);
    test(&sandbox, &[]).exits(1);
    assert_eq!(listed(&sandbox), "same=PASS same #2=FAIL");
}

#[test]
fn a_choice_brings_its_fixtures_and_a_cycle_is_refused() {
    let lines = r#"
        t(down "rm up" FIXTURES_CLEANUP f)
        t(uses "test -e up" FIXTURES_REQUIRED f LABELS quick)
        t(up "touch up" FIXTURES_SETUP f)
        t(a true DEPENDS b)
        t(b true DEPENDS a)
    "#;
    let sandbox = project(lines, &[]);
    for choice in ["uses", "--filter=^USES", "--label=quick", "--exclude=^(.|up)$"] {
        test(&sandbox, &[choice]).ok();
        assert_eq!(listed(&sandbox), "down=PASS up=PASS uses=PASS", "{choice}");
    }
    test(&sandbox, &[]).exits(1).says("in a cycle: a -> b -> a");
    test(&sandbox, &["--filter=nothing"]).exits(1).says("no test ran");
    test(&sandbox, &["usez"]).exits(2).says("did you mean `uses`?");
}

#[test]
fn a_stale_program_never_passes_and_one_left_out_of_all_is_built() {
    let lines = r#"
        add_executable(app app.c)
        add_executable(extra EXCLUDE_FROM_ALL extra.c)
        add_executable(broken EXCLUDE_FROM_ALL broken.c)
        add_test(NAME app COMMAND app)
        add_test(NAME extra COMMAND extra)
        t(script ./app\ 1)
        add_test(NAME refused COMMAND ${CMAKE_COMMAND} --build . --target broken)
        set_tests_properties(refused PROPERTIES PASS_REGULAR_EXPRESSION "meant to fail")
    "#;
    let (good, bad) = ("int main(void) { return 0; }", "int main(void) { return 1; }");
    let sandbox =
        project(lines, &[("app.c", good), ("extra.c", good), ("broken.c", "#error meant to fail")]);
    test(&sandbox, &["--build-only"]).ok().never_says("meant to fail");
    assert_eq!(verdicts(&sandbox)["extra"], "BUILT");
    test(&sandbox, &["--run-only", "--timeout=100"]).ok();

    sandbox.write("extra.c", bad);
    test(&sandbox, &["--run-only"]).exits(1).says("extra.c has changed");
    ctest(&sandbox, &["-R", "extra"]).exits(1).says("extra.c has changed");
    ctest(&sandbox, &["-R", "app"]).ok();
    sandbox.write("app.c", bad);
    ctest(&sandbox, &["-R", "script"]).exits(1).says("stale");
    test(&sandbox, &["--exclude=refused"]).exits(1);
    assert_eq!(listed(&sandbox), "app=FAIL extra=FAIL script=FAIL");
}
