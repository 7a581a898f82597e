//! The interpreter as offconf's other parts use it.

use offconf_cmake::output::Capture;
use offconf_cmake::{Arg, CacheType, Interpreter, Place, Result, Start, Value, paths};
use tempfile::TempDir;

/// An interpreter in a folder that holds these files.
fn start(files: &[(&str, &str)], is_script: bool) -> (Interpreter, Capture, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let (output, here) = (Capture::default(), Value::from(folder.path()));
    let cx = Interpreter::new(Start {
        environment: vec![("SDK".into(), "/opt/sdk".into())],
        working_dir: here.clone(),
        source_dir: here.clone(),
        binary_dir: here,
        is_script,
        output: Box::new(output.clone()),
    });
    (cx, output, folder)
}

#[test]
fn a_caller_learns_what_a_file_set_and_what_it_looked_at() {
    let script = "set(ROOT $ENV{SDK}$ENV{ABSENT})\n\
        include(local.cmake OPTIONAL)\n\
        set(FLAGS \"${FLAGS} -O2\" CACHE STRING \"\" FORCE)\n\
        set(ENV{OWN} ${ROOT})\n\
        message(STATUS $ENV{OWN})\n";
    let (mut cx, output, folder) = start(&[("toolchain.cmake", script)], true);
    cx.set_cache("FLAGS", "-g", CacheType::String, "");
    cx.record_reads();
    cx.run_file(&"toolchain.cmake".into()).unwrap();

    assert_eq!(output.take(), b"-- /opt/sdk\n");
    assert_eq!(cx.place_of("ROOT").unwrap().line, 1);
    assert_eq!(cx.place_of("UNIX"), Some(Place::default()));
    let flags = cx.cache_entry("FLAGS").unwrap();
    assert_eq!((flags.value.to_string(), flags.place.line), ("-g -O2".into(), 3));
    let changes: Vec<_> =
        cx.environment_changes().map(|it| (it.0.to_string(), it.2.line)).collect();
    assert_eq!(changes, [("OWN".into(), 4)]);
    assert!(std::env::var_os("OWN").is_none());

    let (consulted, reads) = (cx.consulted(), cx.reads());
    assert_eq!(Vec::from_iter(consulted.environment), ["ABSENT", "SDK"]);
    for name in ["toolchain.cmake", "local.cmake"] {
        assert!(consulted.paths.contains(&folder.path().join(name)), "{name}");
    }
    assert!(reads.inherited.contains(&b"FLAGS"[..]) && !reads.inherited.contains(&b"ROOT"[..]));
    assert!(reads.all.contains(&b"ROOT"[..]));
}

#[test]
fn an_error_has_its_line_its_calls_and_a_suggestion() {
    let helper = "function(greet)\n  mesage(hello)\nendfunction()\n";
    let files = [("main.cmake", "include(helper.cmake)\ngreet()\n"), ("helper.cmake", helper)];
    let (mut cx, _, folder) = start(&files, true);
    let error = cx.run_file(&"main.cmake".into()).unwrap_err();
    let expected = "\
error: there is no command `mesage`
 --> helper.cmake:2:3
  |
2 |   mesage(hello)
  |   ^^^^^^^^^^^^^
  |
  = note: called from main.cmake:2 (greet)
  = help: did you mean `message`?";
    assert_eq!(error.to_string().replace(&format!("{}/", folder.path().display()), ""), expected);
}

fn add_subdirectory(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let folder = paths::absolute(&args[0], cx.source_dir());
    cx.add_directory(folder.clone(), folder, |_| Ok(())).map(drop)
}

#[test]
fn a_folder_keeps_its_variables_and_runs_its_deferred_calls() {
    let top = r#"
        set(shared top)
        function(add)
          set(local function)
          add_subdirectory(sub)
          message("${raised}")
        endfunction()
        cmake_language(DEFER ID late CALL message "${shared} ${CMAKE_CURRENT_LIST_LINE}")
        cmake_language(DEFER ID_VAR id CALL message cancelled)
        cmake_language(DEFER CANCEL_CALL ${id})
        define_property(DIRECTORY PROPERTY COLOUR INHERITED)
        set_property(DIRECTORY PROPERTY COLOUR red)
        add()
        set(shared later)
        foreach(name own shared local)
          get_directory_property(value DIRECTORY sub DEFINITION ${name})
          message("${value}|${own}")
        endforeach()
        return()
    "#;
    let sub = r#"
        set(own sub)
        set(raised up PARENT_SCOPE)
        get_directory_property(seen DIRECTORY .. DEFINITION own)
        get_directory_property(colour COLOUR)
        cmake_language(DEFER DIRECTORY .. CALL message "from sub")
        message("[${seen}] ${colour}")
    "#;
    let (mut cx, output, _folder) =
        start(&[("CMakeLists.txt", top), ("sub/CMakeLists.txt", sub)], false);
    cx.define_command("add_subdirectory", add_subdirectory);
    cx.run_project().unwrap();
    let sub = cx.find_directory(b"sub").unwrap();
    assert_eq!(cx.directory_variable_line(sub, "own").unwrap().line, 2);
    let expected = "[] red\nup\nsub|\ntop|\nfunction|\nlater DEFERRED:late\nfrom sub\n";
    assert_eq!(String::from_utf8(output.take()).unwrap(), expected);
}
