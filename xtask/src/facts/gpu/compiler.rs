//! The device compiler, and the tools and OpenMP runtime that go with it.

use offconf_probes::compiler::Family;
use offconf_probes::llvm::{self, Clang, Needs};
use offconf_probes::{Candidate, Search};

use super::GpuFacts;
use super::wanted::Wanted;
use crate::error::Result;
use crate::facts::Inquiry;
use crate::facts::toolchain::Toolchain;

const LLVM_TOOLS: &[&str] = &[
    "llc",
    "opt",
    "ld.lld",
    "clang++",
    "clang-linker-wrapper",
    "clang-offload-wrapper",
    "clang-offload-packager",
    "llvm-offload-binary",
    "FileCheck",
    "not",
];

/// Fills in the facts about LLVM, and leaves the rest absent.
pub fn find(inquiry: Inquiry, toolchain: &Toolchain, wanted: &Wanted) -> Result<GpuFacts> {
    let host = inquiry.host;
    let clang = find_clang(inquiry, toolchain, wanted)?;
    let llvm_link = match (named(inquiry, "llvm-link"), clang.found()) {
        (Some(named), _) => {
            Search::first([named], |named| llvm::identify_tool(host, &named.path))?.required()
        }
        (None, Some(clang)) => llvm::find_linker(host, clang)?,
        (None, None) => Search::absent(),
    };
    let mut facts = GpuFacts { llvm_link, ..GpuFacts::default() };
    if let Some(clang) = clang.found() {
        let tool = |name: &&'static str| Some((*name, clang.tool(host, name)?));
        facts.llvm_tools = LLVM_TOOLS.iter().filter_map(tool).collect();
        facts.llvm_tools.extend(facts.llvm_link.found().map(|it| ("llvm-link", it.path.clone())));
        facts.openmp = wanted.openmp.then(|| llvm::find_openmp(host, &toolchain.target, clang));
    }
    Ok(GpuFacts { clang, ..facts })
}

fn find_clang(inquiry: Inquiry, toolchain: &Toolchain, wanted: &Wanted) -> Result<Search<Clang>> {
    let Inquiry { host, options, .. } = inquiry;
    if let Some(named) = named(inquiry, "clang") {
        return Ok(Search::first([named], |named| llvm::identify(host, &named.path))?.required());
    }

    // With no device library to build, the architectures are decided for the tests' own clang.
    let for_tests = named(inquiry, "test-cc").filter(|_| !wanted.bitcode);
    let search = Search::first(for_tests, |named| llvm::identify(host, &named.path))?;
    if search.found().is_some() {
        return Ok(search);
    }
    let needs = Needs {
        archs: wanted.archs.clone(),
        ptx: options.text("ptx").and_then(|ptx| ptx.parse().ok()),
        vendors: wanted.vendors.clone(),
        tools: wanted.tools.clone(),
        openmp: wanted.openmp,
    };
    let cc = toolchain.cc.as_ref().filter(|cc| cc.family == Family::Clang);
    // With `CC="ccache clang"` the program that is started is no compiler by itself.
    let cc = cc.map(|cc| if cc.args.is_empty() { &cc.path } else { &cc.driver }.as_path());
    Ok(llvm::choose(host, &toolchain.target, cc, &needs)?)
}

/// The program that an option names.
fn named(Inquiry { host, options, .. }: Inquiry, option: &str) -> Option<Candidate> {
    let name = options.text(option)?;
    Some(Candidate::new(host.which(name).unwrap_or_else(|| name.into()), format!("-D{option}")))
}
