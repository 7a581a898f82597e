//! The device compiler, and the tools and OpenMP runtime that go with it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::Search;
use offconf_probes::compiler::Family;
use offconf_probes::compiler::gpu::cures;
use offconf_probes::cuda::Toolkit;
use offconf_probes::llvm::{self, Clang, OpenMp, Tool};

use super::cuda_compiler::try_headers;
use super::needs::LlvmNeeds;
use super::programs::Bench;
use crate::error::Result;
use crate::facts::named;
use crate::languages::Language;
use crate::options::opt;

const TOOLS: &[&str] = &["opt", "ld.lld", "clang-offload-packager", "llvm-offload-binary"];

/// The fields of [`super::GpuFacts`] that go with one clang.
#[derive(Clone, Default)]
pub struct Llvm {
    pub clang: Search<Clang>,
    pub llvm_link: Search<Tool>,
    pub llvm_tools: BTreeMap<&'static str, Utf8PathBuf>,
    pub openmp: Option<OpenMp>,
    pub cures: Vec<String>,
    pub remedies: Vec<String>,
    pub header_fault: Option<String>,
}

/// `toolkit` is given if the clang must read its headers.
pub fn find_llvm(bench: Bench, needs: &LlvmNeeds, toolkit: Option<&Toolkit>) -> Result<Llvm> {
    let Bench { host, options, toolchain, .. } = bench;
    let toolkit = toolkit.filter(|toolkit| toolkit.include_dir.is_some());
    let header_fault = |clang: &Clang| -> offconf_probes::Result<_> {
        let Some(toolkit) = toolkit else { return Ok(None) };
        let what =
            format!("clang {} cannot read the headers of {}", clang.version, toolkit.describe());
        Ok(try_headers(bench, clang, toolkit)?.err().map(|fault| format!("{what}: {fault}")))
    };
    let passed_over = RefCell::new(Vec::new());
    let clang = find_clang(bench, needs, |clang| {
        let fault = header_fault(clang)?;
        let lacks = fault.as_ref().map(|_| "support for the toolkit's headers".to_owned());
        passed_over.borrow_mut().extend(fault);
        Ok(lacks)
    })?;

    let mut found = Llvm::default();
    if let Some(clang) = clang.found() {
        let tool = |name: &&'static str| Some((*name, clang.tool(host, name)?));
        found.llvm_tools = TOOLS.iter().filter_map(tool).collect();
        if needs.clang.openmp {
            found.openmp = Some(llvm::find_openmp(host, &toolchain.target, clang));
        }
        let cures = cures(host, clang, &toolchain.clang_flags)?;
        (found.cures, found.remedies) = (cures.flags, cures.reasons);
        found.header_fault = header_fault(clang)?;
        let first = passed_over.take().into_iter().next().filter(|_| found.header_fault.is_none());
        found.remedies.extend(first.map(|fault| format!("it is taken because {fault}")));
    }
    let named = named::candidate(host, options, opt::LLVM_LINK);
    found.llvm_link = llvm::linker(host, named, clang.found())?;
    Ok(Llvm { clang, ..found })
}

fn find_clang(
    bench: Bench,
    needs: &LlvmNeeds,
    trial: impl Fn(&Clang) -> offconf_probes::Result<Option<String>>,
) -> Result<Search<Clang>> {
    let Bench { host, options, toolchain, .. } = bench;
    if let Some(named) = named::candidate(host, options, opt::CLANG) {
        return Ok(llvm::named(host, named)?);
    }
    // With no device library to build, the architectures are decided for the tests' own clang.
    if needs.only_for_tests
        && let Some(named) = named::candidate(host, options, opt::TEST_CC)
    {
        let search = llvm::named(host, named)?;
        if search.found().is_some() {
            return Ok(search);
        }
    }
    let cc = toolchain.compiler_if_any(Language::C).filter(|cc| cc.family == Family::Clang);
    // With `CC="ccache clang"` the program that is started is no compiler by itself.
    let cc = cc.map(|cc| if cc.args.is_empty() { &cc.path } else { &cc.driver }.as_path());
    Ok(llvm::choose_by_trial(host, &toolchain.target, cc, &needs.clang, trial)?)
}
