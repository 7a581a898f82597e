//! Which test targets are enabled.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Choice, Decisions, Grounds};
use crate::backends;
use crate::error::Result;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct TestDecisions {
    pub test_targets: BTreeMap<String, Choice>,
}

pub fn decide(grounds: Grounds, decisions: &Decisions) -> Result<TestDecisions> {
    let cpu = grounds.facts.toolchain.target.triple.cpu();
    let targets = decisions.plugins.values().map(|plugin| {
        let vendor = backends::named(plugin.backend).and_then(|backend| backend.vendor);
        let triple = vendor
            .map_or_else(|| format!("{cpu}-pc-linux-gnu"), |vendor| vendor.triple().to_owned());
        (triple, Choice { enabled: plugin.tests, reason: plugin.reason.clone() })
    });
    Ok(TestDecisions { test_targets: targets.collect() })
}
