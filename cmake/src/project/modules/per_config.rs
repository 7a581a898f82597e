//! The one command that CMake's `project()` leaves defined and that its other modules count on.

use super::calling::advanced_setting;
use crate::{Arg, Interpreter, Result, bail};

/// Adds a cache entry, and one for each build type, from the variables that end in `_INIT`.
pub fn initialize(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [prefix, doc] = args else {
        bail!("`{}` takes a prefix and a description", cx.command_name())
    };
    let own = cx.value("CMAKE_BUILD_TYPE").text().to_uppercase();
    for build_type in ["", "DEBUG", "RELEASE", "MINSIZEREL", "RELWITHDEBINFO", &own] {
        let name = match build_type {
            "" => prefix.to_string(),
            _ => format!("{prefix}_{build_type}"),
        };
        let first = cx.value(format!("{name}_INIT"));
        // The scope keeps a variable of that name from the old rule of CMP0126, which removes it.
        cx.in_scope(|cx| advanced_setting(cx, &name, first.trim_ascii(), &doc.text()));
    }
    Ok(())
}
