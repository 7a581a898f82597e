//! The CPU that runs the program.

use super::row::Row;

pub const ROW: Row = Row {
    name: "host",
    platform: None,
    vendor: None,
    default_archs: &[],
    library: None,
    triple,
    runs_openmp: true,
    sycl_name: None,
    llvm_name: Some("host"),
    features: &["unified_shared_memory"],
};

/// As libomptarget spells it.
fn triple(cpu: &str) -> String {
    match cpu {
        "x86_64" => format!("{cpu}-pc-linux-gnu"),
        "powerpc64" | "powerpc64le" | "s390x" => format!("{cpu}-ibm-linux-gnu"),
        _ => format!("{cpu}-unknown-linux-gnu"),
    }
}
