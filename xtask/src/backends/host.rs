//! The CPU that runs the program.

use super::row::Row;

pub const ROW: Row = Row {
    name: "host",
    vendor: None,
    library: None,
    root_option: "",
    cpus: &[],
    default_archs: &[],
};
