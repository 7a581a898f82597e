//! C and C++ compilers, identified by asking them.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::host::Command;
use crate::{Host, Result, Triple, Verdict, Version};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Gcc,
    Clang,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Compiler {
    pub path: Utf8PathBuf,
    /// Arguments that came with the name, as in `CC="gcc -m64"`.
    pub args: Vec<String>,
    pub family: Family,
    pub version: Version,
    pub triple: Triple,
    /// The program that does the work, behind any driver, wrapper or cache.
    pub backend: Option<Utf8PathBuf>,
    pub include_dirs: Vec<Utf8PathBuf>,
    pub library_dirs: Vec<Utf8PathBuf>,
}

impl Compiler {
    /// The start of every command line.
    pub fn words(&self) -> Vec<String> {
        [self.path.to_string()].into_iter().chain(self.args.iter().cloned()).collect()
    }
}

/// Asks the program at `path` what it is. `language` is `c` or `c++`.
pub fn identify(
    host: &Host,
    path: &Utf8Path,
    args: &[String],
    language: &str,
) -> Result<Verdict<Compiler>> {
    let command =
        Command::new(path).args(args).args(["-E", "-dM", "-v", "-x", language, "/dev/null"]);
    host.remember(&format!("compiler {command:?}"), |host| {
        let output = host.run(&command)?;
        let number = |name: &str| {
            let (_, rest) = output.stdout.split_once(&format!("#define {name} "))?;
            rest.lines().next()
        };
        let version = |names: [&str; 3]| {
            Version::leading(&names.map(number).into_iter().collect::<Option<Vec<_>>>()?.join("."))
        };
        let clang = version(["__clang_major__", "__clang_minor__", "__clang_patchlevel__"]);
        let gcc = version(["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"]);
        let (family, version) = match (clang, gcc) {
            (Some(version), _) => (Family::Clang, version),
            (None, Some(version)) => (Family::Gcc, version),
            (None, None) => {
                let said = output.stderr.lines().last().unwrap_or("it printed nothing");
                return Ok(Err(format!("it does not preprocess {language}: {said}")));
            }
        };
        let lines = || output.stderr.lines();
        let field = |prefix| lines().find_map(|line| line.strip_prefix(prefix));
        let folders =
            |list: Vec<&str>| list.into_iter().filter_map(|dir| host.resolve(dir.into())).collect();
        let includes = lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
        let backend = lines()
            .filter(|line| line.starts_with(' ') && line.contains(" -E "))
            .find_map(|line| host.resolve(shlex::split(line)?.first()?.as_ref()));
        Ok(Ok(Compiler {
            path: path.to_owned(),
            args: args.to_vec(),
            family,
            version,
            triple: field("Target: ").map_or_else(Triple::native, Triple::new),
            backend,
            include_dirs: folders(includes.map_while(|line| line.strip_prefix(' ')).collect()),
            library_dirs: folders(
                field("LIBRARY_PATH=").into_iter().flat_map(|list| list.split(':')).collect(),
            ),
        }))
    })
}
