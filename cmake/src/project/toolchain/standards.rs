//! The standards of each language, and the releases of compilers that know them.

use super::languages::{Kind, Language};
use super::machine::{Identity, Vendor};
use super::state::Describer;
use crate::{Interpreter, Value, list};

/// The first release that takes each spelling of a standard, the newest spelling first.
type Spellings = &'static [((u32, u32), &'static str)];

struct Standard {
    level: &'static str,
    /// The lowest value of `__STDC_VERSION__` or `__cplusplus` that stands for it.
    date: u32,
    /// Its compile features, beside the one that names the standard itself.
    features: &'static str,
    gcc: Spellings,
    clang: Spellings,
    nvcc: Spellings,
}

const ANY: (u32, u32) = (0, 0);

#[rustfmt::skip]
const C: &[Standard] = &[
    Standard { level: "90", date: 0, features: "function_prototypes",
        gcc: &[(ANY, "90")], clang: &[(ANY, "90")], nvcc: &[] },
    Standard { level: "99", date: 199901, features: "restrict variadic_macros",
        gcc: &[(ANY, "99")], clang: &[(ANY, "99")], nvcc: &[] },
    Standard { level: "11", date: 201000, features: "static_assert",
        gcc: &[((4, 7), "11")], clang: &[(ANY, "11")], nvcc: &[] },
    Standard { level: "17", date: 201710, features: "",
        gcc: &[((8, 1), "17")], clang: &[((6, 0), "17")], nvcc: &[] },
    Standard { level: "23", date: 201711, features: "",
        gcc: &[((14, 0), "23"), ((9, 1), "2x")], clang: &[((18, 0), "23"), ((9, 0), "2x")], nvcc: &[] },
];

const CXX_11: &str = "alias_templates alignas alignof attributes auto_type constexpr decltype \
    decltype_incomplete_return_types default_function_template_args defaulted_functions \
    defaulted_move_initializers delegating_constructors deleted_functions \
    enum_forward_declarations explicit_conversions extended_friend_declarations extern_templates \
    final func_identifier generalized_initializers inheriting_constructors inline_namespaces \
    lambdas local_type_template_args long_long_type noexcept nonstatic_member_init nullptr \
    override range_for raw_string_literals reference_qualified_functions right_angle_brackets \
    rvalue_references sizeof_member static_assert strong_enums thread_local trailing_return_types \
    unicode_literals uniform_initialization unrestricted_unions user_literals variadic_macros \
    variadic_templates";

const CXX_14: &str = "aggregate_default_initializers attribute_deprecated binary_literals \
    contextual_conversions decltype_auto digit_separators generic_lambdas lambda_init_captures \
    relaxed_constexpr return_type_deduction variable_templates";

#[rustfmt::skip]
const CXX: &[Standard] = &[
    Standard { level: "98", date: 0, features: "template_template_parameters",
        gcc: &[(ANY, "98")], clang: &[(ANY, "98")], nvcc: &[(ANY, "03")] },
    Standard { level: "11", date: 201103, features: CXX_11,
        gcc: &[((4, 7), "11")], clang: &[(ANY, "11")], nvcc: &[(ANY, "11")] },
    Standard { level: "14", date: 201104, features: CXX_14,
        gcc: &[((4, 9), "14")], clang: &[((3, 5), "14")], nvcc: &[((9, 0), "14")] },
    Standard { level: "17", date: 201403, features: "",
        gcc: &[((8, 0), "17"), ((5, 1), "1z")], clang: &[((5, 0), "17"), ((3, 5), "1z")],
        nvcc: &[((11, 0), "17")] },
    Standard { level: "20", date: 201704, features: "",
        gcc: &[((11, 1), "20"), ((8, 0), "2a")], clang: &[((11, 0), "20"), ((5, 0), "2a")],
        nvcc: &[((12, 0), "20")] },
    Standard { level: "23", date: 202003, features: "",
        gcc: &[((11, 1), "23")], clang: &[((17, 0), "23"), ((12, 0), "2b")],
        nvcc: &[((13, 3), "23")] },
    Standard { level: "26", date: 202303, features: "",
        gcc: &[((14, 0), "26")], clang: &[((17, 0), "26")], nvcc: &[] },
];

