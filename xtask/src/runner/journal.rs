//! What a part of a run reports back: a line of JSON for each event, written as it happens.

use std::fs::File;
use std::io::Write;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const NAME: &str = "journal";

pub struct Writer {
    path: Utf8PathBuf,
    file: File,
}

impl Writer {
    /// Each start gets a journal of its own under `folder`, since a job may be requeued.
    pub fn new(folder: &Utf8Path) -> Result<Writer> {
        let failed = |error| Error::io("write a journal in", folder, error);
        let own = tempfile::tempdir_in(folder).map_err(failed)?.keep();
        let path =
            folder.join(own.file_name().unwrap_or_default().display().to_string()).join(NAME);
        Ok(Writer { file: File::create(&path).map_err(failed)?, path })
    }

    pub fn add(&mut self, event: &impl Serialize) -> Result<()> {
        let failed = |error: &dyn std::fmt::Display| Error::io("write", &self.path, error);
        let line = serde_json::to_string(event).map_err(|error| failed(&error))? + "\n";
        self.file.write_all(line.as_bytes()).map_err(|error| failed(&error))
    }
}

/// The events of all journals under `folder`, with a complaint in place of each damaged one.
pub fn read<Event: DeserializeOwned>(folder: &Utf8Path) -> Vec<Result<Event, String>> {
    let mut events = Vec::new();
    // Listing the folder also makes an NFS client forget that a file was missing.
    for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
        let path = entry.path().join(NAME);
        let bytes = std::fs::read(&path).unwrap_or_default();
        // A last line with no end was cut short, and its test counts as not reported.
        for line in bytes.split_inclusive(|byte| *byte == b'\n').filter(|it| it.ends_with(b"\n")) {
            events.push(serde_json::from_slice(line).map_err(|_| format!("{path} is damaged")));
        }
    }
    events
}
