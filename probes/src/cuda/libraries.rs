//! The libraries of a toolkit, such as cuBLAS, in each of its layouts.

use camino::Utf8PathBuf;
use itertools::Itertools;

use super::driver::STUBS;
use super::layout::Inspector;
use super::{CCCL, Toolkit, find_driver_library};
use crate::libraries::{System, elf, folders_of, judge};
use crate::packages::{Package, Query};
use crate::{Candidate, Host, Result, Search, Target, Verdict, Version};

/// What the names of NVIDIA's libraries start with.
const FAMILIES: &str = "cublas cuda cufft cufile culibos cupti curand cusolver cusparse npp \
                        nvblas nvfatbin nvidia-ml nvjitlink nvjpeg nvml nvptxcompiler nvrtc \
                        nvtoolsext";

/// Those that are headers alone, each with a header that shows it is installed.
const HEADERS_ALONE: &[(&str, &str)] = &[
    ("thrust", "thrust/version.h"),
    ("cub", "cub/version.cuh"),
    ("cccl", "cuda/std/version"),
    ("nvtx3", "nvtx3/nvToolsExt.h"),
];

/// What an archive calls in other archives, which no file states. Older toolkits lack some.
const STATIC_NEEDS: &[(&str, &str)] = &[
    ("cublas", "cublasLt culibos"),
    ("cusolver", "cusolver_lapack cusolver_metis metis cusparse cublas"),
    ("cusparse", "nvJitLink culibos"),
    ("cublasLt", "culibos"),
    ("cufft", "culibos"),
    ("curand", "culibos"),
    ("nvjpeg", "culibos"),
    ("nvrtc", "nvrtc-builtins nvptxcompiler"),
    ("nvJitLink", "nvptxcompiler"),
];

/// Whether a library of this name would be a part of a toolkit.
pub fn is_toolkit_library(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    FAMILIES.split_whitespace().any(|family| name.starts_with(family))
}

impl Toolkit {
    /// The folders whose `include` and `lib` hold its headers and libraries for the target.
    pub fn prefixes(&self, host: &Host, target: &Target) -> Vec<Utf8PathBuf> {
        let system = System::for_gpus(host, target);
        Inspector { system, flavour: self.flavour.as_deref() }.prefixes(self)
    }

    /// Every folder of its libraries. None is a folder of stubs.
    pub fn library_dirs(&self, host: &Host, target: &Target) -> Vec<Utf8PathBuf> {
        let prefixes = self.prefixes(host, target);
        let others = prefixes.iter().flat_map(|prefix| folders_of(prefix, target));
        distinct(host, target, self.library_dir.iter().cloned().chain(others))
    }

    /// Every folder of its headers, starting with that of `cuda.h`.
    pub fn include_dirs(&self, host: &Host, target: &Target) -> Vec<Utf8PathBuf> {
        let others = self.prefixes(host, target).into_iter().map(|prefix| prefix.join("include"));
        // The top of a conda prefix has the headers of every other package.
        let is_shared = |folder: &Utf8PathBuf| *folder == self.root.join("include");
        let folders = self.include_dir.iter().cloned().chain(others.filter(|it| !is_shared(it)));
        distinct(host, target, folders.flat_map(|folder| [folder.clone(), folder.join(CCCL)]))
    }
}

/// Those that exist, each under the first of its names.
fn distinct(
    host: &Host,
    target: &Target,
    folders: impl Iterator<Item = Utf8PathBuf>,
) -> Vec<Utf8PathBuf> {
    let system = System::for_gpus(host, target);
    let present = folders.filter_map(|folder| system.folder(folder));
    present.unique_by(|folder| system.resolve(folder)).collect()
}

