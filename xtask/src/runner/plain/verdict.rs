//! From how a test's process ended to its verdict, by CTest's rules.

use offconf_cmake::regex::Regex;

use super::child::{Ended, Ending};
use super::test::Test;
use crate::runner::results::{Code, TestResult};

/// How much of a long output is kept, from its start and from its end.
const HEAD: usize = 64 << 10;
const TAIL: usize = 192 << 10;
/// What the loader, shells and Python say of a missing piece.
const MISSING_PROGRAM: [&str; 5] = [
    "error while loading shared libraries",
    ": command not found",
    ": not found",
    "' not found (required by",
    "ModuleNotFoundError",
];
const MISSING_FILE: [&str; 7] =
    ["no such file", "not found", "cannot open", "can't open", "not open", "to open", "not exist"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    Crashed(i32),
    TimedOut,
    Skipped,
    Disabled,
    /// Its device is not there.
    Gated,
    /// It could not be started, or it lacked something here.
    Unresolved,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub status: Status,
    /// Empty for a plain pass.
    pub reason: String,
    pub output: String,
    pub seconds: f64,
    /// A line of shell that runs a failed test again.
    pub again: Option<String>,
    pub left_children: bool,
    /// Its programs have device code, and this node has no device for it.
    pub had_no_device: bool,
}

impl Status {
    pub fn code(self) -> Code {
        match self {
            Status::Passed => Code::Pass,
            Status::Failed | Status::Crashed(_) => Code::Fail,
            Status::TimedOut => Code::Timeout,
            Status::Skipped | Status::Disabled => Code::Unsupported,
            Status::Gated => Code::NotRun,
            Status::Unresolved => Code::Unresolved,
        }
    }

    pub fn is_failure(self) -> bool {
        self.code().is_failure()
    }
}

impl Outcome {
    /// Of a test that was never started.
    pub fn new(status: Status, reason: impl Into<String>) -> Outcome {
        Outcome {
            status,
            reason: reason.into(),
            output: String::new(),
            seconds: 0.0,
            again: None,
            left_children: false,
            had_no_device: false,
        }
    }

    /// `is_away` on a node that may lack what the build node has.
    pub(super) fn of(test: &Test, ended: &Ended, is_away: bool) -> Outcome {
        let (mut status, mut reason) = judge(test, ended);
        let output = shortened(&ended.output);
        let is_plain_pass = status == Status::Passed && matches!(ended.ending, Ending::Exited(0));
        if is_away
            && !is_plain_pass
            && let Some(lack) = lack(test, status, &output)
        {
            (status, reason) = (Status::Unresolved, lack);
        }
        let Ended { seconds, left_children, .. } = *ended;
        Outcome { output, seconds, left_children, ..Outcome::new(status, reason) }
    }

    pub fn result(&self, test: &Test) -> TestResult {
        let mut output = String::new();
        if !self.reason.is_empty() {
            output.extend([&self.reason, "\n"]);
        }
        if self.left_children {
            output += "it left processes running, which were ended\n";
        }
        if self.status != Status::Passed {
            output += &self.output;
        }
        if let Some(line) = &self.again {
            let gap = if output.ends_with('\n') { "" } else { "\n" };
            output.extend([gap, "to run it again: ", line, "\n"]);
        }
        let Outcome { seconds, had_no_device, .. } = *self;
        TestResult {
            seconds,
            had_no_device,
            ..TestResult::new(test.id(), self.status.code(), output)
        }
    }
}

fn judge(test: &Test, Ended { ending, output, .. }: &Ended) -> (Status, String) {
    let code = match ending {
        Ending::Exited(code) => *code,
        Ending::Killed(signal) => return (Status::Crashed(*signal), ending.to_string()),
        Ending::TimedOut => return (Status::TimedOut, ending.to_string()),
        Ending::Flooded => return (Status::Failed, ending.to_string()),
        Ending::Interrupted | Ending::NotStarted(_) => {
            return (Status::Unresolved, ending.to_string());
        }
    };
    let lists = [&test.pass_patterns, &test.fail_patterns, &test.skip_patterns];
    let text = if lists.iter().all(|list| list.is_empty()) { Vec::new() } else { as_lines(output) };
    // As in CTest, a pattern that is none matches nothing.
    let matches =
        |pattern: &&String| Regex::new(pattern.as_bytes()).is_ok_and(|it| it.is_match(&text));
    let [pass, fail, skip] = lists.map(|list| list.iter().find(matches));
    if let Some(pattern) = skip {
        return (Status::Skipped, format!("its output matches `{pattern}`"));
    } else if test.skip_code == Some(code) {
        return (Status::Skipped, ending.to_string());
    }
    let failure = if let Some(pattern) = fail {
        Some(format!("its output matches `{pattern}`"))
    } else if test.pass_patterns.is_empty() {
        (code != 0).then(|| ending.to_string())
    } else {
        pass.is_none().then(|| format!("its output lacks `{}`", test.pass_patterns.join("` or `")))
    };
    match (failure, test.will_fail) {
        (Some(reason), false) => (Status::Failed, reason),
        (None, true) => (Status::Failed, "it was expected to fail, and did not".to_owned()),
        _ => (Status::Passed, String::new()),
    }
}

/// What patterns see: each line ends in LF, also one that ended in CRLF, in NUL or in nothing.
fn as_lines(output: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(output.len() + 1);
    for line in output.split_inclusive(|byte| matches!(byte, b'\n' | 0)) {
        let line = line.strip_suffix(b"\n").or(line.strip_suffix(b"\0")).unwrap_or(line);
        text.extend_from_slice(line.strip_suffix(b"\r").unwrap_or(line));
        text.push(b'\n');
    }
    text
}

fn shortened(output: &[u8]) -> String {
    let Some(left_out) = output.len().checked_sub(HEAD + TAIL).filter(|count| *count > 0) else {
        return String::from_utf8_lossy(output).into_owned();
    };
    let [head, tail] = [&output[..HEAD], &output[HEAD + left_out..]].map(String::from_utf8_lossy);
    format!("{head}\n[{left_out} bytes are left out]\n{tail}")
}

/// A missing piece makes a command fail, and that would satisfy `WILL_FAIL` or a skip code.
fn lack(test: &Test, status: Status, output: &str) -> Option<String> {
    if status == Status::Unresolved {
        return None;
    }
    let is_complaint = |line: &&str| {
        let [loader, bash, dash, rest @ ..] = MISSING_PROGRAM;
        // dash ends its line so, after the number of a line.
        let is_from_dash =
            line.ends_with(dash) && line.split(": ").any(|it| it.parse::<u32>().is_ok());
        is_from_dash || [loader, bash].iter().chain(&rest).any(|words| line.contains(words))
    };
    if let Some(line) = output.lines().find(is_complaint) {
        return Some(format!("this node lacks something: {line}"));
    }
    let needs = &test.needs;
    let is_named =
        |path: &&camino::Utf8PathBuf| path.file_name().is_some_and(|it| output.contains(it));
    let lowered = output.to_lowercase();
    let misses_a_file = status.is_failure() && MISSING_FILE.iter().any(|it| lowered.contains(it));
    let suspect = needs.left_behind.iter().find(is_named);
    if let Some(path) = suspect.or(needs.left_behind.first().filter(|_| misses_a_file)) {
        return Some(format!(
            "it may need {path}, which is not in the bundle; name that file in the test"
        ));
    }
    let absent = needs.built_in.iter().find(|path| !path.exists());
    let absent = absent.map(|path| format!("it may need {path}, which this node lacks"));
    needs.doubt.clone().or(absent).filter(|_| status.is_failure())
}
