//! Device libraries, and the files made of them.

use std::collections::BTreeMap;

use offconf_probes::gpu::{Arch, Ptx, Vendor};

use crate::options::Name;

#[derive(Debug, Clone, Default)]
pub struct DeviceLibrary {
    pub name: Name,
    /// For each vendor that it is built for, the name of its bitcode. One with no `{arch}` in it
    /// serves all of the vendor's architectures.
    pub file_names: BTreeMap<Vendor, String>,
    pub min_ptx: Option<Ptx>,
    pub cuda_headers: bool,
    pub libdevice: bool,
    pub rocm_libraries: bool,
    pub runs_opt: bool,
    pub emit: Vec<Form>,
    pub embed: Vec<Form>,
    /// The host targets that link it, each by its name and the place of the link.
    pub linked_by: Vec<Name>,
}

/// A file made of a device library for one architecture.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Bitcode,
    Ptx,
    Cubin,
    CodeObject,
    Package,
}

impl DeviceLibrary {
    pub fn builds_for(&self, vendor: Vendor) -> bool {
        self.file_names.contains_key(&vendor)
    }

    /// Where one of its forms is built, relative to the build directory.
    pub fn file(&self, arch: &Arch, form: Form) -> String {
        let (pattern, arch) = (&self.file_names[&arch.vendor()], in_file_name(arch));
        let name = pattern.replace("{arch}", &arch);
        let suffix = match form {
            Form::Bitcode => return format!("lib/{name}"),
            Form::Ptx => "ptx",
            Form::Cubin => "cubin",
            Form::CodeObject => "hsaco",
            Form::Package => "offload",
        };
        let stem = name.strip_suffix(".bc").unwrap_or(&name);
        if pattern.contains("{arch}") {
            format!("lib/{stem}.{suffix}")
        } else {
            format!("lib/{stem}-{arch}.{suffix}")
        }
    }
}

/// What LLVM calls a vendor in the names of files and flags.
pub fn llvm_family(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => "nvptx",
        Vendor::Amd => "amdgpu",
    }
}

/// A colon would split the name in depfiles and search paths.
pub fn in_file_name(arch: &Arch) -> String {
    arch.as_str().replace(':', "_")
}

impl Form {
    pub const ALL: [Form; 5] =
        [Form::Bitcode, Form::Ptx, Form::Cubin, Form::CodeObject, Form::Package];

    pub fn name(self) -> &'static str {
        ["bitcode", "ptx", "cubin", "code-object", "package"][self as usize]
    }

    pub fn exists_for(self, vendor: Vendor) -> bool {
        match self {
            Form::Bitcode | Form::Package => true,
            Form::Ptx | Form::Cubin => vendor == Vendor::Nvidia,
            Form::CodeObject => vendor == Vendor::Amd,
        }
    }
}
