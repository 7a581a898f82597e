//! The record of each decision. The summary and `explain` are both printed from it.

mod devices;
mod host_code;
mod languages;
pub mod tools;

use itertools::Itertools;
use offconf_probes::{Candidate, Rejected, Search};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::devices::LeftOut;
use super::plugins::{Linkage, Plugin};
use super::{Decisions, device_steps};
use crate::facts::{Facts, needs};
use crate::options::{Key, Options, opt};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Explanation {
    /// Such as `clang`, `plugin cuda` or `sm_90`.
    pub topic: String,
    /// Other names that `explain` takes for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    pub value: String,
    pub reason: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
    /// The candidates that were passed over, each with why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rejected: Vec<String>,
    /// What would change it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub change: Vec<String>,
    #[serde(skip)]
    pub shown: Shown,
}

/// How the summary shows a record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Shown {
    #[default]
    Alone,
    /// On one line with others of the same value and reason.
    Joined,
    No,
}

impl Explanation {
    pub fn new(
        topic: impl Into<String>,
        value: impl ToString,
        reason: impl ToString,
    ) -> Explanation {
        let (value, reason) = (value.to_string(), reason.to_string());
        Explanation { topic: topic.into(), value, reason, ..Explanation::default() }
    }

    fn also<T: ToString>(mut self, names: impl IntoIterator<Item = T>) -> Explanation {
        self.also.extend(names.into_iter().map(|name| name.to_string()));
        self
    }

    fn evidence(mut self, lines: impl IntoIterator<Item = String>) -> Explanation {
        self.evidence.extend(lines);
        self
    }

    fn change(mut self, line: impl Into<String>) -> Explanation {
        self.change.push(line.into());
        self
    }

    fn shown(self, shown: Shown) -> Explanation {
        Explanation { shown, ..self }
    }

    fn shown_if(self, is_shown: bool) -> Explanation {
        self.shown(if is_shown { Shown::Alone } else { Shown::No })
    }

    /// Adds the candidates that `search` passed over, and its warnings.
    fn passing_over<T>(mut self, search: &Search<T>) -> Explanation {
        for Rejected { candidate: Candidate { path, origin }, reason } in &search.rejected {
            self.rejected.push(format!("{path} ({origin}): {reason}"));
        }
        self.evidence(search.warnings.iter().map(|warning| format!("warning: {warning}")))
    }
}

pub fn on_or_off(enabled: bool) -> &'static str {
    if enabled { "on" } else { "off" }
}

/// In the order of the summary.
pub fn record(
    facts: &Facts,
    options: &Options,
    decisions: &Decisions,
    left_out: &[LeftOut],
) -> Vec<Explanation> {
    let mut all = tools::of_project(facts, options);
    all.extend(devices::nodes(facts));
    for wanted in facts.needs.plugins.iter().sorted_by_key(|plugin| plugin.name.as_str()) {
        all.push(plugin(facts, options, wanted, &decisions.plugins[wanted.name.as_str()]));
    }
    all.extend(bitcode(facts, decisions));
    all.extend(devices::archs(decisions, left_out));
    all.extend(test_targets(decisions));
    all.extend(host_code::dependencies(facts));
    all.extend(host_code::checks(facts));
    all
}

fn plugin(
    facts: &Facts,
    options: &Options,
    wanted: &needs::Plugin,
    plugin: &Plugin,
) -> Explanation {
    let name = wanted.name.as_str();
    let value = match plugin.linkage {
        Some(Linkage::Link) => "link",
        Some(Linkage::Dlopen) => "dlopen",
        None => on_or_off(plugin.build),
    };
    fn setting<T>(options: &Options, key: Key<T>) -> String {
        format!("{key} = {} ({})", options.written(key), options.origin(key))
    }
    let (switch, link, tests) = (opt::PLUGIN.of(name), opt::LINK.of(name), opt::TESTS.of(name));
    let topic = format!("{} {name}", if wanted.is_own { "plugin" } else { "back end" });
    let (built, tested) = (on_or_off(plugin.build), on_or_off(plugin.tests));
    let record = Explanation::new(topic, value, &plugin.reason)
        .also([name, "plugins", &switch.to_string(), &link.to_string(), &tests.to_string()])
        .evidence([
            format!("back end {}, built: {built}, tests: {tested}", plugin.backend),
            [setting(options, switch), setting(options, link), setting(options, tests)].join("; "),
        ])
        .change(format!("-D{switch}=on|off, -D{tests}=on|off"));
    let Some(root) = opt::root_of(plugin.backend) else { return record };
    let record = record
        .evidence(["whether this machine has a GPU plays no part".to_owned()])
        .change(format!("-D{link}=link|dlopen, -D{root}=DIR"));
    // The linked library is one of those that the toolkit or the runtime's own record lists.
    match facts.gpu.libraries.get(&plugin.backend) {
        Some(search) => record.passing_over(search),
        None => record,
    }
}

fn bitcode(facts: &Facts, decisions: &Decisions) -> Vec<Explanation> {
    let mut all = vec![
        Explanation::new(
            "bitcode",
            on_or_off(decisions.bitcode.enabled),
            &decisions.bitcode.reason,
        )
        .change("-Dbitcode=on|off, -Dclang=PROGRAM, -Dllvm-link=PROGRAM")
        .shown_if(!facts.needs.device_libraries.is_empty()),
    ];
    for reason in device_steps::dropped(&decisions.device_libraries) {
        all.push(Explanation::new("device code", "partial", reason).also(["bitcode"]));
    }
    for (name, by_arch) in &decisions.device_libraries {
        let files = by_arch.iter().map(|(arch, steps)| {
            let parts: Vec<&str> =
                steps.files.values().chain(&steps.dropped).map(String::as_str).collect();
            format!("{arch}: {}", parts.join(", "))
        });
        let value = on_or_off(!by_arch.is_empty());
        let record =
            Explanation::new(format!("device library {name}"), value, &decisions.bitcode.reason);
        all.push(record.also([name, "bitcode"]).evidence(files).shown(Shown::No));
    }
    all
}

/// The summary folds these by variant, from the decisions themselves.
fn test_targets(decisions: &Decisions) -> impl Iterator<Item = Explanation> {
    decisions.tests.test_targets.iter().map(|(name, target)| {
        let suites = target.suites.iter().map(|(suite, choice)| {
            format!("suite {suite} is {}: {}", on_or_off(choice.enabled), choice.reason)
        });
        let change =
            target.plugin.iter().map(|plugin| format!("-Dtests.{plugin}=on|off")).collect();
        let record =
            Explanation::new(format!("tests {name}"), on_or_off(target.enabled), &target.reason)
                .also([name, "tests"])
                .also(&target.variant)
                .also(target.suites.keys().map(|suite| format!("suite {suite}")))
                .evidence(suites);
        Explanation { change, ..record.shown(Shown::No) }
    })
}
