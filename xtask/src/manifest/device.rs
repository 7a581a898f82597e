//! Device libraries.

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_probes::gpu::{Ptx, Vendor};

use super::install::{self, Placement};
use super::settings::Usage;
use super::shape::{Key, Shape, TEXTS};
use super::sources::SourceTree;
use super::table::Table;
use super::{Text, names};
use crate::facts::needs::{Form, llvm_family};
use crate::languages::{Language, is_header};

const VENDORS: [(&str, Vendor); 2] = [("nvidia", Vendor::Nvidia), ("amd", Vendor::Amd)];
const FORMS: Shape =
    Shape::List(&Shape::Choice(&["bitcode", "ptx", "cubin", "code-object", "package"]));

const PART: &[Key] = &[
    Key::new(
        "sources",
        TEXTS,
        "Files or globs. `.cu` and `.hip` are CUDA on NVIDIA and HIP on AMD.",
    ),
    Key::new("includes", TEXTS, "Header folders."),
    Key::new("defines", TEXTS, "Macros, as `NAME` or `NAME=value`. `{arch}` is filled in."),
    Key::new("flags", TEXTS, "Compiler flags. `{arch}` is filled in."),
    Key::new(
        "file-name",
        Shape::Text,
        "The bitcode's name, with `{arch}` in it, or `{vendor}` under `per-vendor`. \
         Default: `lib<name>-{arch}.bc`.",
    ),
];
const WHOLE: &[Key] = &[
    Key::new(
        "vendors",
        Shape::List(&Shape::Choice(&["nvidia", "amd"])),
        "Whose architectures it is built for. Default: both.",
    ),
    Key::new("nvidia", Shape::Table(PART), "Additions for NVIDIA architectures."),
    Key::new("amd", Shape::Table(PART), "Additions for AMD architectures."),
    Key::new("needs", TEXTS, "Generators, targets and groups to build before it."),
    Key::new("openmp", Shape::Bool, "Compiles its C and C++ as OpenMP device code."),
    Key::new(
        "per-vendor",
        Shape::Bool,
        "Builds one bitcode file for all of a vendor's architectures.",
    ),
    Key::new("min-ptx", Shape::Text, "The lowest PTX version that its code needs."),
    Key::new("cuda-headers", Shape::Bool, "Gives its CUDA sources the toolkit's headers."),
    Key::new("libdevice", Shape::Bool, "Links the functions of NVIDIA's libdevice that it calls."),
    Key::new("rocm-libraries", Shape::Bool, "Links those of ROCm's device libraries on AMD."),
    Key::new(
        "internalize",
        Shape::Text,
        "A file of the symbols that stay visible, one name or pattern on each line.",
    ),
    Key::new("opt", TEXTS, "Arguments for a run of `opt` over the merged bitcode."),
    Key::new("emit", FORMS, "Forms to make beside bitcode."),
    Key::new("embed", FORMS, "Forms to put in a static library that host targets can link."),
    Key::new("archive-name", Shape::Text, "That library's name. Default: `lib<name>.a`."),
    Key::new("install", install::OF_DEVICE_LIBRARY, "Whether and where its files are installed."),
];

pub const SHAPE: Shape = Shape::Named(&Shape::Joined(&[PART, WHOLE]));

#[derive(Debug)]
pub struct DeviceLibrary {
    pub name: Text,
    /// The folder of its manifest under the build directory.
    pub home: Utf8PathBuf,
    pub needs: Vec<Text>,
    common: Part,
    /// The vendors that it is built for, each with its additions.
    vendors: Vec<(Vendor, Part)>,
    pub openmp: bool,
    pub per_vendor: bool,
    pub min_ptx: Option<Ptx>,
    pub cuda_headers: bool,
    pub libdevice: bool,
    pub rocm_libraries: bool,
    pub internalize: Option<Text>,
    pub opt: Vec<String>,
    pub emit: Vec<Form>,
    pub embed: Vec<Form>,
    archive_name: Option<Text>,
    pub install: Placement,
}

/// The keys that can also be given for one vendor.
#[derive(Debug, Default)]
pub struct Part {
    pub sources: Vec<Text>,
    pub usage: Usage,
    file_name: Option<Text>,
}

impl DeviceLibrary {
    pub fn builds_for(&self, vendor: Vendor) -> bool {
        self.parts(vendor).any(|part| !part.sources.is_empty())
    }

    /// The common part and then the vendor's, or neither if it is not built for that vendor.
    pub fn parts(&self, vendor: Vendor) -> impl Iterator<Item = &Part> {
        let own = self.vendors.iter().filter(move |(known, _)| *known == vendor);
        own.flat_map(|(_, part)| [&self.common, part])
    }

    /// The name of its bitcode for a vendor, with `{arch}` in it unless it is `per_vendor`.
    pub fn file_pattern(&self, vendor: Vendor) -> String {
        let pattern = match self.parts(vendor).filter_map(|part| part.file_name.as_ref()).last() {
            Some(pattern) => pattern.value.clone(),
            None if self.per_vendor => format!("lib{}-{{vendor}}.bc", self.name.value),
            None => format!("lib{}-{{arch}}.bc", self.name.value),
        };
        pattern.replace("{vendor}", llvm_family(vendor))
    }

