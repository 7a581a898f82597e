//! Running tests, here or on other nodes, and judging the outcome.
//!
//! Results, reports, devices and scheduling know no kind of test. Only [`lit`] knows lit, and the
//! Python package `offconf_lit` that lives inside it.

// Each module imports only from those above it.
pub mod results;

mod junit;
pub mod report;
mod report_files;

mod suites;

pub mod node;
mod process;

pub mod remote;

pub mod lit;

pub use self::report_files::ReportFiles;
pub use self::suites::{Selection, Suites};
