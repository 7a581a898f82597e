//! Reading the files that `probe -o` writes.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_probes::Host;
use offconf_probes::devices::{Answer, MOST_DEVICES, State};
use offconf_probes::gpu::{Arch, Vendor};
use offconf_probes::node::{FORMAT, KIND, Node};
use serde::de::IgnoredAny;

use crate::error::{Error, Result, check_format};
use crate::place::SourceFile;

#[derive(Debug, Clone)]
pub struct RunNode {
    pub path: Utf8PathBuf,
    pub node: Node,
}

impl RunNode {
    pub fn read(host: &Host, path: &Utf8Path) -> Result<RunNode> {
        let again = "make it on the run node with `offconf probe -o FILE`; -Dnode= forgets it";
        let refuse = |what: String| Error::new(format!("{path} {what}")).help(again);
        let file = SourceFile::read(host, path).map_err(|text| Error::new(text).help(again))?;
        serde_json::from_str::<IgnoredAny>(&file.text)
            .map_err(|error| refuse(format!("is not a whole node file: {error}")))?;
        let format =
            format_of(&file.text).ok_or_else(|| refuse("is not a node file".to_owned()))?;
        check_format(path, format, FORMAT)?;
        let node: Node = serde_json::from_str(&file.text)
            .map_err(|error| refuse(format!("is a damaged node file: {error}")))?;
        if node.gpus.values().any(|answer| answer.devices.len() > MOST_DEVICES) {
            return Err(refuse(format!("lists more than {MOST_DEVICES} devices of one kind")));
        }
        Ok(RunNode { path: path.to_owned(), node })
    }

    /// The file's name, which the user chose. Host names may be alike, or mean nothing.
    pub fn label(&self) -> &str {
        self.path.file_name().unwrap_or_default()
    }

    pub fn answer(&self, vendor: Vendor) -> Option<&Answer> {
        self.node.gpus.get(&vendor.into())
    }

    pub fn archs(&self) -> impl Iterator<Item = Arch> {
        self.node.gpus.values().flat_map(Answer::archs).unique()
    }

    /// Whether it has such a GPU, even one that was unusable when the file was made.
    pub fn has_gpu(&self, vendor: Vendor) -> bool {
        self.answer(vendor)
            .is_some_and(|answer| matches!(answer.state, State::Devices | State::Unusable))
    }
}

/// Whether `path` holds a node file of any format.
pub fn is_node_file(host: &Host, path: &Utf8Path) -> bool {
    SourceFile::read(host, path).is_ok_and(|file| format_of(&file.text).is_some())
}

/// `None` for any other text.
fn format_of(text: &str) -> Option<u64> {
    #[derive(serde::Deserialize)]
    struct Head {
        kind: String,
        #[serde(default)]
        format: u64,
    }
    serde_json::from_str(text).ok().filter(|head: &Head| head.kind == KIND).map(|head| head.format)
}
