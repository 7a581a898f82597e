//! lit, FileCheck and `not`, which distributions tend to keep off PATH.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::llvm::Clang;
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::Result;
use crate::facts::named;
use crate::options::{Options, opt};

#[derive(Debug, Default, Clone, Serialize, JsonSchema)]
pub struct Tools {
    #[schemars(with = "Option<String>")]
    pub lit: Option<Utf8PathBuf>,
    #[schemars(with = "Option<String>")]
    pub filecheck: Option<Utf8PathBuf>,
    #[schemars(with = "Option<String>")]
    pub not: Option<Utf8PathBuf>,
}

impl Tools {
    /// Those that run lines call, by the names that they use.
    pub fn by_name(&self) -> BTreeMap<String, Utf8PathBuf> {
        let tools = [("FileCheck", &self.filecheck), ("not", &self.not)].into_iter();
        tools.filter_map(|(name, path)| Some((name.to_owned(), path.clone()?))).collect()
    }
}

/// The releases whose packages are looked for, when nothing nearer has a tool.
const RELEASES: std::ops::RangeInclusive<u64> = 14..=32;
/// An older clang's own lit is passed over for a newer one.
const OLDEST_GOOD_LIT: u64 = 18;

const LIT: &[&str] = &["bin/lit", "bin/llvm-lit", "build/utils/lit/lit.py", "utils/lit/lit.py"];

pub fn find(host: &Host, options: &Options, clang: Option<&Clang>) -> Result<Tools> {
    let own = clang.map(|clang| clang.prefix().to_owned());
    let environments = || {
        let variables = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter();
        let user =
            std::iter::once_with(|| Some(Utf8PathBuf::from(host.var("HOME")?).join(".local")));
        variables.filter_map(|name| host.var(name).map(Utf8PathBuf::from)).chain(user.flatten())
    };
    let packages = || {
        let prefixes =
            |major| [format!("/usr/lib/llvm-{major}"), format!("/usr/lib64/llvm{major}")];
        let versioned = RELEASES.rev().flat_map(prefixes).map(Utf8PathBuf::from);
        versioned.filter(|prefix| host.is_dir(prefix)).chain(["/usr".into()])
    };
    let under = |prefix: &Utf8Path, files: &[&str]| {
        let mut paths = files.iter().map(|file| prefix.join(file));
        paths.find(|path| host.is_program(path))
    };
    let chosen = |option, names: &[&str]| -> Result<_> {
        let folder = options.get(opt::LLVM_TOOLS_DIR);
        Ok(named::program(host, options, option)?.or_else(|| under(&folder?, names)))
    };
    let on_path = |names: &[&str]| names.iter().find_map(|name| host.which(name));

    let own_lit =
        own.clone().filter(|_| clang.is_some_and(|c| c.version.major() >= OLDEST_GOOD_LIT));
    let lit = (chosen(opt::LIT, &["lit", "llvm-lit"])?.or_else(|| on_path(&["lit", "llvm-lit"])))
        .or_else(|| environments().chain(own_lit).chain(packages()).find_map(|it| under(&it, LIT)));
    let llvm_tool = |option, name: &str| -> Result<_> {
        let files = [format!("bin/{name}"), format!("libexec/llvm/{name}")];
        let files = [files[0].as_str(), &files[1]];
        Ok((chosen(option, &[name])?.or_else(|| under(own.as_ref()?, &files)))
            .or_else(|| on_path(&[name]))
            .or_else(|| environments().chain(packages()).find_map(|it| under(&it, &files))))
    };
    // PyPI's `filecheck` is a port, and the last choice.
    let filecheck = llvm_tool(opt::FILECHECK, "FileCheck")?.or_else(|| on_path(&["filecheck"]));
    Ok(Tools { lit, filecheck, not: llvm_tool(opt::NOT, "not")? })
}
