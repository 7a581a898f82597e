//! A run in CTest's own words, which scripts read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufWriter, IsTerminal, Write};
use std::time::Instant;

use itertools::Itertools;
use offconf_cmake::process::Ending;

use super::args::Args;
use crate::error::{Error, Result, say};
use crate::runner::plain::{Job, Listener, Outcome, Status, Suite, TEMPORARY, Test};
use crate::runner::report::show;

pub struct Report<'a> {
    args: &'a Args,
    /// A test that lacks its device then fails, and is otherwise skipped.
    pub gates_are_fatal: bool,
    shows_failures: bool,
    /// One line of a terminal is written over and over.
    is_brief: bool,
    count: usize,
    ended: BTreeSet<usize>,
    number_width: usize,
    name_width: usize,
    started: Instant,
    log: Option<BufWriter<File>>,
    /// `LastTest.log`, unless the build directory is read-only.
    outputs: Option<BufWriter<File>>,
}

impl<'a> Report<'a> {
    /// `total` is the highest number of a test.
    pub fn new(args: &'a Args, suite: &Suite, total: usize) -> Result<Report<'a>> {
        let create = |path| File::create(path).map_err(|error| Error::io("write", path, error));
        let notes = suite.folder.join(TEMPORARY);
        let outputs = (!suite.tests.is_empty()).then(|| {
            std::fs::create_dir_all(&notes).and_then(|()| File::create(notes.join("LastTest.log")))
        });
        let longest = suite.tests.iter().map(|test| test.name.chars().count()).max();
        let mut report = Report {
            args,
            gates_are_fatal: false,
            shows_failures: args.shows_failures() && !args.is_verbose(),
            is_brief: args.shows_progress()
                && std::io::stdout().is_terminal()
                && !args.is_verbose(),
            count: suite.tests.len(),
            ended: BTreeSet::new(),
            number_width: total.to_string().len(),
            name_width: longest.unwrap_or(0).max(30) + 4,
            started: Instant::now(),
            log: args.output_log.as_ref().map(create).transpose()?.map(BufWriter::new),
            outputs: outputs.and_then(Result::ok).map(BufWriter::new),
        };
        report.write(&format!("Test project {}\n", suite.folder));
        Ok(report)
    }

    /// Writes the summary, and says whether all is well.
    pub fn conclude(&mut self, tests: &[Test], outcomes: &[Option<Outcome>]) -> bool {
        let pairs = tests.iter().zip(outcomes);
        let ended = pairs.filter_map(|(test, it)| Some((test, it.as_ref()?))).collect_vec();
        let has = |wanted| ended.iter().any(|(_, outcome)| outcome.status == wanted);
        self.gates_are_fatal |= has(Status::Gated) && !has(Status::Passed);
        let counted = ended.iter().filter(|(_, it)| it.status != Status::Disabled).count();
        let (failed, others): (Vec<_>, Vec<_>) =
            ended.iter().partition(|(_, outcome)| self.is_failure(outcome.status));
        if counted == 0 {
            say("No tests were found!!!");
            return self.args.no_tests() != Some(super::args::NoTests::Error);
        }

        let mut text = if self.is_brief { "\r\x1b[K\n".to_owned() } else { "\n".to_owned() };
        if failed.is_empty() {
            text += &format!("100% tests passed out of {counted}\n");
        } else {
            let share =
                (100.0 * (counted - failed.len()) as f64 / counted as f64).round().min(99.0);
            text +=
                &format!("{share}% tests passed, {} tests failed out of {counted}\n", failed.len());
        }
        if !self.args.no_label_summary {
            text += &label_times(&ended);
        }
        text += &format!(
            "\nTotal Test time (real) = {:6.2} sec\n",
            self.started.elapsed().as_secs_f64()
        );
        let idle = others.into_iter().filter(|(_, it)| it.status != Status::Passed).collect_vec();
        for (title, list) in [("did not run", &idle), ("FAILED", &failed)] {
            if !list.is_empty() {
                text += &format!("\nThe following tests {title}:\n");
            }
            for (test, outcome) in list {
                let words = self.words(outcome.status).1;
                text += &format!("\t{:3} - {} ({words})\n", test.number, test.name);
            }
        }
        self.write(&text);
        if !failed.is_empty() {
            say("Errors while running CTest");
        }
        failed.is_empty()
    }

    fn is_failure(&self, status: Status) -> bool {
        status.is_failure() || status == Status::Gated && self.gates_are_fatal
    }

    /// For a test's own line, and for the summary.
    fn words(&self, status: Status) -> (String, String) {
        let (own, summed) = match status {
            Status::Passed => ("   Passed  ", "Passed"),
            Status::Failed => ("***Failed  ", "Failed"),
            Status::TimedOut => ("***Timeout ", "Timeout"),
            Status::Disabled => ("***Not Run (Disabled) ", "Disabled"),
            Status::Crashed(libc::SIGSEGV) => ("***Exception: SegFault", "SEGFAULT"),
            Status::Crashed(libc::SIGILL) => ("***Exception: Illegal", "ILLEGAL"),
            Status::Crashed(libc::SIGINT) => ("***Exception: Interrupt", "INTERRUPT"),
            Status::Crashed(libc::SIGFPE) => ("***Exception: Numerical", "NUMERICAL"),
            Status::Crashed(signal) => {
                let name = Ending::Signal(signal).to_string();
                return (format!("{name}***Exception: "), name);
            }
            _ if self.is_failure(status) => ("***Not Run ", "Not Run"),
            _ => ("***Skipped ", "Skipped"),
        };
        (own.to_owned(), summed.to_owned())
    }

    fn write(&mut self, text: &str) {
        if !self.args.quiet {
            show(text);
        }
        self.log(text);
    }

    fn log(&mut self, text: &str) {
        if let Some(log) = &mut self.log {
            let _ = log.write_all(text.as_bytes());
        }
    }
}

impl Listener for Report<'_> {
    fn started(&mut self, test: &Test, job: Option<&Job>) {
        let (number, width) = (test.number, self.number_width);
        let indent = 2 * self.count.to_string().len() + 7;
        if self.is_brief {
            self.write(&format!("\r\x1b[K{}/{} Test #{number}", self.ended.len(), self.count));
            return;
        }
        let mut text = format!("{:>indent$} {number:>width$}: {}\n", "Start", test.name);
        if let Some(job) = job.filter(|_| self.args.is_verbose()) {
            text = format!("test {number}\n{text}\n{}", command_lines(test, &job.words));
        }
        self.write(&text);
    }

