//! The table of decisions that `configure` prints. It is meant to fit one screen.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::decide::explanations::{Explanation, Shown, on_or_off};
use crate::plan::Plan;

/// More names than this on one line are shown as a range.
const MOST_JOINED: usize = 3;
/// A longer cell pushes its own line out, and leaves the column alone.
const WIDEST_COLUMNS: [usize; 2] = [36, 18];

/// Starts the topic of a line about variants that are off.
const VARIANTS: &str = "variant ";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    pub topic: String,
    pub value: String,
    pub reason: String,
    /// Whether it shares a line with others of the same value and reason.
    #[serde(default)]
    pub joins: bool,
}

impl Row {
    pub fn new(
        topic: impl Into<String>,
        value: impl Into<String>,
        reason: impl Into<String>,
    ) -> Row {
        Row { topic: topic.into(), value: value.into(), reason: reason.into(), joins: false }
    }
}

impl From<&Explanation> for Row {
    fn from(record: &Explanation) -> Row {
        let row = Row::new(&record.topic, &record.value, &record.reason);
        Row { joins: record.shown == Shown::Joined, ..row }
    }
}

pub fn rows(plan: &Plan) -> Vec<Row> {
    let shown = plan.decisions.explanations.iter().filter(|record| record.shown != Shown::No);
    shown.map(Row::from).chain(dependencies(plan)).chain(test_targets(plan)).collect()
}

/// One line for all that were found, and one for each that was not.
fn dependencies(plan: &Plan) -> Vec<Row> {
    let (mut found, mut rows) = (Vec::new(), Vec::new());
    for (name, dependency) in &plan.dependencies {
        match (dependency.found, &dependency.version) {
            (true, Some(version)) => found.push(format!("{name} {version}")),
            (true, None) => found.push(name.clone()),
            (false, _) => {
                rows.push(Row::new(format!("dependency {name}"), "none", &dependency.reason))
            }
        }
    }
    if !found.is_empty() {
        rows.insert(
            0,
            Row::new("dependencies", format!("{} found", found.len()), found.join(", ")),
        );
    }
    rows
}

/// A variant that goes the way of its base target shares that line. Those that are off beside a
/// base that is on share one line for each reason, under the first reason found.
fn test_targets(plan: &Plan) -> Vec<Row> {
    let targets = &plan.decisions.tests.test_targets;
    let mut rows = Vec::new();
    let mut off: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut listed = BTreeSet::new();
    for (name, base) in targets.iter().filter(|(_, target)| target.variant.is_none()) {
        let mut value = on_or_off(base.enabled).to_owned();
        for target in targets.values().filter(|target| target.plugin == base.plugin) {
            match (&target.variant, target.enabled) {
                (Some(variant), true) => value += &format!(" +{variant}"),
                (Some(variant), false) if base.enabled && listed.insert(variant) => {
                    off.entry(&target.reason).or_default().insert(variant);
                }
                _ => {}
            }
        }
        rows.push(Row::new(format!("tests {name}"), value, &base.reason));
    }
    rows.extend(off.into_iter().map(|(reason, variants)| {
        Row::new(format!("{VARIANTS}{}", Vec::from_iter(variants).join(", ")), "off", reason)
    }));
    rows
}

pub fn table(rows: &[Row]) -> String {
    let same_reason = |a: &Row, b: &Row| a.joins && b.joins && a.reason == b.reason;
    let mut lines = Vec::new();
    for alike in groups(rows, same_reason) {
        let by_value = groups(alike.iter().copied(), |a, b| a.value == b.value);
        match &by_value[..] {
            [first, .., last] if by_value.len() > MOST_JOINED => {
                let value = format!("{} to {}", first[0].value, last[0].value);
                lines.push([topics(&alike), value, alike[0].reason.clone()]);
            }
            _ => lines.extend(
                by_value
                    .iter()
                    .map(|rows| [topics(rows), rows[0].value.clone(), rows[0].reason.clone()]),
            ),
        }
    }
    let [topics, values] = [0, 1].map(|column| {
        let widths = lines.iter().map(|line| line[column].chars().count());
        widths.filter(|width| *width <= WIDEST_COLUMNS[column]).max().unwrap_or(0)
    });
    lines
        .iter()
        .map(|[topic, value, reason]| format!("{topic:topics$}  {value:values$}  {reason}\n"))
        .collect()
}

/// A line for each decision that differs between two configurations.
pub fn changes(before: &[Row], after: &[Row]) -> Vec<String> {
    let value = |rows: &[Row], topic: &str| {
        rows.iter()
            .find(|row| row.topic == topic)
            .map_or("none".to_owned(), |row| row.value.clone())
    };
    let gone = before.iter().filter(|old| after.iter().all(|new| new.topic != old.topic));
    let change = |row: &Row| {
        let (old, new) = (value(before, &row.topic), value(after, &row.topic));
        if old == new {
            None
        } else {
            Some(Row { value: format!("{old} -> {new}"), ..row.clone() })
        }
    };
    // A variant that comes or goes shows in the line of its base target.
    let decisions = after.iter().chain(gone).filter(|row| !row.topic.starts_with(VARIANTS));
    let changed: Vec<Row> = decisions.filter_map(change).collect();
    let alike = groups(&changed, |a, b| a.joins && b.joins && a.value == b.value);
    alike.iter().map(|rows| format!("{}: {}", topics(rows), rows[0].value)).collect()
}

/// Each group stands where its first member stood.
fn groups<'a>(
    rows: impl IntoIterator<Item = &'a Row>,
    belong: impl Fn(&Row, &Row) -> bool,
) -> Vec<Vec<&'a Row>> {
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for row in rows {
        match groups.iter_mut().find(|group| belong(group[0], row)) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}

fn topics(rows: &[&Row]) -> String {
    match rows {
        [first, .., last] if rows.len() > MOST_JOINED => {
            format!("{} to {} ({})", first.topic, last.topic, rows.len())
        }
        _ => rows.iter().map(|row| &row.topic).join(" "),
    }
}
