//! The shapes that a toolkit comes in, and the pieces to be found in each.

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::{Toolkit, versions};
use crate::libraries::{System, elf, folders_of};
use crate::{Candidate, Verdict};

/// Where Debian and Ubuntu put the pieces that have no place of their own under `/usr`.
const DISTRIBUTION_PARTS: [&str; 2] = ["lib/nvidia-cuda-toolkit", "lib/cuda"];

/// The wheels that make up pip's CUDA 11 and 12. Later releases share one folder, such as `cu13`.
const WHEELS: [&str; 2] = ["cuda_nvcc", "cuda_runtime"];

/// Looks at folders on behalf of one target.
#[derive(Clone, Copy)]
pub(super) struct Inspector<'a> {
    pub system: System<'a>,
    /// The folder under `targets/` that the user chose, such as `sbsa-linux`.
    pub flavour: Option<&'a str>,
}

impl Inspector<'_> {
    /// The toolkits that a user might mean by `path`, the best first. There is at least one.
    pub fn toolkits_at(self, path: &Utf8Path) -> Verdict<Vec<Toolkit>> {
        let path = self.system.resolve(path).ok_or("it does not exist")?;
        self.system.folder(&path).ok_or("it is not a folder")?;
        self.system.folder(path.join(".")).ok_or("it cannot be read")?;
        let (root, flavour) = self.enclosing(&path);
        let inspector = Inspector { flavour: self.flavour.or(flavour), ..self };
        let mut all: Vec<_> = inspector.assemble(self.parts_of(root)).into_iter().collect();
        if all.iter().all(|toolkit| toolkit.pieces().contains(&false)) {
            let nested = self.in_wheels(root).into_iter().chain(self.in_hpc_sdk(root));
            all.extend(nested.filter_map(|parts| inspector.assemble(parts)));
        }
        all.sort_by_cached_key(|toolkit| Reverse(toolkit.merit()));
        match all.is_empty() {
            true => Err("it has no cuda.h, ptxas or other piece of a CUDA toolkit".to_owned()),
            false => Ok(all),
        }
    }

    /// One toolkit from a list that the user gave, in which a prefix may hold only a library.
    pub fn join(self, list: &[Candidate]) -> Option<Toolkit> {
        let (mut toolkits, mut others) = (Vec::new(), Vec::new());
        for Candidate { path, .. } in list {
            match self.toolkits_at(path) {
                Ok(found) => toolkits.extend(found.into_iter().next()),
                Err(_) => others.extend(self.system.folder(path)),
            }
        }
        let mut toolkits = toolkits.into_iter();
        let first = toolkits.next()?;
        let more: Vec<_> = toolkits.flat_map(|toolkit| toolkit.parts).chain(others).collect();
        if more.is_empty() { Some(first) } else { self.extend(&first, &more) }
    }

    /// `toolkit`, with its missing pieces taken from `more`.
    pub fn extend(self, toolkit: &Toolkit, more: &[Utf8PathBuf]) -> Option<Toolkit> {
        let inspector = Inspector { flavour: toolkit.flavour.as_deref(), ..self };
        inspector.assemble([&toolkit.parts, more].concat())
    }

    /// One toolkit from several prefixes: each piece comes from the first that has it.
    fn assemble(self, parts: Vec<Utf8PathBuf>) -> Option<Toolkit> {
        let system = self.system;
        let program =
            |name| parts.iter().find_map(|part| system.program(part.join("bin").join(name)));
        let mut bases: Vec<_> = parts.iter().flat_map(|part| self.bases(part)).collect();
        let header = |base: &Utf8PathBuf| system.file(base.join("include/cuda.h")).is_some();
        let include_dir = bases.iter().position(header).and_then(|index| {
            bases[..=index].rotate_right(1);
            system.folder(bases[0].join("include"))
        });
        let folders = bases.iter().flat_map(|base| folders_of(base, system.target));
        let folders: Vec<_> = folders.filter_map(|folder| system.folder(folder)).collect();
        let files = |name| folders.iter().filter_map(move |dir| system.file(dir.join(name)));
        let holds_runtime = |folder: &&Utf8PathBuf| {
            ["libcudart.so", "stubs/libcuda.so"]
                .iter()
                .any(|n| system.file(folder.join(n)).is_some())
        };
        let mut toolkit = Toolkit {
            root: parts.first()?.clone(),
            include_dir,
            library_dir: folders.iter().find(holds_runtime).or(folders.first()).cloned(),
            stubs: files("stubs/libcuda.so").collect(),
            libdevice: parts.iter().find_map(|part| self.libdevice(part)),
            ptxas: program("ptxas"),
            nvcc: program("nvcc"),
            parts: parts.clone(),
            flavour: self.flavour.map(str::to_owned),
            ..Toolkit::default()
        };
        (toolkit.version_source, toolkit.version) =
            versions::stated(system, &toolkit).into_iter().next().unzip();
        let has_anything = toolkit.pieces().contains(&true)
            || toolkit.nvcc.is_some()
            || toolkit.version.is_some()
            || !toolkit.stubs.is_empty();
        if !has_anything {
            return None;
        }
        // A split toolkit may keep the stub in a prefix of its own, straight under `lib`.
        toolkit.stubs.extend(files("libcuda.so"));
        toolkit.nvlink = program("nvlink");
        toolkit.suits_clang = self.suits_clang(&toolkit);
        Some(toolkit)
    }

    /// The prefix that `path` is an inner folder of, and the `targets/` folder that it names.
    fn enclosing(self, path: &Utf8Path) -> (&Utf8Path, Option<&str>) {
        let above = |steps| path.ancestors().nth(steps).unwrap_or(path);
        let has = |path: Utf8PathBuf| self.system.file(path).is_some();
        let name = path.file_name();
        if above(1).ends_with("targets") && path.as_str().ends_with("-linux") {
            (above(2), name.filter(|name| ARM_FLAVOURS.contains(name)))
        } else if name == Some("bin") {
            self.enclosing(above(1))
        } else if DISTRIBUTION_PARTS.iter().any(|part| path.ends_with(part))
            && !has(path.join("include/cuda.h"))
            && has(above(2).join("include/cuda.h"))
        {
            (above(2), None)
        } else if WHEELS.iter().any(|wheel| name == Some(wheel)) {
            (above(1), None)
        } else {
            (path, None)
        }
    }

    fn parts_of(self, prefix: &Utf8Path) -> Vec<Utf8PathBuf> {
        let inner =
            DISTRIBUTION_PARTS.iter().filter_map(|part| self.system.folder(prefix.join(part)));
        [prefix.to_owned()].into_iter().chain(inner).collect()
    }

    /// The parts of each pip toolkit in an environment, a `site-packages` or its `nvidia` folder.
    fn in_wheels(self, root: &Utf8Path) -> Vec<Vec<Utf8PathBuf>> {
        let system = self.system;
        let mut folders = vec![root.join("nvidia")];
        if root.ends_with("nvidia")
            || WHEELS.iter().any(|it| system.folder(root.join(it)).is_some())
        {
            folders.push(root.to_owned());
        }
        if !system.is_system_programs(&system.as_seen_inside(&root.join("bin"))) {
            let pythons = self.entries(&root.join("lib"), |name| name.starts_with("python"));
            folders.extend(pythons.iter().map(|python| python.join("site-packages/nvidia")));
        }
        let mut all = Vec::new();
        for nvidia in folders.into_iter().filter_map(|folder| system.folder(folder)) {
            all.extend(
                self.entries(&nvidia, is_wheel_of_release).into_iter().map(|tree| vec![tree]),
            );
            all.push(WHEELS.iter().filter_map(|wheel| system.folder(nvidia.join(wheel))).collect());
        }
        all
    }

    /// The toolkits under `<sdk>/cuda`, given that folder, `<sdk>` or `<sdk>/compilers`.
    fn in_hpc_sdk(self, root: &Utf8Path) -> Vec<Vec<Utf8PathBuf>> {
        let folder = match root.file_name() {
            Some("cuda" | "compilers") => root.with_file_name("cuda"),
            _ => root.join("cuda"),
        };
        self.entries(&folder, starts_with_digit).into_iter().map(|tree| vec![tree]).collect()
    }

    /// Every folder whose `include` and `lib` hold a part of `toolkit` for the target. Wheels and
    /// the HPC SDK keep libraries such as cuBLAS apart from the compiler.
    pub fn prefixes(self, toolkit: &Toolkit) -> Vec<Utf8PathBuf> {
        let mut parts = toolkit.parts.clone();
        let (root, name) = (&toolkit.root, toolkit.root.file_name().unwrap_or_default());
        match root.parent() {
            Some(wheels) if WHEELS.contains(&name) => {
                parts.extend(self.entries(wheels, |name| !is_wheel_of_release(name)));
            }
            Some(all) if all.ends_with("cuda") && starts_with_digit(name) => {
                parts.push(all.with_file_name("math_libs").join(name));
            }
            _ => {}
        }
        parts.push(root.join("extras/CUPTI"));
        let parts = parts.into_iter().filter_map(|part| self.system.folder(part)).unique();
        parts.flat_map(|part| self.bases(&part)).collect()
    }

    /// The entries of a folder whose names pass `test`, resolved.
    pub fn entries(self, folder: &Utf8Path, test: impl Fn(&str) -> bool) -> Vec<Utf8PathBuf> {
        let names = self.system.list(folder).into_iter().rev().filter(|name| test(name));
        names.filter_map(|name| self.system.resolve(&folder.join(name))).collect()
    }

    /// The folders of `part` whose `include` and `lib` are for the target, the best first.
    fn bases(self, part: &Utf8Path) -> Vec<Utf8PathBuf> {
        let System { target, .. } = self.system;
        let usual = flavours_for(target.triple.cpu());
        let mut names = self.system.list(&part.join("targets"));
        names.sort_by_key(|name| usual.iter().position(|it| it == name).unwrap_or(usual.len()));
        let chosen = self.flavour.filter(|chosen| usual.contains(chosen));
        let mut bases: Vec<_> = (names.iter())
            .filter(|name| chosen.is_none_or(|chosen| chosen == *name))
            .map(|name| (part.join("targets").join(name), usual.contains(&name.as_str())))
            .filter(|(base, usual)| self.is_for_target(base).unwrap_or(*usual))
            .map(|(base, _)| base)
            .take(1)
            .collect();
        if chosen.is_some() && !names.is_empty() {
            return bases;
        }
        if !target.cross {
            bases.insert(0, part.to_owned());
        } else if self.is_for_target(part).unwrap_or_else(|| self.system.in_sysroot(part)) {
            bases.push(part.to_owned());
        }
        bases
    }

    /// What the ELF headers of CUDA's libraries under `base` say, if it has any.
    fn is_for_target(self, base: &Utf8Path) -> Option<bool> {
        let System { host, target, .. } = self.system;
        let cpus = folders_of(base, target).into_iter().filter_map(|folder| {
            let cpu = |file| elf::read_cpu(host, &self.system.file(file)?);
            cpu(folder.join("stubs/libcuda.so")).or_else(|| {
                self.entries(&folder, |name| name.starts_with("libcudart.so"))
                    .into_iter()
                    .find_map(cpu)
            })
        });
        cpus.map(|cpu| elf::check_cpu(&cpu, target.triple.cpu()).is_ok()).max()
    }

    fn libdevice(self, part: &Utf8Path) -> Option<Utf8PathBuf> {
        ["nvvm/libdevice", "libdevice"].iter().find_map(|folder| {
            let folder = self.system.folder(part.join(folder))?;
            // Before CUDA 9 there was one for each architecture: libdevice.compute_35.10.bc.
            self.system.file(folder.join("libdevice.10.bc")).or_else(|| {
                let mut names = self.system.list(&folder).into_iter().rev();
                let name =
                    names.find(|name| name.starts_with("libdevice.") && name.ends_with(".bc"));
                self.system.file(folder.join(name?))
            })
        })
    }

    /// Clang looks only under the root, and takes a toolkit without `cuda.h` for the newest.
    fn suits_clang(self, toolkit: &Toolkit) -> bool {
        let host = self.system.host;
        let leads_to = |name: &str, piece: &Utf8Path| {
            let here = toolkit.root.join(name);
            here == piece
                || host.resolve(&here).is_some_and(|here| Some(here) == host.resolve(piece))
        };
        toolkit.clang_folders().into_iter().all(|(name, piece)| match (name, piece) {
            ("lib64", _) => {
                ["lib64", "lib"].iter().any(|name| host.is_dir(&toolkit.root.join(name)))
            }
            (_, Some(piece)) => leads_to(name, piece),
            (_, None) => name == "nvvm",
        })
    }
}

/// Arm's two folders under `targets/`, in the order that CMake tries them: Jetson, then servers.
pub(super) const ARM_FLAVOURS: [&str; 2] = ["aarch64-linux", "sbsa-linux"];

fn flavours_for(cpu: &str) -> &'static [&'static str] {
    match cpu {
        "x86_64" => &["x86_64-linux"],
        "aarch64" => &ARM_FLAVOURS,
        "powerpc64le" => &["ppc64le-linux"],
        _ => &[],
    }
}

/// `cu13`.
fn is_wheel_of_release(name: &str) -> bool {
    name.strip_prefix("cu").is_some_and(starts_with_digit)
}

pub(super) fn starts_with_digit(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit())
}
