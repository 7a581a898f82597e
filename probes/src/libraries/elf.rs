//! What a file's ELF headers say.

use camino::Utf8Path;
use object::{Architecture, Object, ReadCache};

use crate::{Host, Verdict};

#[derive(Debug, Clone)]
pub struct Elf {
    /// As [`crate::Triple::cpu`] spells it, which settles class, machine and byte order.
    pub cpu: String,
    /// Whether it uses any symbol of another library. NVIDIA's stub does not.
    pub has_imports: bool,
}

/// Reads only the parts that it needs, since a driver library is tens of megabytes.
pub fn read(host: &Host, path: &Utf8Path) -> Verdict<Elf> {
    let cache =
        ReadCache::new(host.open(path).map_err(|error| format!("it cannot be read: {error}"))?);
    let file =
        object::File::parse(&cache).map_err(|error| format!("it is not an ELF file: {error}"))?;
    let cpu = match (file.architecture(), file.is_little_endian()) {
        (Architecture::PowerPc64, true) => "powerpc64le".to_owned(),
        (Architecture::Aarch64, false) => "aarch64_be".to_owned(),
        (other, _) => format!("{other:?}").to_lowercase(),
    };
    let has_imports = file.imports().is_ok_and(|mut imports| imports.next().is_some());
    Ok(Elf { cpu, has_imports })
}
