//! A made-up machine: `image/` stands for its `/`, and the rest is what its user has elsewhere.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use camino::Utf8PathBuf;
use offconf_probes::cuda::{self, Toolkit};
use offconf_probes::libraries::Library;
use offconf_probes::{Candidate, Host, Search, Target, Triple};

use crate::support::{Sandbox, tool};

pub const X86_64: u16 = 62;
pub const AARCH64: u16 = 183;
pub const PPC64LE: u16 = 21;

pub const PLUGINS: &str = r#"
[project]
name = "p"
[plugins.cuda]
backend = "cuda"
sources = ["empty.c"]
dlopen-sources = []
[plugins.amdgpu]
backend = "amdgpu"
sources = ["empty.c"]
dlopen-sources = []
"#;
pub const DEVICE_CODE: &str = "[device-libraries.d]\nsources = [\"empty.c\"]\n";
pub const OPENMP_SUITE: &str = "[suites.s]\ndir = \"test\"\nmodel = \"openmp\"\n";

/// NVIDIA's own stub.
pub static STUB: LazyLock<Vec<u8>> =
    LazyLock::new(|| std::fs::read(tool("conda-cuda-12.4/lib/stubs/libcuda.so")).unwrap());

/// A library that, like a real driver, uses others and does some work.
pub static WORKING: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let source = "int puts(const char *); int cuInit(int f) { return puts(\"init\") < f; }";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.run("gcc", &["-shared", "-fPIC", "-Wl,-rpath,$ORIGIN", "a.c", "-o", "a.so"]).ok();
    std::fs::read(sandbox.path("a.so")).unwrap()
});

/// The same library with another CPU in its header.
pub fn for_cpu(library: &[u8], machine: u16) -> Vec<u8> {
    [&library[..18], &machine.to_le_bytes(), &library[20..]].concat()
}

pub struct Machine {
    sandbox: Sandbox,
    pub target: Target,
}

impl Deref for Machine {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Machine {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

impl Machine {
    pub fn new() -> Machine {
        Machine { sandbox: Sandbox::with(&[("image/etc/hostname", "")]), target: Target::native() }
    }

    pub fn cross(triple: &str) -> Machine {
        let target = Target { triple: Triple::new(triple), cross: true, ..Target::native() };
        Machine { target, ..Machine::new() }
    }

    /// With a project of two plugins and these further tables.
    pub fn project(tables: &[&str]) -> Machine {
        let machine = Machine::new();
        machine.write("offload.toml", [&[PLUGINS], tables].concat().concat());
        machine.write("empty.c", "int empty(void) { return 0; }\n");
        machine.write("test/t.c", "// RUN: true\n");
        machine
    }

    /// Configures with the image as the root.
    #[track_caller]
    pub fn plan(&self, args: &[&str]) -> serde_json::Value {
        self.configure(&[&["--root", "image"], args].concat())
    }

    /// Sets a variable to a folder of the sandbox.
    pub fn point(&mut self, variable: &str, folder: &str) {
        let path = self.path(folder);
        self.set(variable, path);
    }

    pub fn load(&mut self, folder: &str) {
        let path = self.path(folder);
        self.prepend_path(path);
    }

    pub fn header(&self, folder: &str, version: &str) {
        let (major, minor) = version.split_once('.').unwrap();
        let number = major.parse::<u32>().unwrap() * 1000 + minor.parse::<u32>().unwrap() * 10;
        self.write(&format!("{folder}/cuda.h"), format!("#define CUDA_VERSION {number}\n"));
    }

    /// ptxas and nvcc, which tell their version and nothing else, and libdevice.
    pub fn compilers(&self, prefix: &str, version: &str) {
        let says = format!("echo 'Cuda compilation tools, release {version}, V{version}.99'");
        self.script(&format!("{prefix}/bin/ptxas"), &says);
        self.script(&format!("{prefix}/bin/nvcc"), &says);
        self.write(&format!("{prefix}/nvvm/libdevice/libdevice.10.bc"), "");
    }

    /// One folder of `targets/`.
    pub fn cuda_target(&self, prefix: &str, name: &str, machine: u16, version: &str) {
        self.header(&format!("{prefix}/targets/{name}/include"), version);
        self.write(
            &format!("{prefix}/targets/{name}/lib/stubs/libcuda.so"),
            for_cpu(&STUB, machine),
        );
    }

    /// A toolkit as NVIDIA's installer lays it out.
    pub fn install_cuda(&self, prefix: &str, version: &str) {
        self.compilers(prefix, version);
        self.cuda_target(prefix, "x86_64-linux", X86_64, version);
        self.link(&format!("{prefix}/include"), "targets/x86_64-linux/include");
        self.link(&format!("{prefix}/lib64"), "targets/x86_64-linux/lib");
    }

    pub fn install_hsa(&self, prefix: &str, headers: &str) {
        self.write(&format!("{prefix}/{headers}/hsa.h"), "");
        self.write(&format!("{prefix}/lib/libhsa-runtime64.so"), &*WORKING);
    }

    pub fn host(&self) -> Host {
        Host::new(self.vars.clone().into_iter().collect()).with_root(Some(self.path("image")))
    }

    pub fn named(&self, folders: &[&str]) -> Vec<Candidate> {
        folders.iter().map(|folder| Candidate::new(self.path(folder), "-Droot")).collect()
    }

    pub fn search(&self, named: &[&str]) -> Search<Toolkit> {
        cuda::find_toolkit(&self.host(), &self.target, &self.named(named)).unwrap()
    }

    #[track_caller]
    pub fn toolkit(&self, named: &[&str]) -> Toolkit {
        let search = self.search(named);
        search.found().unwrap_or_else(|| panic!("no toolkit: {search:#?}")).clone()
    }

    pub fn libcuda(&self) -> Search<Library> {
        cuda::find_driver_library(&self.host(), &self.target, self.search(&[]).found()).unwrap()
    }

    /// `12.4 opt/cuda`: the version and the root of the toolkit found.
    #[track_caller]
    pub fn found(&self, named: &[&str]) -> String {
        let toolkit = self.toolkit(named);
        let version = toolkit.version.map_or("unknown".to_owned(), |version| version.to_string());
        format!("{version} {}", self.short(Some(toolkit.root)))
    }

    /// A path from the top of the sandbox, or `none`.
    pub fn short(&self, path: Option<Utf8PathBuf>) -> String {
        path.map_or("none".to_owned(), |path| {
            path.strip_prefix(&self.root).unwrap_or(&path).to_string()
        })
    }

    /// Why the candidate at `path` lost.
    #[track_caller]
    pub fn why<T: std::fmt::Debug>(&self, search: &Search<T>, path: &str) -> String {
        let rejected = search.rejected.iter().find(|it| it.candidate.path == self.path(path));
        rejected.unwrap_or_else(|| panic!("{path} is not listed: {search:#?}")).reason.clone()
    }
}
