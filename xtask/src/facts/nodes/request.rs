//! The architectures that the user asks for.

use std::collections::BTreeMap;

use offconf_probes::compiler::nvcc::Code;
use offconf_probes::gpu::{Arch, Vendor};

use super::file::RunNode;
use crate::error::{Error, Result};
use crate::options::{Options, Words, opt};

#[derive(Debug, Default)]
pub struct ArchRequest {
    pub named: BTreeMap<Arch, Forms>,
    pub every: Option<Every>,
    pub native: bool,
    /// CMake's `OFF`: the compiler of `.cu` sources gets no architecture but those of its flags.
    pub is_left_to_flags: bool,
    /// What gives NVIDIA's list, if that is not the `arch` option. `every` and `native` are then
    /// about NVIDIA alone.
    pub nvidia_origin: Option<String>,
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
        let mut request = ArchRequest::default();
        request.read(options, opt::ARCH)?;
        if request.every.is_some() || request.native || request.names(Vendor::Nvidia) {
            request.is_left_to_flags = false;
            return Ok(request);
        }
        let has_variable = !options.get(opt::CUDA_ARCHS).is_empty();
        if !request.is_left_to_flags && has_variable && options.get(opt::NODE).is_empty() {
            request.nvidia_origin = Some(options.origin(opt::CUDA_ARCHS).to_string());
            request.read(options, opt::CUDA_ARCHS)?;
        }
        if request.is_left_to_flags {
            let Code { cubins, ptx } = Code::of(&options.get(opt::CUDAFLAGS));
            for arch in cubins.iter().chain(&ptx) {
                let forms = Forms { cubin: cubins.contains(arch), ptx: ptx.contains(arch) };
                request.named.insert(arch.clone(), forms);
            }
            request.nvidia_origin = Some(options.origin(opt::CUDAFLAGS).to_string());
        }
        Ok(request)
    }

    fn read(&mut self, options: &Options, option: Words) -> Result<()> {
        let mut problems = Error::default();
        for item in options.get(option) {
            let word = item.to_ascii_lowercase();
            match (word.as_str(), item.parse()) {
                ("all", _) => self.every = Some(Every::Gpu),
                ("all-major", _) => self.every = self.every.or(Some(Every::Generation)),
                ("native" | "auto", _) => self.native = true,
                ("off", _) => self.is_left_to_flags = true,
                (_, Ok(arch)) => {
                    let none = Forms { cubin: false, ptx: false };
                    let forms = self.named.entry(arch).or_insert(none);
                    forms.cubin |= !word.ends_with("-virtual");
                    forms.ptx |= !word.ends_with("-real");
                }
                (_, Err(reason)) => problems.add(
                    Error::usage(format!("{}: {reason}", options.origin(option)))
                        .help("give a list of architectures, `all` or `native`"),
                ),
            }
        }
        problems.or(())
    }

    /// The architectures that it names, and those of the nodes where it leaves the choice open.
    pub fn named_or_of(&self, nodes: &[RunNode]) -> Vec<Arch> {
        let of_nodes = nodes.iter().flat_map(RunNode::archs);
        let of_nodes = of_nodes.filter(|arch| self.leaves_open(arch.vendor()));
        self.named.keys().cloned().chain(of_nodes).collect()
    }

    /// Whether the node files or the default list choose this vendor's architectures.
    pub fn leaves_open(&self, vendor: Vendor) -> bool {
        let has_word = self.every.is_some() || self.native;
        match (&self.nvidia_origin, vendor) {
            (None, _) => self.named.is_empty() && !has_word,
            (Some(_), Vendor::Nvidia) => !self.names(vendor) && !has_word,
            (Some(_), Vendor::Amd) => !self.names(vendor),
        }
    }

    fn names(&self, vendor: Vendor) -> bool {
        self.named.keys().any(|arch| arch.vendor() == vendor)
    }
}