/// Sets the global properties that list every feature, whatever the compiler has.
pub fn list_known_features(cx: &mut Interpreter) {
    for (language, standards) in [("C", C), ("CXX", CXX), ("CUDA", CXX), ("HIP", CXX)] {
        let prefix = language.to_lowercase();
        let level =
            |it: &Standard| if language == "CUDA" && it.level == "98" { "03" } else { it.level };
        let mut names: Vec<_> = standards.iter().map(|it| format!("std_{}", level(it))).collect();
        if matches!(language, "C" | "CXX") {
            let features = standards.iter().flat_map(|it| it.features.split_whitespace());
            names.extend(features.map(String::from));
            names[standards.len()..].sort();
        }
        let names = list::join(names.iter().map(|name| format!("{prefix}_{name}")));
        cx.global_properties.set(format!("CMAKE_{language}_KNOWN_FEATURES"), names);
    }
}

pub fn describe(to: &mut Describer, language: &Language, found: &Identity) {
    let (standards, strict, extended) = match language.kind {
        Kind::C => (C, "c", "gnu"),
        Kind::Cuda if found.nvcc.is_some() => (CXX, "c++", "c++"),
        Kind::Cxx | Kind::Cuda | Kind::Hip => (CXX, "c++", "gnu++"),
        Kind::Assembly | Kind::Fortran => return,
    };
    let (release, prefix) = (&found.release, language.name.to_lowercase());
    let is_cuda = language.kind == Kind::Cuda;
    let mut all_features = Vec::new();
    for standard in standards {
        let level = if is_cuda && standard.level == "98" { "03" } else { standard.level };
        if found.standard >= standard.date {
            to.set("CMAKE_@_STANDARD_COMPUTED_DEFAULT", level);
            to.set("CMAKE_@_STANDARD_DEFAULT", level);
        }
        let spellings = match release.vendor {
            Vendor::Clang => standard.clang,
            Vendor::Nvidia => standard.nvcc,
            Vendor::Gnu | Vendor::Flang | Vendor::Other(_) => standard.gcc,
        };
        // nvcc has a list of its own, and clang spells this standard as it does.
        let spellings = if level == "03" { standard.nvcc } else { spellings };
        let known =
            spellings.iter().find(|((major, minor), _)| release.is_at_least(*major, *minor));
        let mut features = Vec::new();
        if let Some((_, spelling)) = known {
            to.set("CMAKE_@_STANDARD_LATEST", level);
            to.set(
                &format!("CMAKE_@{level}_STANDARD_COMPILE_OPTION"),
                format!("-std={strict}{spelling}"),
            );
            to.set(
                &format!("CMAKE_@{level}_EXTENSION_COMPILE_OPTION"),
                format!("-std={extended}{spelling}"),
            );
            features.push(format!("{prefix}_std_{level}"));
            if matches!(language.kind, Kind::C | Kind::Cxx) && !standard.features.is_empty() {
                to.set(&format!("CMAKE_@{level}_STANDARD__HAS_FULL_SUPPORT"), "ON");
                features
                    .extend(standard.features.split(' ').map(|name| format!("{prefix}_{name}")));
            }
        }
        to.set(&format!("CMAKE_@{level}_COMPILE_FEATURES"), list::join(&features));
        all_features.append(&mut features);
    }
    to.set("CMAKE_@_COMPILE_FEATURES", list::join(all_features));
    let extensions = Value::from(if found.has_extensions { "ON" } else { "OFF" });
    to.set("CMAKE_@_EXTENSIONS_COMPUTED_DEFAULT", &extensions);
    to.set("CMAKE_@_EXTENSIONS_DEFAULT", extensions);
}
