//! What an OpenMP runtime was built with. It has no call that says so, and distributions patch and
//! configure it in their own ways, so the texts in its libraries are the evidence.

use camino::Utf8Path;
use object::{Object, ObjectSection, ReadCache};
use serde::{Deserialize, Serialize};

use crate::{Host, Result};

/// The default stands for a runtime that cannot be read: it promises nothing and refuses nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Abilities {
    /// Whether `LIBOMPTARGET_DEBUG` makes it print.
    pub debug: bool,
    /// Whether it calls tools through OMPT.
    pub ompt: bool,
    pub lacks_level_zero: bool,
    /// Whether it judges a cubin by the ELF flags of old, which NVIDIA has since moved.
    pub reads_only_old_cubins: bool,
}

impl Abilities {
    /// Those of a libomptarget or a libomp.
    pub fn of(host: &Host, library: &Utf8Path) -> Abilities {
        let probe = |host: &Host| -> Result<Abilities> {
            let Some(mut texts) = texts_in(host, library) else { return Ok(Abilities::default()) };
            // Before LLVM 19 each plugin is a library of its own.
            let plugin = library.with_file_name("libomptarget.rtl.cuda.so");
            texts.extend(texts_in(host, &plugin));
            Ok(Abilities {
                debug: texts.contains("Loading RTLs"),
                ompt: texts.contains("ompt_get_callback"),
                lacks_level_zero: !texts.contains("zeInit") && !texts.contains("libze_loader"),
                // Releases differ in the case of the first letter.
                reads_only_old_cubins: texts.contains("nvalid CUDA addressing mode")
                    && !texts.contains("nvalid CUDA ABI version"),
            })
        };
        host.remember(&format!("abilities of {library}"), probe).unwrap_or_default()
    }
}

/// Its constants, and the names of the symbols and libraries that it uses.
fn texts_in(host: &Host, library: &Utf8Path) -> Option<String> {
    let data = ReadCache::new(host.open(library).ok()?);
    let file = object::File::parse(&data).ok()?;
    let mut texts = String::new();
    for name in [".rodata", ".dynstr"] {
        texts += &String::from_utf8_lossy(file.section_by_name(name)?.data().ok()?);
    }
    Some(texts)
}
