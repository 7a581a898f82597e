//! Where the tests of a target run, and how they are compiled.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::gpu::{Arch, Ptx, Vendor};

use crate::backends::Backend;
use crate::decide::Decisions;
use crate::facts::Facts;
use crate::facts::needs::Suite;
use crate::facts::tests::Flang;
use crate::facts::toolchain::Linked;
use crate::options::Options;

/// Where the tests of a target run.
#[derive(Debug, Clone)]
pub struct Destination {
    pub name: String,
    pub triple: String,
    pub plugin: Option<String>,
    /// What the suite's model calls the back end. SYCL has names, and back ends, of its own.
    pub backend: String,
    /// Our back end for the same devices, if there is one.
    pub ours: Option<Backend>,
    pub vendor: Option<Vendor>,
    pub variant: Option<String>,
}

/// How tests are compiled and started.
#[derive(Debug, Default)]
pub struct Recipe {
    pub cc: Vec<String>,
    pub cxx: Vec<String>,
    /// What a suite's own config writes for itself, such as `-fopenmp-targets`.
    pub target_flags: Vec<String>,
    pub flags: Vec<String>,
    /// Further ones, which must not reach the code of another vendor.
    pub device_flags: Vec<String>,
    /// Those of `flags` that make the variant.
    pub variant_flags: Vec<String>,
    pub link_flags: Vec<String>,
    pub library_dirs: Vec<Utf8PathBuf>,
    /// Where clang is told to take the OpenMP device runtime's bitcode from.
    pub bitcode_dir: Option<Utf8PathBuf>,
    /// The toolkit and the highest PTX version that `flags` name.
    pub cuda_path: Option<Utf8PathBuf>,
    pub ptx: Option<Ptx>,
    pub archs: Vec<Arch>,
    /// Whether programs hold machine code, which no driver can compile for another GPU.
    pub exact_arch: bool,
    /// Variables that choose the device.
    pub selection: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
    pub features: Vec<String>,
    /// Links to make in the build directory, and where each leads.
    pub links: Vec<(String, String)>,
}

/// A recipe, or why the suite cannot be compiled.
pub type Attempt = Result<Recipe, String>;

impl Recipe {
    pub fn all_flags(&self) -> Vec<String> {
        [&self.device_flags[..], &self.flags].concat()
    }

    /// What stands for `all_flags` in Fortran. There is nothing if flang cannot build the variant.
    pub fn flags_for(&self, flang: &Flang) -> Option<Vec<String>> {
        if !self.variant_flags.iter().all(|flag| flang.takes(flag) || flag.starts_with("-W")) {
            return None;
        }
        let mut flags = self.all_flags();
        flags.retain(|flag| flang.takes(flag));
        let toolkit = self.hidden_toolkit(flang).filter(|_| flang.takes("-B"));
        flags.extend(toolkit.map(|toolkit| format!("-B{toolkit}/bin")));
        if let Some(ptx) = self.ptx.filter(|_| !flang.takes("--cuda-feature")) {
            flags.extend(
                ["-Xflang", "-target-feature", "-Xflang", &ptx.feature()].map(String::from),
            );
        }
        Some(flags)
    }

    /// What a link by flang needs besides: the toolkit, for clang's linker wrapper. From release 20
    /// on, that leaves the device link to clang.
    pub fn link_flag_for(&self, flang: &Flang) -> Option<String> {
        let for_clang = format!("--device-compiler={}=", Vendor::Nvidia.triple());
        let way = if flang.release < 20 { "" } else { &for_clang };
        Some(format!("-Wl,{way}--cuda-path={}", self.hidden_toolkit(flang)?))
    }

    /// Whether flang can find ptxas only on PATH.
    pub fn needs_ptxas_on_path(&self, flang: &Flang) -> bool {
        self.hidden_toolkit(flang).is_some() && !flang.takes("-B")
    }

    /// The toolkit, if flang has no flag for it.
    fn hidden_toolkit(&self, flang: &Flang) -> Option<&Utf8PathBuf> {
        self.cuda_path.as_ref().filter(|_| !flang.takes("--cuda-path"))
    }

    /// Adds the flags of another vendor's recipe, less those that both start with.
    pub fn merge(&mut self, other: &Recipe) {
        for (own, more) in
            [(&mut self.flags, &other.flags), (&mut self.link_flags, &other.link_flags)]
        {
            let shared = own.iter().zip(more).take_while(|(a, b)| a == b).count();
            own.extend_from_slice(&more[shared..]);
        }
        self.device_flags.extend_from_slice(&other.device_flags);
        self.cuda_path = self.cuda_path.take().or(other.cuda_path.clone());
        self.ptx = self.ptx.max(other.ptx);
    }
}

/// For host programs that drive the project's own plugins.
pub fn native(
    facts: &Facts,
    options: &Options,
    decisions: &Decisions,
    suite: &Suite,
    device: &Destination,
) -> Attempt {
    let mut recipe = for_host(facts, options)?;
    recipe.selection.extend(device.plugin.clone().map(|name| ("OFFCONF_PLUGIN".to_owned(), name)));
    let Some(vendor) = device.vendor else { return Ok(recipe) };
    recipe.archs = decisions.archs_of(vendor);
    recipe.exact_arch = match vendor {
        Vendor::Nvidia => false,
        Vendor::Amd => true,
    };
    if let Some(library) = &suite.device_library {
        if !decisions.bitcode.enabled {
            return Err(format!("`{library}` is not built: {}", decisions.bitcode.reason));
        }
        recipe.archs.retain(|arch| decisions.bitcode_of(library, arch).is_some());
        if recipe.archs.is_empty() {
            return Err(no_architecture(vendor));
        }
    }
    Ok(recipe)
}

/// For tests that are plain host programs.
pub fn for_host(facts: &Facts, options: &Options) -> Attempt {
    if facts.tests.cc.is_empty() {
        return Err("no C compiler was found; set -Dtest-cc".to_owned());
    }
    Ok(Recipe {
        cc: facts.tests.cc.clone(),
        cxx: facts.tests.cxx.clone(),
        link_flags: facts.toolchain.link_flags(Linked::Program, options),
        ..Recipe::default()
    })
}

pub fn no_architecture(vendor: Vendor) -> String {
    format!("no {vendor} architecture is built; add one to -Darch")
}
