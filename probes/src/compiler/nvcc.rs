//! Reading and writing nvcc's command line.

use camino::Utf8Path;

use crate::gpu::Arch;
use crate::host::Command;
use crate::{Host, Result};

const CCBIN: [&str; 2] = ["-ccbin", "--compiler-bindir"];
const ARCH: [&str; 2] = ["-arch", "--gpu-architecture"];

/// What nvcc is told to embed.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code {
    pub cubins: Vec<Arch>,
    pub ptx: Vec<Arch>,
}

impl Code {
    /// It is empty if the flags leave the choice to nvcc.
    pub fn of(flags: &[String]) -> Code {
        let mut code = Code::default();
        let listed = flags.iter().filter_map(|word| Some((word.split_once(",code=")?.1, false)));
        let shorthands = values(flags, &ARCH).map(|name| (name, true));
        for (names, is_shorthand) in listed.chain(shorthands) {
            for name in names.split(['[', ']', ',', '"']) {
                let number = name.split_once('_').map(|(_, number)| number);
                let arch = number.and_then(|number| format!("sm_{number}").parse::<Arch>().ok());
                let is_virtual = name.starts_with("compute_");
                code.cubins.extend(arch.clone().filter(|_| !is_virtual));
                code.ptx.extend(arch.filter(|_| is_virtual || is_shorthand));
            }
        }
        code
    }
}

/// The values of an option, after `=` or in the next word.
fn values<'a>(flags: &'a [String], names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    flags.iter().enumerate().filter_map(|(at, flag)| match flag.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => flags.get(at + 1).filter(|_| names.contains(&flag.as_str())).map(String::as_str),
    })
}

/// The host compiler that flags name. The last counts.
pub fn ccbin_in(flags: &[String]) -> Option<&str> {
    values(flags, &CCBIN).last()
}

/// The flags that nvcc takes from its own variables.
pub fn environment_flags(host: &Host) -> Vec<String> {
    let values = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"].map(|name| host.var(name));
    values.iter().flatten().filter_map(|value| shlex::split(value)).flatten().collect()
}

/// Whether a flag asks for link-time optimisation of device code.
pub fn is_lto_flag(flag: &str) -> bool {
    ["-dlto", "--dlink-time-opt", "-lto", "--lto"].contains(&flag)
}

/// nvcc splits a value at commas and drops one level of backslashes. It then gives a path to the
/// shell in double quotes.
pub fn escape(path: &str) -> String {
    path.replace(',', "\\,").replace('$', "\\\\$")
}

/// The same holds for a host flag, but the shell gets that with no quotes at all.
pub fn for_host(flag: &str) -> String {
    let quoted = shlex::Quoter::new().allow_nul(true).quote(flag).unwrap_or_default();
    let escaped = quoted.replace('\\', "\\\\").replace(',', "\\,").replace('"', "\\\"");
    format!("-Xcompiler={escaped}")
}

/// The newest C++ standard in the list that an nvcc's help gives, such as `20`.
pub fn newest_standard(host: &Host, nvcc: &Utf8Path) -> Result<Option<String>> {
    let help = host.ask(&Command::new(nvcc).args(["--help"]))?.stdout;
    let years = help.split('\'').filter_map(|quoted| quoted.strip_prefix("c++"));
    Ok(years.filter(|year| year.len() == 2).max().map(String::from))
}
