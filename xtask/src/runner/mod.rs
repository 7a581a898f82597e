//! Running tests, here or on other nodes, and judging the outcome.
//!
//! Results, reports, devices and scheduling know no kind of test. [`plain`] knows CTest's tests.
//! Only [`lit`] knows lit, and the Python package `offconf_lit` that lives inside it.

// Each module imports only from those above it.
pub mod results;

mod journal;
pub mod junit;
pub mod report;
pub mod report_files;

mod suites;

pub mod node;
mod process;
pub mod words;

pub mod remote;

pub mod lit;
pub mod plain;

pub use self::report_files::ReportFiles;
pub use self::suites::{Selection, Suites};
