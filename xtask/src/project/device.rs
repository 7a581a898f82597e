//! Device libraries: sources that become one bitcode file for each architecture or vendor.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_probes::Target;
use offconf_probes::gpu::{Arch, Ptx};
use offconf_probes::llvm::Clang;

use super::named::Named;
pub use crate::facts::needs::{Form, in_file_name};

#[derive(Debug)]
pub struct DeviceLibrary {
    pub name: Named,
    /// The folder that relative sources start at.
    pub source_dir: String,
    /// Outputs that must exist before its sources are compiled.
    pub after: Vec<String>,
    /// Whether its C and C++ are OpenMP device code.
    pub openmp: bool,
    /// Whether a vendor's builds share one bitcode file, which names no architecture.
    pub per_vendor: bool,
    /// The file of the symbols that stay visible.
    pub exports: Option<String>,
    /// Arguments for a run of `opt` over the merged bitcode.
    pub opt: Vec<String>,
    pub builds: Vec<ArchBuild>,
    pub embedding: Option<Embedding>,
}

/// A device library for one architecture.
#[derive(Debug)]
pub struct ArchBuild {
    pub arch: Arch,
    pub ptx: Option<Ptx>,
    /// The version of AMD's code objects, where clang's own will not do.
    pub code_object: Option<u32>,
    pub sources: Vec<String>,
    /// Those of the project, which follow the ones that choose the target.
    pub flags: Vec<String>,
    /// Bitcode is always among them.
    pub files: BTreeMap<Form, String>,
    pub tools: DeviceTools,
}

/// A tool that is missing here is one that no file of the build needs.
#[derive(Debug)]
pub struct DeviceTools {
    pub clang: Clang,
    pub llvm_link: Utf8PathBuf,
    pub opt: Option<Utf8PathBuf>,
    pub ptxas: Option<Utf8PathBuf>,
    pub lld: Option<Utf8PathBuf>,
    pub packager: Option<Utf8PathBuf>,
    /// libdevice, or ROCm's libraries for this architecture, if the project links them.
    pub vendor_libraries: Vec<Utf8PathBuf>,
    /// The flags that give CUDA sources the toolkit's headers, if the project wants them.
    pub cuda_headers: Vec<String>,
    /// The machine that device code shares its types with.
    pub host: Target,
    /// What makes this clang build for that machine.
    pub host_flags: Vec<String>,
}

/// The host objects that hold a library's device code.
#[derive(Debug)]
pub struct Embedding {
    pub forms: Vec<Form>,
    pub archive: String,
    pub archiver: String,
    /// The host's C compiler with its flags, and the programs that it runs.
    pub compiler: Vec<String>,
    pub compiler_tools: Vec<String>,
}

impl DeviceLibrary {
    /// Every file that is made of it, once.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.builds.iter().flat_map(|build| build.files.values()).unique()
    }

    /// Each file that goes into a host object.
    pub fn embedded(&self) -> impl Iterator<Item = (&ArchBuild, Form, &str)> {
        self.builds.iter().flat_map(move |build| {
            let files = build.files.iter().filter(|(form, _)| self.embeds(**form));
            files.map(move |(form, file)| (build, *form, file.as_str()))
        })
    }

    /// Position-independent host objects: one for each package, and the table of the other forms.
    pub fn host_objects(&self) -> Vec<String> {
        let packages = self.embedded().filter(|(_, form, _)| *form == Form::Package);
        let table = self.table_source().map(|source| format!("{source}.o"));
        packages.map(|(.., file)| self.package_object(file)).chain(table).collect()
    }

    pub fn package_object(&self, package: &str) -> String {
        format!("obj/{}/{}.o", self.name.name, package.trim_start_matches("lib/"))
    }

    /// The C file that lists its images, if it has any.
    pub fn table_source(&self) -> Option<String> {
        self.embedding.as_ref().filter(|embedding| embedding.forms != [Form::Package])?;
        Some(format!("obj/{}/images.c", self.name.name))
    }

    /// The folder of that table's header.
    pub fn header_folder(&self) -> Option<String> {
        self.table_source().map(|_| format!("obj/{}/include", self.name.name))
    }

    fn embeds(&self, form: Form) -> bool {
        self.embedding.as_ref().is_some_and(|embedding| embedding.forms.contains(&form))
    }
}

impl DeviceTools {
    pub fn clang_files(&self) -> Vec<String> {
        vec![self.clang.path.to_string(), self.clang.binary.to_string()]
    }
}
