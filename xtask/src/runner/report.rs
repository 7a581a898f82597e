//! The table that ends a run.

use std::io::Write;

use super::results::{Code, Gate, GateState, Results, TestResult};
use crate::error::say;

struct Column {
    name: &'static str,
    counts: fn(&Code) -> bool,
    always_shown: bool,
}

const COLUMNS: [Column; 8] = [
    Column { name: "passed", counts: Code::is_pass, always_shown: true },
    Column {
        name: "failed",
        counts: |code| code.is_failure() && *code != Code::Unresolved,
        always_shown: true,
    },
    Column { name: "unresolved", counts: |code| *code == Code::Unresolved, always_shown: false },
    Column { name: "xfail", counts: |code| *code == Code::XFail, always_shown: false },
    Column { name: "unsupported", counts: |code| *code == Code::Unsupported, always_shown: true },
    Column { name: "built", counts: |code| *code == Code::Built, always_shown: false },
    Column { name: "nothing to build", counts: |code| *code == Code::NoBuild, always_shown: false },
    Column { name: "not run", counts: |code| *code == Code::NotRun, always_shown: false },
];

/// Prints the table, and why the run is not green.
pub fn print(results: &Results) {
    if !results.targets.is_empty() || !results.tests.is_empty() {
        show(&format!("\n{}", table(results)));
    }
    for error in results.errors() {
        say(format_args!("error: {error}"));
    }
}

/// For tests that ran out of sight.
pub fn print_failures(results: &Results) {
    for test in results.tests.iter().filter(|test| test.code.is_failure()) {
        show(&format!("{}: {}\n{}\n\n", test.code, test.id, test.output.trim_end()));
    }
}

/// The exit code and the reports must not depend on whether anyone reads this.
pub fn show(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

fn table(results: &Results) -> String {
    let is_shown = |column: &&Column| {
        column.always_shown || results.tests.iter().any(|test| (column.counts)(&test.code))
    };
    let columns: Vec<_> = COLUMNS.iter().filter(is_shown).collect();
    let names = columns.iter().map(|column| column.name);
    let head = ["suite", "target"].into_iter().chain(names).chain(["result"]);
    let mut rows = vec![head.map(str::to_owned).collect::<Vec<_>>()];
    for (suite_id, tests) in results.by_suite() {
        let mut row: Vec<_> = suite_id.splitn(2, '/').map(str::to_owned).collect();
        for column in &columns {
            row.push(tests.iter().filter(|test| (column.counts)(&test.code)).count().to_string());
        }
        row.push(verdict(results.targets.get(&suite_id).unwrap_or(&Gate::default()), &tests));
        rows.push(row);
    }

    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for row in &rows {
        for (at, cell) in row.iter().enumerate() {
            text += &match at {
                0 | 1 => format!("{cell:<0$}  ", width(at)),
                _ if at + 1 < row.len() => format!("{cell:>0$}  ", width(at)),
                _ => format!("{cell}\n"),
            };
        }
    }
    text
}

fn verdict(gate: &Gate, tests: &[&TestResult]) -> String {
    let any = |holds: fn(&Code) -> bool| tests.iter().any(|test| holds(&test.code));
    let verdict = match gate.state {
        GateState::NotRun => "not run",
        GateState::Off => "off",
        GateState::Ready if any(Code::is_failure) => "FAILED",
        GateState::Ready if any(|code| *code == Code::Built) => "built",
        GateState::Ready if any(|code| *code == Code::NoBuild) => "nothing to build",
        GateState::Ready if any(Code::ran) => "ok",
        GateState::Ready => "no test ran",
    };
    let without_device = tests.iter().filter(|test| test.had_no_device).count();
    if gate.is_ready() && without_device > 0 {
        let programs = if without_device == 1 { "program" } else { "programs" };
        format!("{verdict}, but {without_device} GPU {programs} ran with no GPU")
    } else if gate.is_ready() {
        verdict.to_owned()
    } else if gate.fatal {
        format!("{}: {}", verdict.to_uppercase(), gate.reason)
    } else {
        format!("{verdict}: {}", gate.reason)
    }
}
