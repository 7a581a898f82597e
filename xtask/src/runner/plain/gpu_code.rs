//! Which back ends a test's programs hold or load code for, and for which architectures.

use std::fs::File;

use camino::{Utf8Path, Utf8PathBuf};
use object::{Object, ObjectSection, ReadCache, ReadRef};
use offconf_probes::Host;
use offconf_probes::gpu::{Arch, Vendor};
use offconf_probes::host::Environment;
use offconf_probes::libraries::elf;
use rustc_hash::FxHashMap;

use super::suite::Suite;
use super::test::{GpuCode, Test};
use crate::backends::Backend;
use crate::lexical;

/// The starts of the names of libraries that are of no use without the vendor's GPU.
const NVIDIA_LIBRARIES: &str =
    "libcudart. libcublas libcufft libcurand libcusolver libcusparse libcudnn libnccl libnpp";
const AMD_LIBRARIES: &str = "libamdhip64. librocblas. librocfft. librocsparse. libhipblas librccl.";
const FATBIN_MAGIC: &[u8] = b"\x50\xed\x55\xba";
const OFFLOAD_MAGIC: &[u8] = b"\x10\xff\x10\xad";
/// The header of one of LLVM's offload images names its architecture within this many bytes.
const OFFLOAD_HEADER: usize = 512;

struct Finder<'a> {
    host: Host,
    /// The project's own binaries lie under it.
    top: &'a Utf8Path,
    by_file: FxHashMap<Utf8PathBuf, Vec<GpuCode>>,
}

/// Fills in each test's `code`.
pub fn find_gpu_code(suite: &mut Suite) {
    let host = Host::new(Environment::current());
    let mut finder = Finder { host, top: &suite.folder, by_file: FxHashMap::default() };
    for test in &mut suite.tests {
        test.code = finder.of_test(test);
    }
}

impl Finder<'_> {
    fn of_test(&mut self, test: &Test) -> Vec<GpuCode> {
        let mut all = Vec::new();
        for path in &test.paths() {
            // The system's launchers and interpreters may be linked with anything, and our own
            // `cmake` knows the name of every driver.
            let is_a_tool = match path.strip_prefix(self.top) {
                Ok(inside) => inside.starts_with(".offconf"),
                Err(_) => path.starts_with("/usr") || path.starts_with("/bin"),
            };
            if !is_a_tool {
                merge(&mut all, self.of_file(path));
            }
        }
        all
    }

    fn of_file(&mut self, path: &Utf8Path) -> Vec<GpuCode> {
        if let Some(known) = self.by_file.get(path) {
            return known.clone();
        }
        // Libraries may need each other.
        self.by_file.insert(path.to_owned(), Vec::new());
        let binary = if path.is_file() { elf::read(&self.host, path).ok() } else { None };
        let Some(binary) = binary else { return Vec::new() };
        let mut all = in_sections(path, path.starts_with(self.top)).unwrap_or_default();
        for name in &binary.needed {
            if let Some(backend) = Backend::ALL.into_iter().find(|it| is_library_of(*it, name)) {
                merge(&mut all, vec![code_for(backend)]);
                continue;
            }
            let mut files = library_folders(path, &binary).map(|folder| folder.join(name));
            // MPI and its kin may be built for GPUs that a test never uses.
            if let Some(file) = files.find(|file| file.is_file() && !name.starts_with("libmpi")) {
                merge(&mut all, self.of_file(&file));
            }
        }
        self.by_file.insert(path.to_owned(), all.clone());
        all
    }
}

/// The folders of the rpath and the runpath of the binary at `path`.
pub fn library_folders(path: &Utf8Path, binary: &elf::Elf) -> impl Iterator<Item = Utf8PathBuf> {
    let origin = path.parent().map_or("/", Utf8Path::as_str);
    let folders = binary.rpath.iter().chain(&binary.runpath).filter(|folder| !folder.is_empty());
    let folders = folders.map(move |it| it.replace("${ORIGIN}", origin).replace("$ORIGIN", origin));
    folders.map(|folder| lexical::tidy(folder.as_ref()))
}

fn is_library_of(backend: Backend, name: &str) -> bool {
    let of_vendor = match backend.vendor {
        Some(Vendor::Nvidia) => NVIDIA_LIBRARIES,
        Some(Vendor::Amd) => AMD_LIBRARIES,
        None => "",
    };
    of_vendor.split_whitespace().any(|start| name.starts_with(start))
        || backend.library.as_ref().is_some_and(|it| name.starts_with(&format!("{}.so", it.name)))
}

