//! Links whichever of libcuda, HSA and LLVM the target has.

use offconf_probes::build_script::{BuildScript, Error, optional};
use offconf_probes::llvm::Needs;

fn main() -> Result<(), Error> {
    let mut script = BuildScript::new()?;
    let clang = optional(script.clang(&Needs::default()))?;
    let llvm = clang.map(|clang| optional(script.llvm(&clang))).transpose()?.flatten();
    let cuda = optional(script.cuda_driver())?;
    let hsa = optional(script.hsa())?;

    for (name, library) in [("cuda", cuda), ("hsa", hsa), ("llvm", llvm)] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if let Some(library) = library {
            script.link(&library);
            println!("cargo::rustc-cfg={name}");
        }
    }
    script.finish();
    Ok(())
}
