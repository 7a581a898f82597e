//! The CUDA toolkit, and the architectures that `-Darch` and `--node` ask for.

use std::cell::RefCell;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_cmake::project::toolchain::machine::CudaToolkit;
use offconf_cmake::{Error, Result};
use offconf_probes::devices::Answer;
use offconf_probes::gpu::{Arch, Vendor};
use offconf_probes::host::Command;
use offconf_probes::{Candidate, Host, Target, Triple, cuda};

use super::no_answer;
use crate::facts::Prober;
use crate::facts::nodes::{self, ArchRequest, Every, RunNode};
use crate::options::{Options, opt};

pub struct CudaRequest {
    /// From `-Dcuda-root`, or else `-Dnvcc`.
    named: Vec<Candidate>,
    flavour: Option<String>,
    archs: ArchRequest,
    pub nodes: Vec<RunNode>,
    /// Those of each toolkit that was found.
    stub_folders: RefCell<Vec<Utf8PathBuf>>,
}

impl CudaRequest {
    pub fn new(prober: &Prober, options: &Options) -> crate::error::Result<CudaRequest> {
        let roots = options.get(opt::CUDA_ROOT).into_iter();
        let origin = options.origin(opt::CUDA_ROOT).to_string();
        let mut named: Vec<_> = roots.map(|root| Candidate::new(root, &origin)).collect();
        if let Some(nvcc) = options.get(opt::NVCC).filter(|_| named.is_empty()) {
            let origin = options.origin(opt::NVCC).to_string();
            named.extend(prober.host.which(&nvcc).map(|nvcc| Candidate::new(nvcc, origin)));
        }
        Ok(CudaRequest {
            named,
            flavour: options.get(opt::CUDA_TARGET),
            archs: ArchRequest::of(options)?,
            nodes: prober.nodes()?.to_vec(),
            stub_folders: RefCell::default(),
        })
    }

    pub fn stub_folders(&self) -> Vec<Utf8PathBuf> {
        self.stub_folders.borrow().clone()
    }

    pub fn toolkit(
        &self,
        host: &Host,
        named: Option<&str>,
        processor: &str,
    ) -> Result<Option<CudaToolkit>> {
        let mut target = Target::native();
        if let Ok(triple) = Triple::parse(processor)
            && triple.cpu() != target.triple.cpu()
        {
            target = Target { triple, cross: true, ..target };
        }
        let mut places = match named {
            Some(path) => vec![Candidate::new(path, "the project")],
            None => self.named.clone(),
        };
        for place in places.iter_mut().filter(|place| host.is_file(&place.path)) {
            let root = cuda::root_around(host, &target, &place.path).map_err(no_answer)?;
            place.path = root.unwrap_or_else(|| place.path.join("../.."));
        }
        let search = cuda::find_toolkit_for(host, &target, &places, self.flavour.as_deref());
        let mut search = search.map_err(no_answer)?;
        if let Some(fault) = search.fault().filter(|_| named.is_none()) {
            return Err(Error::new(fault));
        }
        cuda::ask_release(host, &mut search).map_err(no_answer)?;
        let Some((toolkit, origin)) = search.found().zip(search.origin()) else { return Ok(None) };
        let stubs = toolkit.stubs.iter().filter_map(|stub| stub.parent()).unique();
        self.stub_folders.borrow_mut().extend(stubs.clone().map(Utf8Path::to_owned));
        let exact = toolkit.nvcc.as_ref().and_then(|nvcc| {
            let said = host.ask(&Command::new(nvcc).args(["--version"])).ok()?.stdout;
            Some(said.split_once(", V")?.1.split_whitespace().next()?.to_owned())
        });
        let text = |path: &Option<Utf8PathBuf>| path.as_ref().map(ToString::to_string);
        Ok(Some(CudaToolkit {
            root: toolkit.root.to_string(),
            nvcc: text(&toolkit.nvcc),
            include_dir: text(&toolkit.include_dir),
            library_dir: text(&toolkit.library_dir),
            stub_dirs: stubs.map(ToString::to_string).collect(),
            version: exact.or_else(|| toolkit.version.as_ref().map(ToString::to_string)),
            origin: origin.to_string(),
            is_named: !places.is_empty(),
        }))
    }

    pub fn wanted(&self, host: &Host) -> Vec<String> {
        match self.archs.every {
            Some(Every::Gpu) => return vec!["all".to_owned()],
            Some(Every::Generation) => return vec!["all-major".to_owned()],
            None => {}
        }
        let mut archs = self.archs.named_or_of(&self.nodes);
        if self.archs.native {
            archs.extend(self.of_run_nodes(host));
        }
        let spelled = |arch: &Arch| {
            let form = match self.archs.named.get(arch) {
                Some(forms) if !forms.ptx => "-real",
                Some(forms) if !forms.cubin => "-virtual",
                _ => "",
            };
            Some(format!("{}{form}", number(arch)?))
        };
        archs.iter().sorted().filter_map(spelled).unique().collect()
    }

    pub fn native(&self, host: &Host) -> Vec<String> {
        let mut archs = self.archs.named_or_of(&self.nodes);
        if archs.is_empty() && host.metadata("/dev/nvidiactl".into()).is_some() {
            // As in CMake, a change of GPU alone does not configure a project again.
            archs = self.of_run_nodes(&host.fork());
        }
        archs.iter().sorted().filter_map(number).unique().collect()
    }

    /// With no node file, the code runs on this machine.
    fn of_run_nodes(&self, host: &Host) -> Vec<Arch> {
        if !self.nodes.is_empty() {
            return self.nodes.iter().flat_map(RunNode::archs).collect();
        }
        nodes::ask_this_machine(host, &[]).values().flat_map(Answer::archs).collect()
    }
}

/// `90a` for `sm_90a`.
fn number(arch: &Arch) -> Option<String> {
    let name = arch.processor().strip_prefix("sm_").filter(|_| arch.vendor() == Vendor::Nvidia);
    name.map(str::to_owned)
}
