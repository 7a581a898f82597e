//! Recorded facts in, and a snapshot of the decisions out.

mod devices;
mod plugins;
mod suites;

use std::fmt::Write;

use offconf_probes::gpu::Vendor;

use super::{Decisions, decide};
use crate::backends::Backend;
use crate::facts::needs::{DeviceLibrary, Model, Needs, Plugin, Suite};
use crate::facts::recorded::Recorded;

/// The text of a snapshot.
struct Cases {
    text: String,
    /// The lines that matter here, of decisions that were reached.
    show: fn(&Decisions) -> Vec<String>,
}

impl Cases {
    fn showing(show: fn(&Decisions) -> Vec<String>) -> Cases {
        Cases { text: String::new(), show }
    }

    fn add(&mut self, title: &str, machine: Recorded) {
        let lines = match decide(&machine.facts, &machine.options) {
            Ok(decisions) => {
                let warnings = decisions.warnings.iter().map(|line| format!("warning: {line}"));
                (self.show)(&decisions).into_iter().chain(warnings).collect()
            }
            Err(error) => vec![error.to_string()],
        };
        writeln!(self.text, "# {title}\n{}\n", lines.join("\n")).unwrap();
    }
}

fn plugin(name: &str, backend: Backend) -> Plugin {
    Plugin {
        name: name.into(),
        backend,
        is_own: true,
        is_static: false,
        needs_nvcc: false,
        can_dlopen: true,
        link_needs_header: false,
    }
}

fn usual_plugins() -> Vec<Plugin> {
    [Backend::Host, Backend::Cuda, Backend::AmdGpu].map(|it| plugin(it.name, it)).into()
}

/// A project with one device library, for both vendors.
fn device_library() -> Needs {
    let file_names = Vendor::ALL.map(|vendor| (vendor, "librt-{arch}.bc".to_owned())).into();
    let library = DeviceLibrary { name: "rt".into(), file_names, ..DeviceLibrary::default() };
    Needs { device_libraries: vec![library], plugins: usual_plugins(), ..Needs::default() }
}

/// A project with one suite.
fn suite(model: Model) -> Needs {
    let backends = Backend::ALL.into();
    let suite = Suite { name: "suite".to_owned(), model, backends, ..Suite::default() };
    Needs { suites: vec![suite], plugins: usual_plugins(), ..Needs::default() }
}
