//! The CUDA toolkit and ROCm.

use std::cell::RefCell;
use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_cmake::project::toolchain::machine::{CudaToolkit, Rocm};
use offconf_cmake::{Error, Result};
use offconf_probes::cuda::{FALLBACK_HEADER, Toolkit};
use offconf_probes::host::Command;
use offconf_probes::libraries::Library;
use offconf_probes::{Candidate, Host, Target, Triple, cuda, hip};

use super::no_answer;
use crate::facts::named;
use crate::options::{Options, opt};

/// What is named, and the processor that it is for.
type Question = (Option<String>, String);

pub struct Toolkits {
    /// From `-Dcuda-root`, or else from `-Dcuda-compiler`.
    cuda_roots: Vec<Candidate>,
    flavour: Option<String>,
    rocm_roots: Vec<Candidate>,
    build: Utf8PathBuf,
    /// A large project asks in each of its folders.
    answers: RefCell<BTreeMap<Question, Option<CudaToolkit>>>,
    /// Each that was found, the latest last.
    found: RefCell<Vec<Toolkit>>,
}

impl Toolkits {
    pub fn new(host: &Host, options: &Options, build: &Utf8Path) -> Toolkits {
        let mut cuda_roots = named::folders(options, opt::CUDA_ROOT);
        let compiler = options.get(opt::CUDA_COMPILER);
        if let Some(nvcc) = compiler.iter().find(|word| word.ends_with("nvcc"))
            && cuda_roots.is_empty()
        {
            let origin = options.origin(opt::CUDA_COMPILER).to_string();
            cuda_roots.extend(host.which(nvcc).map(|nvcc| Candidate::new(nvcc, origin)));
        }
        Toolkits {
            cuda_roots,
            flavour: options.get(opt::CUDA_TARGET),
            rocm_roots: named::folders(options, opt::ROCM_ROOT),
            build: build.to_owned(),
            answers: RefCell::default(),
            found: RefCell::default(),
        }
    }

    /// The CUDA toolkit that was found last.
    pub fn latest(&self) -> Option<Toolkit> {
        self.found.borrow().last().cloned()
    }

    pub fn stub_folders(&self) -> Vec<Utf8PathBuf> {
        let found = self.found.borrow();
        let stubs = found.iter().flat_map(|toolkit| &toolkit.stubs);
        stubs.filter_map(|stub| stub.parent()).unique().map(Utf8Path::to_owned).collect()
    }

    pub fn cuda(
        &self,
        host: &Host,
        named: Option<&str>,
        processor: &str,
    ) -> Result<Option<CudaToolkit>> {
        let question = (named.map(str::to_owned), processor.to_owned());
        if let Some(answer) = self.answers.borrow().get(&question) {
            return Ok(answer.clone());
        }
        let answer = self.search_cuda(host, named, &target_of(processor))?;
        self.answers.borrow_mut().insert(question, answer.clone());
        Ok(answer)
    }

    fn search_cuda(
        &self,
        host: &Host,
        named: Option<&str>,
        target: &Target,
    ) -> Result<Option<CudaToolkit>> {
        let mut places = match named {
            Some(path) => vec![Candidate::new(path, "the project")],
            None => self.cuda_roots.clone(),
        };
        for place in places.iter_mut().filter(|place| host.is_file(&place.path)) {
            let root = cuda::root_around(host, target, &place.path).map_err(no_answer)?;
            place.path = root.unwrap_or_else(|| place.path.join("../.."));
        }
        let search = cuda::find_toolkit_for(host, target, &places, self.flavour.as_deref());
        let mut search = search.map_err(no_answer)?;
        if let Some(fault) = search.fault().filter(|_| named.is_none()) {
            return Err(Error::new(fault));
        }
        cuda::ask_release(host, &mut search).map_err(no_answer)?;
        let Some((toolkit, origin)) = search.found().zip(search.origin()) else { return Ok(None) };
        self.found.borrow_mut().push(toolkit.clone());
        let exact = toolkit.nvcc.as_ref().and_then(|nvcc| {
            let said = host.ask(&Command::new(nvcc).args(["--version"])).ok()?.stdout;
            Some(said.split_once(", V")?.1.split_whitespace().next()?.to_owned())
        });
        let text = |path: &Option<Utf8PathBuf>| path.as_ref().map(ToString::to_string);
        let texts = |paths: Vec<Utf8PathBuf>| paths.into_iter().map(String::from).collect();
        let stubs = toolkit.stubs.iter().filter_map(|stub| stub.parent()).unique();
        Ok(Some(CudaToolkit {
            root: toolkit.root.to_string(),
            nvcc: text(&toolkit.nvcc),
            include_dir: text(&toolkit.include_dir),
            library_dir: text(&toolkit.library_dir),
            more_include_dirs: texts(toolkit.include_dirs(host, target)),
            more_library_dirs: texts(toolkit.library_dirs(host, target)),
            stub_dirs: stubs.map(ToString::to_string).collect(),
            version: exact.or_else(|| toolkit.version.as_ref().map(ToString::to_string)),
            origin: origin.to_string(),
            is_named: !places.is_empty(),
        }))
    }

