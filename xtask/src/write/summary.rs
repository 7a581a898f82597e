//! The table of decisions that `configure` prints.

use serde::{Deserialize, Serialize};

use crate::decide::plugins::Linkage;
use crate::plan::Plan;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    pub topic: String,
    pub value: String,
    pub reason: String,
}

pub fn rows(plan: &Plan) -> Vec<Row> {
    let decisions = &plan.decisions;
    let row = |topic: &str, value: &str, reason: &str| Row {
        topic: topic.to_owned(),
        value: value.to_owned(),
        reason: reason.to_owned(),
    };
    let on = |enabled| if enabled { "on" } else { "off" };
    let mut rows = Vec::new();
    rows.extend(
        decisions.tools.clang.iter().map(|tool| row("clang", &tool.version, tool.path.as_str())),
    );
    rows.extend(
        decisions.cuda.iter().map(|cuda| {
            row("CUDA", cuda.version.as_deref().unwrap_or("unknown"), cuda.root.as_str())
        }),
    );
    rows.push(row("bitcode", on(decisions.bitcode.enabled), &decisions.bitcode.reason));
    for (name, plugin) in &decisions.plugins {
        let value = match plugin.linkage {
            Some(Linkage::Link) => "link",
            Some(Linkage::Dlopen) => "dlopen",
            None => on(plugin.build),
        };
        rows.push(row(&format!("plugin {name}"), value, &plugin.reason));
    }
    for (name, device) in &decisions.devices {
        let value = device
            .ptx
            .map_or_else(|| format!("wave{}", device.wavefront), |ptx| format!("PTX {ptx}"));
        rows.push(row(name, &value, &device.reason));
    }
    for (name, target) in &decisions.tests.test_targets {
        rows.push(row(&format!("tests {name}"), on(target.enabled), &target.reason));
    }
    rows
}

pub fn table(rows: &[Row]) -> String {
    let width = |cell: fn(&Row) -> &str| rows.iter().map(|row| cell(row).len()).max().unwrap_or(0);
    let (topics, values) = (width(|row| &row.topic), width(|row| &row.value));
    rows.iter()
        .map(|row| format!("{:topics$}  {:values$}  {}\n", row.topic, row.value, row.reason))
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
    let line = |Row { topic, .. }: &Row| {
        let (old, new) = (value(before, topic), value(after, topic));
        (old != new).then(|| format!("{topic}: {old} -> {new}"))
    };
    after.iter().chain(gone).filter_map(line).collect()
}
