//! The program that identifies a compiler, and what is read from the file that it becomes.

use object::{Architecture, Object};
use offconf_cmake::project::toolchain::machine::{Invocation, Release, Style, Vendor};
use offconf_cmake::project::toolchain::report::{FortranReport, MARK};
use serde::{Deserialize, Serialize};

/// Compilers that define gcc's or clang's macros and are neither, by CMake's names for them.
const OTHERS: &[(&str, &str)] = &[
    ("__INTEL_LLVM_COMPILER", "IntelLLVM"),
    ("__INTEL_COMPILER", "Intel"),
    ("__NVCOMPILER", "NVHPC"),
    ("__PGI", "PGI"),
    ("__cray__", "CrayClang"),
    ("_CRAYC", "Cray"),
    ("_CRAYFTN", "Cray"),
    ("__open_xl__", "IBMClang"),
    ("__ibmxl__", "XLClang"),
    ("__CLANG_FUJITSU", "FujitsuClang"),
    ("__FUJITSU", "Fujitsu"),
    ("__ARMCOMPILER_VERSION", "ARMClang"),
    ("__FLANG", "Flang"),
];

const GCC: [&str; 3] = ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"];
const CLANG: [&str; 3] = ["__clang_major__", "__clang_minor__", "__clang_patchlevel__"];
const FLANG: [&str; 3] = ["__flang_major__", "__flang_minor__", "__flang_patchlevel__"];
const NVCC: [&str; 3] = ["__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__", "__CUDACC_VER_BUILD__"];
const OF_STANDARD: [&str; 3] = ["__cplusplus", "__STDC_VERSION__", "__STRICT_ANSI__"];

#[derive(Serialize, Deserialize)]
pub struct Built {
    /// `NAME=value` for each macro, with spaces between.
    macros: String,
    pub pointer_size: u32,
    pub is_big_endian: bool,
    /// As in `CMAKE_<LANG>_COMPILER_ARCHITECTURE_ID`.
    pub architecture: String,
}

pub fn source(compiler: &Invocation) -> String {
    let others = OTHERS.iter().map(|(name, _)| name);
    if compiler.style == Style::Fortran {
        let mut report = FortranReport::default();
        for name in others {
            report.if_defined(name, |report| report.text(&format!(" {name}=1")));
        }
        for name in GCC.iter().chain(&FLANG) {
            report.if_defined(name, |report| {
                report.text(&format!(" {name}="));
                report.digits(name, 3);
            });
        }
        return report.program("", "");
    }
    // A macro that is not defined stands for its own name.
    let names = others.chain(&GCC).chain(&CLANG).chain(&NVCC).chain(&OF_STANDARD);
    let lines: String = names.map(|name| format!("  \" {name}=\" VALUE({name})\n")).collect();
    // The compilers of CUDA include its runtime's header unasked.
    let header = if compiler.language == "HIP" { "#include <hip/hip_runtime.h>\n" } else { "" };
    format!(
        "{header}#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\n\
         static const volatile char macros[] = \"{MARK}\"\n{lines};\n\
         int main(int count, char **words) {{ (void)words; return macros[count]; }}\n"
    )
}

/// The text after the mark in a file that was built.
pub fn reported(bytes: &[u8]) -> Option<String> {
    let mark = MARK.as_bytes();
    let starts = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(mark));
    let texts = starts.filter_map(|at| bytes[at + mark.len()..].split(|byte| *byte == 0).next());
    // A Fortran compiler may keep each constant that the text was put together from, in a row.
    let whole = texts.map(String::from_utf8_lossy).filter(|text| !text.contains(MARK));
    whole.max_by_key(|text| text.len()).map(String::from)
}

impl Built {
    pub fn read(bytes: &[u8]) -> Option<Built> {
        let file = object::File::parse(bytes).ok()?;
        let architecture = match file.architecture() {
            Architecture::X86_64 | Architecture::X86_64_X32 => "x86_64",
            Architecture::I386 => "i386",
            Architecture::Aarch64 => "aarch64",
            Architecture::Arm => "armv7",
            Architecture::PowerPc64 if file.is_little_endian() => "ppc64le",
            Architecture::PowerPc64 => "ppc64",
            Architecture::PowerPc => "ppc",
            Architecture::Riscv64 => "riscv64",
            Architecture::S390x => "s390x",
            Architecture::LoongArch64 => "loongarch64",
            _ => "",
        };
        Some(Built {
            macros: reported(bytes)?,
            pointer_size: if file.is_64() { 8 } else { 4 },
            is_big_endian: !file.is_little_endian(),
            architecture: architecture.to_owned(),
        })
    }

    /// For nvcc, that of its host compiler.
    pub fn compiler(&self) -> Option<Release> {
        let known = [(Vendor::Flang, FLANG), (Vendor::Clang, CLANG), (Vendor::Gnu, GCC)];
        let release = known.into_iter().find_map(|(vendor, names)| self.release(vendor, names));
        let Some((_, id)) = OTHERS.iter().find(|(name, _)| self.get(name).is_some()) else {
            return release;
        };
        let version = release.map(|release| release.version).unwrap_or_default();
        Some(Release { vendor: Vendor::Other(id), version })
    }

    pub fn nvcc(&self) -> Option<Release> {
        self.release(Vendor::Nvidia, NVCC)
    }

    /// `__cplusplus` or `__STDC_VERSION__`, and 0 for C90.
    pub fn standard(&self) -> u32 {
        self.number("__cplusplus").or(self.number("__STDC_VERSION__")).unwrap_or(0)
    }

    pub fn has_extensions(&self) -> bool {
        self.get("__STRICT_ANSI__").is_none()
    }

    fn get(&self, name: &str) -> Option<&str> {
        let mut values =
            self.macros.split(' ').filter_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        values.next().filter(|value| *value != name)
    }

    fn number(&self, name: &str) -> Option<u32> {
        self.get(name)?.trim_end_matches('L').parse().ok()
    }

    fn release(&self, vendor: Vendor, names: [&str; 3]) -> Option<Release> {
        let [major, minor, patch] = names.map(|name| self.number(name));
        Some(Release { vendor, version: [major?, minor?, patch?] })
    }
}