/// The named libraries with those that they need, and the toolkit's headers. `cuda` and `nvml`
/// belong to the driver, and give its stubs.
pub fn find_libraries(
    query: Query,
    toolkit: &Toolkit,
    names: &[String],
) -> Result<Search<Package>> {
    let Query { host, target, .. } = query;
    let shelf = Shelf {
        system: System::for_gpus(host, target),
        folders: toolkit.library_dirs(host, target),
        includes: toolkit.include_dirs(host, target),
        driver: find_driver_library(host, target, Some(toolkit))?.found().map(|it| it.path.clone()),
    };
    Ok(Search::first_by_files([Candidate::new(&toolkit.root, "the toolkit")], |_| {
        let version = toolkit.version.as_ref().map(ToString::to_string);
        query.version.judge(version.as_deref())?;
        let mut package = Package { version, ..Package::at(&toolkit.root) };
        shelf.includes.iter().for_each(|folder| package.include(query, folder));
        let mut files = Vec::new();
        for name in names {
            files.extend(shelf.files_of(name, query.prefers_static)?);
        }
        let has_archives = files.iter().any(|file| file.extension() == Some("a"));
        if has_archives && !names.iter().any(|name| name.starts_with("cudart")) {
            files.extend(shelf.archive("cudart"));
        }
        // An archive must come after the last that calls it.
        let files: Vec<_> = files.into_iter().rev().unique().collect();
        files.into_iter().rev().for_each(|file| package.link(file));
        if has_archives {
            package
                .link_flags
                .extend(["-lstdc++", "-lm", "-lrt", "-pthread", "-ldl"].map(Into::into));
        }
        Ok(package)
    }))
}

struct Shelf<'a> {
    system: System<'a>,
    folders: Vec<Utf8PathBuf>,
    includes: Vec<Utf8PathBuf>,
    driver: Option<Utf8PathBuf>,
}

impl Shelf<'_> {
    fn files_of(&self, name: &str, prefers_static: bool) -> Verdict<Vec<Utf8PathBuf>> {
        if let Some((_, header)) = HEADERS_ALONE.iter().find(|(known, _)| *known == name) {
            let has_it = |folder: &Utf8PathBuf| self.system.file(folder.join(header)).is_some();
            let found = self.includes.iter().any(has_it);
            return if found { Ok(Vec::new()) } else { Err(format!("it has no {header}")) };
        }
        let files = match (name, name.strip_suffix("_static")) {
            ("cuda" | "cuda_driver", _) => self.driver.clone().map(|stub| vec![stub]),
            ("nvml" | "nvidia-ml", _) => {
                self.file(&format!("{STUBS}/libnvidia-ml.so")).map(|stub| vec![stub])
            }
            (_, Some(name)) => self.archives(name),
            _ if prefers_static => self.archives(name).or_else(|| self.shared(name)),
            _ => self.shared(name).or_else(|| self.archives(name)),
        };
        files.ok_or_else(|| format!("it has no lib{name}; it has {}", self.names().join(", ")))
    }

    fn file(&self, name: &str) -> Option<Utf8PathBuf> {
        self.folders.iter().find_map(|folder| self.system.file(folder.join(name)))
    }

    /// Wheels have only the numbered name. They also keep what a library needs in other folders,
    /// where the linker would not look.
    fn shared(&self, name: &str) -> Option<Vec<Utf8PathBuf>> {
        let System { host, target, .. } = self.system;
        let plain = format!("lib{name}.so");
        let numbered = || {
            let names = self.folders.iter().flat_map(|folder| self.system.list(folder));
            let numbered = names.filter(|other| other.starts_with(&format!("{plain}.")));
            self.file(&numbered.max_by_key(|other| Version::after(".so.", other))?)
        };
        let file = self.file(&plain).or_else(numbered)?;
        judge(host, &file, target).ok()?;
        let mut files = vec![file];
        let mut next = 0;
        while let Some(file) = files.get(next).cloned() {
            let needed = elf::read(host, &file).map(|elf| elf.needed).unwrap_or_default();
            let ours = needed.iter().filter(|it| is_toolkit_library(it.trim_start_matches("lib")));
            for other in ours.filter_map(|name| self.file(name)) {
                if other.parent() != file.parent() && !files.contains(&other) {
                    files.push(other);
                }
            }
            next += 1;
        }
        Some(files)
    }

    fn archive(&self, name: &str) -> Option<Utf8PathBuf> {
        self.file(&format!("lib{name}_static.a")).or_else(|| self.file(&format!("lib{name}.a")))
    }

    fn archives(&self, name: &str) -> Option<Vec<Utf8PathBuf>> {
        let mut files = vec![self.archive(name)?];
        let rows = STATIC_NEEDS.iter().filter(|(known, _)| *known == name);
        let needed = rows.flat_map(|(_, names)| names.split(' '));
        files.extend(needed.filter_map(|name| self.archives(name)).flatten());
        Some(files)
    }

    fn names(&self) -> Vec<String> {
        let files = self.folders.iter().flat_map(|folder| self.system.list(folder));
        let name = |file: String| Some(file.strip_prefix("lib")?.split('.').next()?.to_owned());
        files.filter_map(name).filter(|name| is_toolkit_library(name)).sorted().dedup().collect()
    }
}
