//! `offconf-bundle.json`: what a bundle holds, and what it needs from the node that runs it.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::error::check_format;

pub const NAME: &str = "offconf-bundle.json";
pub const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub format: u32,
    pub cpu: String,
    #[serde(flatten)]
    pub needs: Needs,
    /// The size of each file, to notice a copy that broke off. A link has none.
    pub files: BTreeMap<String, Option<u64>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Needs {
    /// The dynamic loader.
    pub loader: Option<String>,
    /// One binary for each distinct set of needs, for the node's loader to try.
    pub samples: Vec<String>,
    /// Libraries that the node may lack, each with a remark for when it does.
    pub optional: BTreeMap<String, String>,
}

impl Description {
    /// Of the bundle in `folder`, if it is one.
    pub fn load(folder: &Utf8Path) -> Result<Option<Description>> {
        let path = folder.join(NAME);
        let bytes = std::fs::read(&path).unwrap_or_default();
        let value: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        check_format(&path, value["format"].as_u64().unwrap_or(0), FORMAT)?;
        Ok(serde_json::from_value(value).ok())
    }

    /// Whether a file was packed, or is one that running the bundle leaves.
    pub fn accounts_for(&self, name: &str) -> bool {
        let is_left_by_run = name.starts_with("build/test/") || name.contains("/__pycache__/");
        name == NAME || is_left_by_run || self.files.contains_key(name)
    }
}
