//! The device compiler, and the tools and OpenMP runtime that go with it.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::compiler::Family;
use offconf_probes::llvm::{self, Clang, Needs, OpenMp, Tool};
use offconf_probes::{Host, Search};

use crate::error::Result;
use crate::facts::named;
use crate::facts::toolchain::Toolchain;
use crate::languages::Language;
use crate::options::{Options, opt};

const TOOLS: &[&str] = &["opt", "ld.lld", "clang-offload-packager", "llvm-offload-binary"];

/// The fields of [`super::GpuFacts`] that go with one clang.
#[derive(Clone, Default)]
pub struct Llvm {
    pub clang: Search<Clang>,
    pub llvm_link: Search<Tool>,
    pub llvm_tools: BTreeMap<&'static str, Utf8PathBuf>,
    pub openmp: Option<OpenMp>,
}

pub fn find_llvm(
    host: &Host,
    options: &Options,
    toolchain: &Toolchain,
    needs: &Needs,
    only_for_tests: bool,
) -> Result<Llvm> {
    let clang = find_clang(host, options, toolchain, needs, only_for_tests)?;
    let mut found = Llvm::default();
    if let Some(clang) = clang.found() {
        let tool = |name: &&'static str| Some((*name, clang.tool(host, name)?));
        found.llvm_tools = TOOLS.iter().filter_map(tool).collect();
        if needs.openmp {
            found.openmp = Some(llvm::find_openmp(host, &toolchain.target, clang));
        }
    }
    let named = named::candidate(host, options, opt::LLVM_LINK);
    found.llvm_link = llvm::linker(host, named, clang.found())?;
    Ok(Llvm { clang, ..found })
}

fn find_clang(
    host: &Host,
    options: &Options,
    toolchain: &Toolchain,
    needs: &Needs,
    only_for_tests: bool,
) -> Result<Search<Clang>> {
    if let Some(named) = named::candidate(host, options, opt::CLANG) {
        return Ok(llvm::named(host, named)?);
    }
    // With no device library to build, the architectures are decided for the tests' own clang.
    if only_for_tests && let Some(named) = named::candidate(host, options, opt::TEST_CC) {
        let search = llvm::named(host, named)?;
        if search.found().is_some() {
            return Ok(search);
        }
    }
    let cc = toolchain.compiler_if_any(Language::C).filter(|cc| cc.family == Family::Clang);
    // With `CC="ccache clang"` the program that is started is no compiler by itself.
    let cc = cc.map(|cc| if cc.args.is_empty() { &cc.path } else { &cc.driver }.as_path());
    Ok(llvm::choose(host, &toolchain.target, cc, needs)?)
}