    fn ended(&mut self, test: &Test, outcome: &Outcome) {
        self.ended.insert(test.number);
        let Outcome { status, reason, output, seconds, .. } = outcome;
        let (words, summed) = self.words(*status);
        let line_end = if output.is_empty() || output.ends_with('\n') { "" } else { "\n" };
        if let Some(file) = &mut self.outputs {
            let (name, command) = (&test.name, quoted(&test.command));
            let _ = write!(
                file,
                "{} Testing: {name}\nCommand: {command}\nDirectory: {}\nOutput:\n{output}{line_end}\
                 <end of output>\nTest time = {seconds:6.2} sec\nTest {summed}.\n\n",
                test.number, test.folder,
            );
        }
        if self.args.is_verbose() {
            // The screen has had it already, line by line.
            self.log(&format!("{output}{line_end}"));
        }
        let is_failure = self.is_failure(*status);
        if self.is_brief && !is_failure {
            return;
        }
        let (count, number) = (self.count.to_string(), format!("#{}", test.number));
        let (width, number_width, name_width) =
            (count.len(), self.number_width + 1, self.name_width);
        let mut text = if self.is_brief { "\r\x1b[K".to_owned() } else { String::new() };
        if matches!(status, Status::Unresolved | Status::Gated) {
            text += &format!("{}: {reason}\n", test.name);
        }
        let (done, name) = (self.ended.len(), format!("{} ", test.name));
        text += &format!(
            "{done:>width$}/{count} Test {number:>number_width$}: {name:.<name_width$}{words}{seconds:6.2} sec\n"
        );
        if outcome.left_children {
            text += "It left processes running, which were ended.\n";
        }
        if is_failure && self.shows_failures && outcome.again.is_some() {
            text += &format!("{output}{line_end}({reason})\n\n");
        }
        self.write(&text);
    }
}

/// What `-V` says before a test's output.
pub fn command_lines(test: &Test, words: &[String]) -> String {
    let (number, program) = (test.number, words.first().map_or("", String::as_str));
    let command = format!("{program} {}", quoted(words.get(1..).unwrap_or_default()));
    let mut text = format!("{number}: Test command: {}\n", command.trim_end());
    text += &format!("{number}: Working Directory: {}\n", test.folder);
    if !test.environment.is_empty() {
        text += &format!("{number}: Environment variables: \n");
        text.extend(test.environment.iter().map(|setting| format!("{number}:  {setting}\n")));
    }
    text
}

fn quoted(words: &[String]) -> String {
    words.iter().map(|word| format!("\"{word}\"")).join(" ")
}

fn label_times(ended: &[(&Test, &Outcome)]) -> String {
    let mut labels = BTreeMap::<&str, (f64, usize)>::new();
    for (test, outcome) in ended {
        for label in test.labels.iter().unique() {
            let (seconds, count) = labels.entry(label).or_default();
            (*seconds, *count) = (*seconds + outcome.seconds * test.processors as f64, *count + 1);
        }
    }
    let Some(width) = labels.keys().map(|label| label.len() + 3).max() else {
        return String::new();
    };
    let mut text = "\nLabel Time Summary:\n".to_owned();
    for (label, (seconds, count)) in labels {
        let tests = if count == 1 { "test" } else { "tests" };
        text += &format!("{label:width$} = {seconds:6.2} sec*proc ({count} {tests})\n");
    }
    text
}
