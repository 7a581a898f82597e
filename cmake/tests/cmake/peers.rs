//! Runs a script in real CMake and in offconf.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::sync::LazyLock;

use offconf_cmake::output::Output;
use offconf_cmake::{Error, Interpreter, Start, Stream, Value};

/// The program itself, and not the Python wrapper that starts it.
pub static REAL_CMAKE: LazyLock<PathBuf> = LazyLock::new(|| {
    let home = || format!("{}/.cache/offconf-test-tools", std::env::var("HOME").unwrap());
    let tools = PathBuf::from(std::env::var("OFFCONF_TEST_TOOLS").unwrap_or_else(|_| home()));
    let pythons = tools.join("cmake/lib").read_dir().expect("CMake is missing: run scripts/setup");
    let mut programs =
        pythons.map(|python| python.unwrap().path().join("site-packages/cmake/data/bin/cmake"));
    programs.find(|program| program.exists()).expect("CMake is missing: run scripts/setup")
});

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Asserts that the script gives the same exit code and output, and returns that.
/// Errors are worded differently, so a script that fails is compared without its stderr.
#[track_caller]
pub fn same_as_cmake(script: impl AsRef<[u8]>) -> Outcome {
    let (real, ours) = both(script.as_ref());
    let script = text(script.as_ref());
    let context = format!("in\n{script}\nCMake:\n{}\noffconf:\n{}", real.stderr, ours.stderr);
    assert_eq!((real.code, &real.stdout), (ours.code, &ours.stdout), "{context}");
    assert!(real.code != 0 || real.stderr == ours.stderr, "{context}");
    ours
}

/// What real CMake gives, and what offconf does. Each runs in the same empty folder.
pub fn both(script: &[u8]) -> (Outcome, Outcome) {
    let [real, ours] = outcomes(script, [in_cmake, in_offconf]);
    (real, ours)
}

/// What offconf gives.
pub fn ours(script: &[u8]) -> Outcome {
    let [outcome] = outcomes(script, [in_offconf]);
    outcome
}

fn outcomes<const N: usize>(script: &[u8], programs: [fn(&Path) -> Outcome; N]) -> [Outcome; N] {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().canonicalize().unwrap().join("work");
    programs.map(|run| {
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("script.cmake"), script).unwrap();
        let outcome = run(&folder);
        std::fs::remove_dir_all(&folder).unwrap();
        outcome
    })
}

/// Bytes that are not UTF-8 stay distinct.
fn text(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|it| format!("{}{}", it.valid(), it.invalid().escape_ascii())).collect()
}

fn in_cmake(folder: &Path) -> Outcome {
    let mut command = Command::new(&*REAL_CMAKE);
    let output = command.args(["-P", "script.cmake"]).current_dir(folder).output().unwrap();
    let code = output.status.code().unwrap_or(-1);
    Outcome { code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

#[derive(Clone, Default)]
struct Streams(Rc<RefCell<[Vec<u8>; 2]>>);

impl Output for Streams {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        self.0.borrow_mut()[usize::from(stream == Stream::Err)].extend_from_slice(bytes);
    }
}

fn in_offconf(folder: &Path) -> Outcome {
    let (streams, here) = (Streams::default(), Value::from(folder));
    let mut cx = Interpreter::new(Start {
        working_dir: here.clone(),
        source_dir: here.clone(),
        binary_dir: here,
        output: Box::new(streams.clone()),
        ..Start::script()
    });
    cx.set_cmake_command(&REAL_CMAKE.as_path().into());
    cx.set_modules_dir(real_modules());
    cx.set("CMAKE_SCRIPT_MODE_FILE", folder.join("script.cmake"));
    let result = cx.run_file(&"script.cmake".into());
    let code = result.err().map_or(0, |error: Error| {
        error.exit_code.unwrap_or_else(|| {
            cx.send_error(error);
            1
        })
    });
    let [stdout, stderr] = streams.0.take().map(|bytes| text(&bytes));
    Outcome { code: code.max(cx.has_failed().into()), stdout, stderr }
}

fn real_modules() -> Value {
    let share = REAL_CMAKE.ancestors().nth(2).unwrap().join("share");
    let mut folders = share.read_dir().unwrap().map(|entry| entry.unwrap().path().join("Modules"));
    folders.find(|folder| folder.is_dir()).unwrap().into()
}
