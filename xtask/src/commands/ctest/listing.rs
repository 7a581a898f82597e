//! `-N`, `--show-only=json-v1` and `--print-labels`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::args::{Args, Format};
use crate::cmake;
use crate::runner::plain::{self, Suite, Test};

const FLAGS: [&str; 4] = ["DISABLED", "WILL_FAIL", "RUN_SERIAL", "PROCESSOR_AFFINITY"];
const NUMBERS: [&str; 5] =
    ["TIMEOUT", "COST", "PROCESSORS", "SKIP_RETURN_CODE", "TIMEOUT_SIGNAL_GRACE_PERIOD"];

/// The listing that was asked for, if any. `total` is the highest number of a test.
pub fn text(args: &Args, suite: &Suite, total: usize) -> Option<String> {
    let mut text = format!("Test project {}\n", suite.folder);
    if args.print_labels {
        let labels: BTreeSet<_> = suite.tests.iter().flat_map(|test| &test.labels).collect();
        text += if labels.is_empty() { "No Labels Exist\n" } else { "All Labels:\n" };
        text.extend(labels.iter().map(|label| format!("  {label}\n")));
        return Some(text);
    }
    let format = args.show_only?;
    if format != Format::Human {
        let describe = |test| described(test, args, format == Format::JsonV1Raw);
        let all = json!({
            "kind": "ctestInfo",
            "version": { "major": 1, "minor": 0 },
            "backtraceGraph": { "commands": [], "files": [], "nodes": [] },
            "tests": suite.tests.iter().map(describe).collect::<Vec<_>>(),
        });
        return Some(format!("{all:#}\n"));
    }
    let width = total.to_string().len() + 1;
    for test in &suite.tests {
        if args.is_verbose() {
            text += &format!("\n{}", super::report::command_lines(test, &command(test)));
        }
        let remark = if test.is_disabled { " (Disabled)" } else { "" };
        text += &format!("  Test {:>width$}: {}{remark}\n", format!("#{}", test.number), test.name);
    }
    Some(text + &format!("\nTotal Tests: {}\n", suite.tests.len()))
}

/// With the whole path of its program, where that is found.
fn command(test: &Test) -> Vec<String> {
    let mut words = test.command.clone();
    if let Some(program) = plain::locate(test) {
        words[0] = program.into_string();
    }
    words
}

fn described(test: &Test, args: &Args, is_raw: bool) -> Value {
    let (mut values, mut own) = (BTreeMap::new(), test.clone());
    // Those that start so are between CMake and CTest.
    for (name, text) in test.properties.iter().filter(|(name, _)| !name.starts_with('_')) {
        let value = match own.list_mut(name) {
            _ if is_raw => json!(text),
            Some(items) if name == "LABELS" => json!(BTreeSet::from_iter(items.iter())),
            Some(items) => json!(items),
            None if FLAGS.contains(&name.as_str()) && cmake::is_off(text) => continue,
            None if FLAGS.contains(&name.as_str()) => json!(true),
            None if NUMBERS.contains(&name.as_str()) => text.parse().unwrap_or(json!(0)),
            None => json!(text),
        };
        values.insert(name.as_str(), value);
    }
    values.insert("WORKING_DIRECTORY", json!(test.folder));
    let properties = values.iter().map(|(name, value)| json!({ "name": name, "value": value }));
    let mut entry = json!({ "name": test.name, "properties": properties.collect::<Vec<_>>() });
    if plain::locate(test).is_some() {
        entry["command"] = json!(command(test));
    }
    if let Some(configuration) = &args.build_config {
        entry["config"] = json!(configuration);
    }
    entry
}
