//! What the `arch` option asks for.

use std::collections::BTreeMap;

use offconf_probes::gpu::Arch;

use super::file::RunNode;
use crate::error::{Error, Result};
use crate::options::{Options, opt};

#[derive(Debug, Default)]
pub struct ArchRequest {
    pub named: BTreeMap<Arch, Forms>,
    pub every: Option<Every>,
    pub native: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Every {
    /// `all`.
    Gpu,
    /// CMake's `all-major`: the first NVIDIA architecture of each generation.
    Generation,
}

/// What nvcc embeds for an architecture, as CMake's `-real` and `-virtual` choose.
#[derive(Debug, Clone, Copy)]
pub struct Forms {
    pub cubin: bool,
    pub ptx: bool,
}

impl Forms {
    pub const BOTH: Forms = Forms { cubin: true, ptx: true };
}

impl ArchRequest {
    pub fn of(options: &Options) -> Result<ArchRequest> {
        let (mut request, mut problems) = (ArchRequest::default(), Error::default());
        for item in options.get(opt::ARCH) {
            let word = item.to_ascii_lowercase();
            match (word.as_str(), item.parse()) {
                ("all", _) => request.every = Some(Every::Gpu),
                ("all-major", _) => request.every = request.every.or(Some(Every::Generation)),
                ("native" | "auto", _) => request.native = true,
                // CMake's way to say that the list is left to the compiler.
                ("off", _) => {}
                (_, Ok(arch)) => {
                    let none = Forms { cubin: false, ptx: false };
                    let forms = request.named.entry(arch).or_insert(none);
                    forms.cubin |= !word.ends_with("-virtual");
                    forms.ptx |= !word.ends_with("-real");
                }
                (_, Err(reason)) => problems.add(
                    Error::usage(format!("{}: {reason}", options.origin(opt::ARCH)))
                        .help("give a list of architectures, `all` or `native`"),
                ),
            }
        }
        problems.or(request)
    }

    /// The architectures that it names, or if it is empty those of the nodes.
    pub fn named_or_of(&self, nodes: &[RunNode]) -> Vec<Arch> {
        if self.is_empty() {
            return nodes.iter().flat_map(RunNode::archs).collect();
        }
        self.named.keys().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.every.is_none() && !self.native
    }
}