fn code_for(backend: Backend) -> GpuCode {
    GpuCode { backend: backend.to_string(), ..GpuCode::default() }
}

fn merge(all: &mut Vec<GpuCode>, more: Vec<GpuCode>) {
    for code in more {
        let Some(known) = all.iter_mut().find(|known| known.backend == code.backend) else {
            all.push(code);
            continue;
        };
        for (list, more) in [(&mut known.binaries, code.binaries), (&mut known.ptx, code.ptx)] {
            list.extend(more);
            list.sort();
            list.dedup();
        }
    }
}

/// The device code in a binary. In the project's own, the name of a vendor's library counts too:
/// that is how the static CUDA runtime and plugins load it.
fn in_sections(path: &Utf8Path, is_own: bool) -> Option<Vec<GpuCode>> {
    let data = &ReadCache::new(File::open(path).ok()?);
    let (binary, mut all) = (object::File::parse(data).ok()?, Vec::new());
    for section in binary.sections() {
        let found = match section.name().unwrap_or_default() {
            ".nv_fatbin" => in_fatbins(data, section.file_range()?),
            ".hip_fatbin" => in_hip_bundles(section.data().ok()?),
            ".llvm.offloading" => in_offload_images(section.data().ok()?),
            ".rodata" if is_own => loaded_by_name(section.data().ok()?),
            _ => continue,
        };
        merge(&mut all, found);
    }
    Some(all)
}

/// A fatbin is a header and then entries, each of which starts with its kind, sizes and `sm`.
fn in_fatbins(data: &ReadCache<File>, (mut at, size): (u64, u64)) -> Vec<GpuCode> {
    let number = |at: u64, size: u64| {
        let bytes = data.read_bytes_at(at, size).unwrap_or_default();
        bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
    };
    let (end, mut all) = (at + size, vec![code_for(Backend::Cuda)]);
    while at < end {
        if data.read_bytes_at(at, 4) == Ok(FATBIN_MAGIC) {
            at += number(at + 6, 2).max(8);
        } else if let kind @ (1 | 2) = number(at, 2) {
            let mut code = code_for(Backend::Cuda);
            let list = if kind == 1 { &mut code.ptx } else { &mut code.binaries };
            list.extend(format!("sm_{}", number(at + 28, 4)).parse::<Arch>());
            merge(&mut all, vec![code]);
            at = at.saturating_add(number(at + 4, 4).saturating_add(number(at + 8, 8)).max(8));
        } else {
            at += 8;
        }
    }
    all
}

/// Each entry's name follows its length, and ends in the architecture. Compressed ones show none.
fn in_hip_bundles(bytes: &[u8]) -> Vec<GpuCode> {
    let mut code = code_for(Backend::AmdGpu);
    for at in positions(bytes, b"hipv4-amdgcn").filter(|at| *at >= 8) {
        let name = bytes.get(at..at + usize::from(bytes[at - 8])).unwrap_or_default();
        let name = String::from_utf8_lossy(name);
        let arch = name.split_once("--").and_then(|(_, arch)| arch.parse().ok());
        code.binaries.extend(arch.filter(|arch| !code.binaries.contains(arch)));
    }
    vec![code]
}

fn in_offload_images(bytes: &[u8]) -> Vec<GpuCode> {
    let mut all = Vec::new();
    for at in positions(bytes, OFFLOAD_MAGIC) {
        let texts = bytes[at..bytes.len().min(at + OFFLOAD_HEADER)].split(|byte| *byte == 0);
        let texts = texts.filter_map(|text| str::from_utf8(text).ok());
        let mut names = texts.filter(|text| text.starts_with("sm_") || text.starts_with("gfx"));
        let Some(arch) = names.find_map(|name| name.parse::<Arch>().ok()) else { continue };
        let backend = Backend::ALL.into_iter().find(|it| it.vendor == Some(arch.vendor()));
        all.extend(backend.map(|backend| GpuCode { binaries: vec![arch], ..code_for(backend) }));
    }
    all
}

fn loaded_by_name(bytes: &[u8]) -> Vec<GpuCode> {
    let is_named = |backend: &Backend| {
        let name = backend.library.as_ref().map(|library| format!("{}.so", library.name));
        name.is_some_and(|name| positions(bytes, name.as_bytes()).next().is_some())
    };
    Backend::ALL.into_iter().filter(is_named).map(code_for).collect()
}

fn positions<'a>(bytes: &'a [u8], wanted: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(bytes, wanted)
}
