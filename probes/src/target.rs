//! The machine that the built code will run on.

use std::fmt;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

/// Where a target's libraries and headers are looked for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Target {
    pub triple: Triple,
    /// Whether nothing of the build machine's may be used for it.
    pub cross: bool,
    pub sysroot: Option<Utf8PathBuf>,
    /// Install prefixes that the user named, searched first.
    pub prefixes: Vec<Utf8PathBuf>,
    /// The folders that its compiler searches unasked. Debian's cross compilers search the build
    /// machine's `/usr/include` and `/usr/lib` too, so a file there may not be the target's.
    pub include_dirs: Vec<Utf8PathBuf>,
    pub library_dirs: Vec<Utf8PathBuf>,
}

impl Target {
    /// This machine, with no compiler consulted.
    pub fn native() -> Target {
        Target {
            triple: Triple::native(),
            cross: false,
            sysroot: None,
            prefixes: Vec::new(),
            include_dirs: Vec::new(),
            library_dirs: Vec::new(),
        }
    }
}

/// A target triple. It keeps its spelling, which appears in paths and test names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Triple(String);

/// One CPU under the names that different tools give it.
struct Cpu {
    llvm: &'static str,
    others: &'static [&'static str],
    debian: &'static str,
    qemu: &'static str,
}

const fn cpu(llvm: &'static str, others: &'static [&'static str]) -> Cpu {
    Cpu { llvm, others, debian: llvm, qemu: llvm }
}

const CPUS: &[Cpu] = &[
    cpu("x86_64", &["amd64", "x64"]),
    cpu("aarch64", &["arm64", "sbsa"]),
    cpu("aarch64_be", &[]),
    Cpu { qemu: "ppc64le", ..cpu("powerpc64le", &["ppc64le", "ppc64el"]) },
    Cpu { qemu: "ppc64", ..cpu("powerpc64", &["ppc64"]) },
    Cpu { debian: "i386", qemu: "i386", ..cpu("i686", &["i386", "i486", "i586", "x86"]) },
    cpu("arm", &["armv7", "armv7a", "armv7l", "armv7-a"]),
    cpu("riscv64", &["riscv64gc"]),
    cpu("s390x", &["systemz"]),
    cpu("loongarch64", &["loong64"]),
];

/// Parts of a triple that name some other system than Linux.
const OTHER_SYSTEMS: &[&str] =
    &["darwin", "macos", "windows", "mingw", "bsd", "elf", "eabi", "aix", "wasi", "cuda", "amdhsa"];

impl Triple {
    pub fn new(spelling: impl Into<String>) -> Triple {
        Triple(spelling.into())
    }

    /// Reads what a user typed: a triple, or a CPU alone. The error completes "cannot build for it:".
    pub fn parse(text: &str) -> Result<Triple, String> {
        let spelling = text.trim().to_lowercase().replace("x86-64", "x86_64");
        let is_word = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
        };
        if !spelling.split('-').all(is_word) {
            return Err("it is not a triple such as aarch64-linux-gnu".to_owned());
        }
        let is_other = |part: &str| OTHER_SYSTEMS.iter().any(|system| part.contains(system));
        if !spelling.contains("-linux") && spelling.split('-').skip(1).any(is_other) {
            return Err("host code is built for Linux only".to_owned());
        }
        // Conda writes `linux-aarch64`.
        Ok(Triple(spelling.strip_prefix("linux-").unwrap_or(&spelling).to_owned()))
    }

    /// The machine that this program runs on.
    pub fn native() -> Triple {
        let machine = Triple::new(rustix::system::uname().machine().to_string_lossy());
        Triple(machine.canonical())
    }

    /// LLVM's names for the CPUs whose other spellings are known.
    pub fn known_cpus() -> impl Iterator<Item = &'static str> {
        CPUS.iter().map(|cpu| cpu.llvm)
    }

    /// The CPU under LLVM's name for it.
    pub fn cpu(&self) -> &str {
        self.cpu_name(|cpu| cpu.llvm)
    }

    /// The CPU as qemu-user names it.
    pub fn qemu_cpu(&self) -> &str {
        self.cpu_name(|cpu| cpu.qemu)
    }

    /// One spelling for all that mean the same target: `x86_64-unknown-linux-gnu`.
    pub fn canonical(&self) -> String {
        format!("{}-unknown-linux-{}", self.cpu(), self.abi())
    }

    /// Debian's folder name: `x86_64-linux-gnu`.
    pub fn multiarch(&self) -> String {
        format!("{}-linux-{}", self.cpu_name(|cpu| cpu.debian), self.abi())
    }

    /// What the names of its GNU tools start with: `i686-linux-gnu`.
    pub fn gnu(&self) -> String {
        format!("{}-linux-{}", self.cpu(), self.abi())
    }

    /// The spelling for clang's `--target`. Clang looks for gcc's files and the linker under it, so
    /// a vendor such as `conda` or `redhat` is kept.
    pub fn for_clang(&self) -> String {
        match self.0.split('-').collect::<Vec<_>>()[..] {
            [_, vendor, "linux", ..] if !["unknown", "pc"].contains(&vendor) => self.0.clone(),
            _ => self.gnu(),
        }
    }

    /// The same system on another CPU.
    pub fn with_cpu(&self, cpu: &str) -> Triple {
        Triple(format!("{cpu}-{}", self.0.split_once('-').map_or("linux-gnu", |(_, rest)| rest)))
    }

    fn cpu_name(&self, pick: fn(&Cpu) -> &'static str) -> &str {
        let spelt = self.0.split('-').next().unwrap_or_default();
        let known = CPUS.iter().find(|cpu| cpu.llvm == spelt || cpu.others.contains(&spelt));
        known.map_or(spelt, |cpu| pick(cpu))
    }

    fn abi(&self) -> &str {
        let usual = if self.cpu() == "arm" { "gnueabihf" } else { "gnu" };
        self.0.split_once("linux-").map_or(usual, |(_, abi)| abi)
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_spellings_mean_one_target() {
        let canonical = |text| Triple::parse(text).unwrap().canonical();
        for arm in ["aarch64", "ARM64-linux-gnu", "aarch64-suse-linux", "linux-aarch64", " arm64\r"]
        {
            assert_eq!(canonical(arm), "aarch64-unknown-linux-gnu");
        }
        for power in ["ppc64le-redhat-linux", "ppc64el", "powerpc64le-ibm-linux-gnu"] {
            assert_eq!(canonical(power), "powerpc64le-unknown-linux-gnu");
        }
        assert_eq!(canonical("x86-64-pc-linux-musl"), "x86_64-unknown-linux-musl");
    }

    #[test]
    fn refuses_what_is_no_linux_target() {
        for text in ["", "a b", "../x", "arm64-apple-darwin", "aarch64-none-elf", "aarch64-"] {
            assert!(Triple::parse(text).is_err(), "{text}");
        }
    }
}