    /// The toolkit's root, or else a tree of links to its pieces.
    pub fn path_for_clang(&self, host: &Host, root: &str) -> Result<String> {
        let found = self.found.borrow();
        let Some(toolkit) = found.iter().rfind(|toolkit| toolkit.root == root) else {
            return Ok(root.to_owned());
        };
        let tree = toolkit.clang_path(&self.stand_ins(toolkit));
        if !toolkit.suits_clang && !tree.exists() {
            toolkit
                .make_tree(tree.as_std_path())
                .map_err(|cause| Error::io("make", tree.as_std_path(), cause))?;
        }
        host.is_dir(&tree);
        Ok(tree.into())
    }

    /// What gets clang past the headers that a small toolkit lacks.
    pub fn header_flags_for_clang(&self) -> Result<Vec<String>> {
        let Some(toolkit) = self.latest() else { return Ok(Vec::new()) };
        let header = self.stand_ins(&toolkit).join(FALLBACK_HEADER);
        let folder = header.parent().unwrap_or(&self.build);
        if !header.exists() {
            let written =
                std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&header, ""));
            written.map_err(|cause| Error::io("write", header.as_std_path(), cause))?;
        }
        Ok(vec![format!("-idirafter{folder}")])
    }

    /// The folder for what we make on a toolkit's behalf. Another toolkit gets another, and so
    /// other commands.
    fn stand_ins(&self, toolkit: &Toolkit) -> Utf8PathBuf {
        let digest = blake3::hash(format!("{:?}", toolkit.clang_folders()).as_bytes());
        self.build.join(".offconf/toolkits").join(&digest.to_hex()[..8])
    }

    pub fn hip_runtime(
        &self,
        host: &Host,
        named: Option<&str>,
        target: &Target,
    ) -> Result<Option<Library>> {
        let places = match named {
            Some(path) if self.rocm_roots.is_empty() => vec![Candidate::new(path, "the project")],
            _ => self.rocm_roots.clone(),
        };
        let search = hip::find_runtime(host, target, &places);
        match search.fault().filter(|_| !self.rocm_roots.is_empty()) {
            Some(fault) => Err(Error::new(fault)),
            None => Ok(search.found().cloned()),
        }
    }

    pub fn rocm(&self, host: &Host, named: Option<&str>, processor: &str) -> Result<Option<Rocm>> {
        let runtime = self.hip_runtime(host, named, &target_of(processor))?;
        let Some(runtime) = runtime else { return Ok(None) };
        let (Some(root), Some(folder)) = (&runtime.prefix, runtime.path.parent()) else {
            return Ok(None);
        };
        let compilers = hip::compilers(host, &runtime).map_err(no_answer)?;
        Ok(Some(Rocm {
            root: root.to_string(),
            library_dir: folder.to_string(),
            compilers: compilers.into_iter().map(|clang| clang.path.into()).collect(),
        }))
    }
}

/// As far as `CMAKE_SYSTEM_PROCESSOR` tells, before any compiler is asked.
fn target_of(processor: &str) -> Target {
    let native = Target::native();
    match Triple::parse(processor) {
        Ok(triple) if triple.cpu() != native.triple.cpu() => {
            Target { triple, cross: true, ..native }
        }
        _ => native,
    }
}