    /// Each file must have a name of its own, and one for a whole vendor can know no architecture.
    fn check_files(&self, table: &Table) {
        let parts = || self.vendors.iter().map(|(_, part)| part).chain([&self.common]);
        for name in parts().filter_map(|part| part.file_name.as_ref()) {
            if name.value.contains("{arch}") && self.per_vendor {
                let error = name.error("a `per-vendor` library has no file for each architecture");
                table.report(error.help("write `{vendor}` in place of `{arch}`"));
            } else if !name.value.contains("{arch}") && !self.per_vendor {
                let error = name.error("every architecture would get this one file");
                table.report(error.help("put `{arch}` in the name, or set `per-vendor = true`"));
            }
        }
        if !self.per_vendor {
            return;
        }
        let refuse = |at: &Text, what: &str| {
            let error = at.error(format!("{what} needs an architecture"));
            table.report(error.help("leave it out, or build the library without `per-vendor`"));
        };
        for source in parts().flat_map(|part| &part.sources) {
            if matches!(Language::of(source.as_str()), Some(Language::Cuda | Language::Hip)) {
                refuse(source, source.as_str());
            }
        }
        if self.rocm_libraries {
            refuse(&self.name, "`rocm-libraries`");
        }
        if parts().flat_map(|part| part.usage.args()).any(|flag| flag.contains("{arch}")) {
            refuse(&self.name, "`{arch}` in a flag or macro");
        }
        if Vendor::ALL.iter().all(|vendor| self.builds_for(*vendor))
            && Vendor::ALL.iter().map(|vendor| self.file_pattern(*vendor)).all_equal()
        {
            let error = self.name.error("both vendors would get one file");
            table.report(error.help("put `{vendor}` in `file-name`"));
        }
    }

    /// The static library of its embedded forms, if it has any.
    pub fn archive(&self) -> Option<String> {
        match &self.archive_name {
            _ if self.embed.is_empty() => None,
            Some(name) => Some(format!("lib/{}", name.value)),
            None => Some(format!("lib/lib{}.a", self.name.value)),
        }
    }
}

pub fn read(name: Text, table: &Table, tree: &SourceTree) -> DeviceLibrary {
    let chosen = table.strings("vendors");
    let mut vendors = Vec::new();
    for (key, vendor) in VENDORS {
        if !table.has("vendors") || chosen.iter().any(|name| name == key) {
            let part = table.table(key).map(|own| read_part(&own, tree));
            vendors.push((vendor, part.unwrap_or_default()));
        }
    }
    let has_sources = |table: &Table| table.has("sources");
    if !has_sources(table)
        && !VENDORS.iter().filter_map(|(key, _)| table.table(key)).any(|own| has_sources(&own))
    {
        let error = name.error(format!("device library `{}` has no `sources`", name.value));
        table.report(error.help("add `sources`: files or globs"));
    }
    let forms = |key| {
        let names = table.strings(key);
        Form::ALL.into_iter().filter(|form| names.iter().any(|name| name == form.name())).collect()
    };
    let library = DeviceLibrary {
        name,
        home: table.file.home.clone(),
        needs: names::read(table, "needs", &names::BUILDABLE),
        common: read_part(table, tree),
        vendors,
        openmp: table.bool("openmp").unwrap_or(false),
        per_vendor: table.bool("per-vendor").unwrap_or(false),
        min_ptx: table.text("min-ptx").and_then(|text| {
            table.keep(text.value.parse().map_err(|reason: String| text.error(reason)))
        }),
        cuda_headers: table.bool("cuda-headers").unwrap_or(false),
        libdevice: table.bool("libdevice").unwrap_or(false),
        rocm_libraries: table.bool("rocm-libraries").unwrap_or(false),
        internalize: tree.files(table, "internalize").pop(),
        opt: table.strings("opt"),
        emit: forms("emit"),
        embed: forms("embed"),
        archive_name: install::file_name(table, "archive-name"),
        install: Placement::read(table),
    };
    library.check_files(table);
    library
}

fn read_part(table: &Table, tree: &SourceTree) -> Part {
    let file_name = install::file_name(table, "file-name");
    let mut sources = tree.files(table, "sources");
    sources.retain(|source| is_compiled(source, table));
    Part { sources, usage: Usage::private(table), file_name }
}

/// Headers may be listed, and are passed over.
fn is_compiled(source: &Text, table: &Table) -> bool {
    let is_compiled = Language::of(source.as_str())
        .is_some_and(|it| !matches!(it, Language::Assembly | Language::Fortran));
    if !is_compiled && !is_header(source.as_str()) {
        let error = source.error(format!("{} cannot be compiled to bitcode", source.value));
        table.report(error.help("device libraries take C, C++, CUDA and HIP"));
    }
    is_compiled
}
