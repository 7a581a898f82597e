//! Device libraries.

use offconf_probes::gpu::Ptx;

use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use super::targets::Usage;
use super::{Reader, Text};

pub const SHAPE: Shape = Shape::Named(&Shape::Table(&[
    Key::required(
        "sources",
        TEXTS,
        "Files or globs. `.cu` and `.hip` are CUDA on NVIDIA and HIP on AMD.",
    ),
    Key::new("includes", TEXTS, "Header folders."),
    Key::new("defines", TEXTS, "Macros, as `NAME` or `NAME=value`."),
    Key::new("flags", TEXTS, "Compiler flags."),
    Key::new("min-ptx", Shape::Text, "The lowest PTX version that its code needs."),
    Key::new(
        "emit",
        Shape::List(&Shape::Choice(&["ptx", "code-object"])),
        "Forms to make beside bitcode.",
    ),
]));

#[derive(Debug)]
pub struct DeviceLibrary {
    pub name: Text,
    pub sources: Vec<Text>,
    pub usage: Usage,
    pub min_ptx: Option<Ptx>,
    pub emit: Vec<String>,
}

pub fn read(root: &Table, reader: &mut Reader) -> Vec<DeviceLibrary> {
    let read = |(name, table): (Text, Table)| DeviceLibrary {
        name,
        sources: reader.sources.expand(table.texts("sources"), &mut reader.problems),
        usage: Usage::read(&table, ""),
        min_ptx: table.text("min-ptx").and_then(|text| {
            reader.problems.keep(text.value.parse().map_err(|reason: String| text.error(reason)))
        }),
        emit: table.strings("emit"),
    };
    root.named("device-libraries").into_iter().map(read).collect()
}
