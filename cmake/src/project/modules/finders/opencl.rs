//! FindOpenCL.

use super::imported;
use crate::project::modules::calling::{Call, defined, is_true, mark_advanced, read};
use crate::project::modules::standard_args::Findings;
use crate::{CacheType, Interpreter, Result};

/// Where the vendors' kits are.
const KITS: &str = "PATHS ENV AMDAPPSDKROOT ENV INTELOCLSDKROOT ENV NVSDKCOMPUTE_ROOT ENV CUDA_PATH \
    ENV ATISTREAMSDKROOT ENV OCL_ROOT /usr/local/cuda /opt/cuda";

pub fn find(cx: &mut Interpreter) -> Result<()> {
    let header =
        Call::new("find_path").words("OpenCL_INCLUDE_DIR NAMES CL/cl.h OpenCL/cl.h OPTIONAL");
    header.words(KITS).words("PATH_SUFFIXES include OpenCL/common/inc").run(cx)?;
    let below = if cx.value("CMAKE_SIZEOF_VOID_P") == "4" {
        "lib/x86 lib"
    } else {
        "lib/x86_64 lib/x64 lib lib64"
    };
    let library = Call::new("find_library").words("OpenCL_LIBRARY NAMES OpenCL OPTIONAL");
    library.words(KITS).arg("PATH_SUFFIXES").words(below).run(cx)?;
    for (cached, result) in
        [("OpenCL_INCLUDE_DIR", "OpenCL_INCLUDE_DIRS"), ("OpenCL_LIBRARY", "OpenCL_LIBRARIES")]
    {
        mark_advanced(cx, cached);
        cx.set(result, cx.value(cached));
    }
    if is_true(cx, "OpenCL_INCLUDE_DIR") {
        read_version(cx);
    }
    const TARGET: &str = "OpenCL::OpenCL";
    let version = cx.get("OpenCL_VERSION").cloned();
    let findings = Findings::new("OpenCL", &["OpenCL_LIBRARY", "OpenCL_INCLUDE_DIR"], version);
    if findings.report(cx)? && imported::is_wanted(cx, TARGET) {
        imported::library(cx, TARGET, "UNKNOWN")?;
        imported::set(cx, TARGET, "IMPORTED_LOCATION", cx.value("OpenCL_LIBRARY"))?;
        imported::set(cx, TARGET, "INTERFACE_INCLUDE_DIRECTORIES", cx.value("OpenCL_INCLUDE_DIR"))?;
    }
    Ok(())
}

/// The latest version that the headers know. Reading them spares a compile for each version.
fn read_version(cx: &mut Interpreter) {
    let folder = cx.value("OpenCL_INCLUDE_DIR");
    let files = ["CL/cl.h", "CL/cl_version.h", "OpenCL/cl.h", "OpenCL/cl_version.h"];
    let headers = files.map(|file| read(cx, &format!("{folder}/{file}"))).join("\n");
    let known = [
        ("3", "1"),
        ("3", "0"),
        ("2", "2"),
        ("2", "1"),
        ("2", "0"),
        ("1", "2"),
        ("1", "1"),
        ("1", "0"),
    ];
    for (major, minor) in known {
        let symbol = format!("CL_VERSION_{major}_{minor}");
        let is_defined = defined(&headers, &symbol).is_some();
        let doc = format!("Have symbol {symbol}");
        cx.set_cache(
            format!("OPEN{symbol}"),
            if is_defined { "1" } else { "" },
            CacheType::Internal,
            doc,
        );
        if is_defined {
            cx.set("OpenCL_VERSION", format!("{major}.{minor}"));
            cx.set("OpenCL_VERSION_STRING", format!("{major}.{minor}"));
            cx.set("OpenCL_VERSION_MAJOR", major);
            cx.set("OpenCL_VERSION_MINOR", minor);
            return;
        }
    }
}
