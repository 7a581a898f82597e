//! Options that say how a script is run.

use std::process::Command;

use offconf_cmake::command_line::{self, Options};
use offconf_cmake::output::Capture;
use offconf_cmake::{Interpreter, Start, Value};

use crate::peers::REAL_CMAKE;

const SCRIPT: &str = r#"function(f a)
  if(a)
  elseif(b)
  else()
    set(x "${a}"
      [[y]])
  endif()
  return()
endfunction()
macro(m z)
  foreach(i ${z} 2)
    break()
  endforeach()
endmacro()
f(0)
m(1)
cmake_language(CALL set q ${UNIX})
cmake_language(EVAL CODE "set(a b)")
set(CMAKE_MESSAGE_CONTEXT top)
message(DEBUG "$CACHE{A}|${B}|${C}")
message(AUTHOR_WARNING careful)
"#;

/// What the script prints under these options here, and in real CMake.
fn printed(args: &[&str]) -> [String; 2] {
    let folder = tempfile::tempdir().unwrap();
    let (script, log) = (folder.path().join("script.cmake"), folder.path().join("log"));
    std::fs::write(&script, SCRIPT).unwrap();
    let file = std::fs::File::create(&log).unwrap();
    let mut real = Command::new(&*REAL_CMAKE);
    real.args(args).arg("-P").arg(&script).stdout(file.try_clone().unwrap()).stderr(file);
    assert!(real.status().unwrap().success());

    let output = Capture::default();
    let mut cx = Interpreter::new(Start { output: Box::new(output.clone()), ..Start::script() });
    let mut options = Options::default();
    for arg in args.iter().map(|arg| Value::from(*arg)) {
        if !options.take(&mut cx, &arg, &mut [].iter()).unwrap() {
            command_line::define(&mut cx, &arg.slice(2..arg.len())).unwrap();
        }
    }
    options.apply(&mut cx).unwrap();
    cx.run_file(&script.into()).unwrap();
    [output.take(), std::fs::read(log).unwrap()].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn options_do_what_they_do_in_cmake() {
    let defines = ["-DA:PATH=a//b/", "-DB='x=y'", "--log-level=debug", "--log-context"];
    let warnings = ["-Wno-dev", "-Wuninitialized"];
    for args in [&defines[..], &warnings, &["--trace"], &["--trace-expand"]] {
        let [ours, real] = printed(args);
        assert_eq!(ours, real, "{args:?}");
    }
}

#[test]
fn a_trace_in_json_differs_only_in_its_times() {
    let [ours, real] = printed(&["--trace-format=json-v1"]).map(|text| {
        let records = text.lines().filter_map(|line| serde_json::from_str(line).ok());
        let timeless = |mut record: serde_json::Map<_, _>| {
            record.remove("time");
            record
        };
        records.map(timeless).collect::<Vec<_>>()
    });
    assert!(real.len() > 20);
    assert_eq!(ours, real);
}

#[test]
fn a_profile_has_a_start_and_an_end_for_each_command() {
    let folder = tempfile::tempdir().unwrap();
    let [script, profile] = ["script.cmake", "profile.json"].map(|name| folder.path().join(name));
    std::fs::write(&script, "function(f)\nset(a 1)\nendfunction()\nf()\n").unwrap();
    let output = format!("--profiling-output={}", profile.display());
    let args =
        ["--profiling-format=google-trace".into(), output.into(), "-P".into(), script.into()];
    assert_eq!(command_line::run(&"/bin/cmake".into(), &args), 0);
    let events: Vec<serde_json::Value> =
        serde_json::from_slice(&std::fs::read(profile).unwrap()).unwrap();
    let names: Vec<_> =
        events.iter().map(|event| event["name"].as_str().unwrap_or("end")).collect();
    assert_eq!(names, ["function", "end", "f", "set", "end", "end"]);
}
