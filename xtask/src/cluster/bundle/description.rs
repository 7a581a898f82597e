//! `offconf-bundle.json`: what a bundle holds, and what it needs from the node that runs it.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::entries::{Entries, Entry};
use crate::error::{Result, check_format};

#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    format: u32,
    pub cpu: String,
    #[serde(flatten)]
    pub loading: Loading,
    /// The size of each file, to notice a copy that broke off. A link has none.
    pub files: BTreeMap<Utf8PathBuf, Option<u64>>,
    /// Of each file's content or link's target, to notice an edit. The first release wrote none.
    #[serde(default)]
    pub checksums: BTreeMap<Utf8PathBuf, u32>,
}

/// What the node's loader must find.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Loading {
    /// The dynamic loader.
    pub loader: Option<String>,
    /// One binary for each distinct set of needs, for the node's loader to try.
    pub samples: Vec<Utf8PathBuf>,
    /// Libraries that the node may lack, each with a remark for when it does.
    pub optional: BTreeMap<String, String>,
}

impl Description {
    pub const NAME: &str = "offconf-bundle.json";
    const FORMAT: u32 = 1;

    pub fn new(cpu: &str, loading: Loading, entries: &Entries) -> io::Result<Description> {
        let (mut files, mut checksums) = (BTreeMap::new(), BTreeMap::new());
        for (name, entry) in entries {
            let (size, sum) = match entry {
                Entry::Folder(_) => continue,
                Entry::Link(target) => (None, checksum(target.as_str().as_bytes())?),
                _ => {
                    let content = entry.open()?;
                    (Some(content.size), checksum(content.reader)?)
                }
            };
            files.insert(name.clone(), size);
            checksums.insert(name.clone(), sum);
        }
        Ok(Description { format: Self::FORMAT, cpu: cpu.to_owned(), loading, files, checksums })
    }

    /// From the bytes of the file at `path`, if they are a description.
    pub fn parse(path: &Utf8Path, bytes: &[u8]) -> Result<Option<Description>> {
        let value: serde_json::Value = serde_json::from_slice(bytes).unwrap_or_default();
        check_format(path, value["format"].as_u64().unwrap_or(0), Self::FORMAT)?;
        Ok(serde_json::from_value(value).ok())
    }
}

pub fn checksum(reader: impl Read) -> io::Result<u32> {
    let mut reader = flate2::CrcReader::new(BufReader::with_capacity(1 << 18, reader));
    io::copy(&mut reader, &mut io::sink())?;
    Ok(reader.crc().sum())
}
