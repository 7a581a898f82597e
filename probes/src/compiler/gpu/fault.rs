//! Telling from what a GPU compiler printed why it failed.

use std::fmt;

use crate::compiler::diagnostics;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// nvcc does not support that release of its host compiler.
    HostCompiler,
    /// nvcc's host compiler builds for another CPU unless it is given flags.
    Target,
    Standard,
    /// The compiler has no such flag, or no such value for it.
    Flag,
    Architecture,
    /// Clang took a GCC whose C++ library is not installed.
    CxxHeaders,
    /// The C library declares what the toolkit's headers declare otherwise.
    CLibrary,
    /// The parts of the toolkit are of different releases.
    SplitToolkit,
    /// Vendor bitcode is missing, or from a later LLVM.
    Bitcode,
    /// A flag that is meant for host code reached the GPU's back end.
    HostFlag,
    Header,
    Other,
}

/// What compilers say, in two parts, for each cause. The first row that fits counts.
const SIGNS: &[(Cause, [&str; 2])] = &[
    (Cause::HostCompiler, ["-- unsupported ", "version"]),
    (Cause::HostCompiler, ["nsupported ", "ost compiler"]),
    (Cause::Target, ["nvcc took the wrong target", ""]),
    (Cause::Standard, ["is not defined for option 'std'", ""]),
    (Cause::Standard, ["invalid value ", "-std="]),
    (Cause::Architecture, ["fatal", "Unsupported gpu architecture"]),
    (Cause::Architecture, ["error: unsupported ", " gpu architecture"]),
    (Cause::Architecture, ["error: invalid target ID", ""]),
    (Cause::Flag, ["error: unknown argument", ""]),
    (Cause::Flag, ["error: unknown warning option", ""]),
    (Cause::Flag, ["error: unrecognized command", "line option"]),
    (Cause::Flag, ["error: optimization flag ", "is not supported"]),
    (Cause::Flag, ["error: Only -std=", ""]),
    (Cause::Flag, ["nvcc fatal", "Unknown option"]),
    (Cause::Flag, ["nvcc fatal", "is not defined for option"]),
    (Cause::CxxHeaders, ["Could not find standard C++ header", ""]),
    (Cause::CxxHeaders, ["'cmath' file not found", ""]),
    (Cause::CxxHeaders, ["'cstddef' file not found", ""]),
    (Cause::CLibrary, ["mathcalls.h", "exception specification"]),
    (Cause::CLibrary, ["error", "_Float32"]),
    (Cause::SplitToolkit, ["Unsupported .version", ""]),
    (Cause::SplitToolkit, ["compiler and CUDA toolkit headers are incompatible", ""]),
    (Cause::Bitcode, ["Producer: ", "Reader: "]),
    (Cause::Bitcode, ["cannot find ROCm device library", ""]),
    (Cause::Bitcode, ["cannot find libdevice", ""]),
    (Cause::HostFlag, ["cannot be specified on this target", ""]),
    (Cause::Header, ["fatal error: ", "No such file or directory"]),
    (Cause::Header, ["fatal error: ", "file not found"]),
];

#[derive(Debug, Clone)]
pub struct Fault {
    pub cause: Cause,
    /// The line that shows it.
    pub said: String,
}

impl Fault {
    /// `printed` is all that the compiler said.
    pub fn of(printed: &str) -> Fault {
        let line_with = |[first, then]: [&str; 2]| {
            let fits = |line: &&str| line.split_once(first).is_some_and(|it| it.1.contains(then));
            printed.lines().find(fits)
        };
        let known = SIGNS.iter().find_map(|(cause, sign)| Some((*cause, line_with(*sign)?)));
        let (cause, line) = known.unwrap_or_else(|| {
            let fatal = || line_with(["fatal", ""]).or(line_with(["error", ""]));
            let first_error = printed.lines().find(|line| diagnostics::is_error(line));
            let line = first_error.or_else(fatal).or(diagnostics::cause(printed));
            (Cause::Other, line.unwrap_or("it printed nothing"))
        });
        // The rest of nvcc's line advises a flag that hides the problem.
        let line = match line.split_once("-- unsupported") {
            Some((_, limit)) => {
                let limit = limit.split("The nvcc flag").next().unwrap_or(limit);
                format!("unsupported {}", limit.trim_matches([' ', '.', '!']))
            }
            None => line.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        Fault { cause, said: line }
    }
}

/// The cause in our words, where the compiler's do not show it, and then in its own.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self.cause {
            Cause::Target => {
                return f.write_str("without flags, that compiler builds for another CPU");
            }
            Cause::CxxHeaders => "the GCC that it took has no C++ headers",
            Cause::CLibrary => "this glibc is too new for the toolkit's headers",
            Cause::SplitToolkit => "the parts of the toolkit are from different releases",
            Cause::HostFlag => "a flag for host code reaches the GPU's compile",
            Cause::HostCompiler
            | Cause::Standard
            | Cause::Flag
            | Cause::Architecture
            | Cause::Bitcode
            | Cause::Header
            | Cause::Other => {
                return f.write_str(&self.said);
            }
        };
        write!(f, "{cause} ({})", self.said)
    }
}
