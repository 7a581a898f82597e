//! Modules that run from an installed CMake where there is one. With none, these take their
//! place: they do what is common, and say which part needs CMake.

use super::calling::{hand_over, has_installed};
use crate::commands::language::needs_cmake;
use crate::{Interpreter, Module, Result, bail};

macro_rules! modules {
    ($name:expr; $($module:literal => $file:literal,)*) => {
        match $name {
            $($module => Some(|cx| load(cx, $module, include_str!($file))),)*
            _ => None,
        }
    };
}

/// The module of this name, without `.cmake`.
pub fn find(name: &[u8]) -> Option<Module> {
    modules! { std::str::from_utf8(name).ok()?;
        "AddFileDependencies" => "file_dependencies.cmake",
        "CMakePrintHelpers" => "print_helpers.cmake",
        "FeatureSummary" => "feature_summary.cmake",
        "FindBLAS" => "blas.cmake",
        "FindBoost" => "boost.cmake",
        "FindCUDA" => "cuda.cmake",
        "FindCURL" => "curl.cmake",
        "FindDoxygen" => "doxygen.cmake",
        "FindGTest" => "gtest.cmake",
        "FindLAPACK" => "lapack.cmake",
        "FindLibXml2" => "libxml2.cmake",
        "FindPerl" => "perl.cmake",
        "FindVulkan" => "vulkan.cmake",
        "InstallRequiredSystemLibraries" => "system_libraries.cmake",
        "SelectLibraryConfigurations" => "library_configurations.cmake",
    }
}

fn load(cx: &mut Interpreter, module: &str, text: &str) -> Result<()> {
    if has_installed(cx, module) {
        return hand_over(cx, module, module);
    }
    cx.define_command("_offconf_needs_cmake", |_, args| {
        let [module, feature] = args else { bail!("this takes a module and a feature") };
        Err(needs_cmake(&module.text(), &feature.text()))
    });
    cx.evaluate(&text.into())
}
