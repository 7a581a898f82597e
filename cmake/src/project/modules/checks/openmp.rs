//! `FindOpenMP`: each compiler's flag, the libraries that it brings, and the release of OpenMP.

use super::check::{self, set_property};
use crate::project::toolchain::machine::{Report, Wanted};
use crate::project::toolchain::report::{FortranReport, MARK};
use crate::project::toolchain::trial::{self, SmallProject};
use crate::project::toolchain::{self, call, store};
use crate::{CacheType, Interpreter, Result, Value, list, numbers, value, words};

/// The value of `_OPENMP` for each release.
#[rustfmt::skip]
const RELEASES: &[(&str, &str)] = &[
    ("202411", "6.0"), ("202111", "5.2"), ("202011", "5.1"), ("201811", "5.0"), ("201611", "5.0"),
    ("201511", "4.5"), ("201307", "4.0"), ("201107", "3.1"), ("200805", "3.0"), ("200505", "2.5"),
    ("200203", "2.0"), ("199810", "1.0"),
];

/// What a Fortran program needs of OpenMP, with neither its header nor its module.
const DECLARED: &str = "      integer, external :: omp_get_max_threads\n";

pub fn find(cx: &mut Interpreter) -> Result<()> {
    call(cx, "include", ["FindPackageHandleStandardArgs"])?;
    let components = cx.value("OpenMP_FIND_COMPONENTS");
    let is_wanted = |language: &&str| {
        cx.is_on(format!("CMAKE_{language}_COMPILER_LOADED"))
            && (components.is_empty() || list::contains(&components, language.as_bytes()))
    };
    let languages: Vec<&str> =
        ["C", "CXX", "CUDA", "Fortran"].into_iter().filter(is_wanted).collect();
    let reports = probe(cx, &languages)?;
    let (mut required, mut lowest) = (Vec::new(), None::<Value>);
    for (language, mut report) in languages.iter().zip(reports) {
        if let Some((flag, report)) = report.as_mut().filter(|_| *language == "Fortran") {
            probe_fortran_access(cx, flag, report)?;
        }
        describe(cx, language, report)?;
        conclude(cx, language)?;
        required.push(format!("OpenMP_{language}_FOUND"));
        let version = cx.value(format!("OpenMP_{language}_VERSION"));
        if !version.is_empty()
            && lowest
                .as_ref()
                .is_none_or(|lowest| numbers::compare_versions(&version, lowest).is_lt())
        {
            lowest = Some(version);
        }
    }
    if let Some(version) = lowest {
        cx.set("OpenMP_VERSION", version);
    }
    if required.is_empty() {
        required.push("OpenMP_C_FOUND".to_owned());
    }
    let options = ["OpenMP", "VERSION_VAR", "OpenMP_VERSION", "HANDLE_COMPONENTS", "REQUIRED_VARS"];
    call(
        cx,
        "find_package_handle_standard_args",
        options.map(String::from).into_iter().chain(required),
    )
}

/// The flags to try, in order. The user's own is the only one, and a kept answer needs none.
fn candidates(cx: &Interpreter, language: &str) -> Vec<Value> {
    let given = cx.value(format!("OpenMP_{language}_FLAGS"));
    if !value::is_off(&given) {
        let is_known = |key| {
            cx.get(format!("OpenMP_{language}_{key}")).is_some_and(|it| !value::is_not_found(it))
        };
        return if is_known("LIB_NAMES") && is_known("SPEC_DATE") {
            Vec::new()
        } else {
            vec![given]
        };
    }
    let is_nvcc = cx.value(format!("CMAKE_{language}_COMPILER_ID")) == "NVIDIA";
    let id =
        cx.value(format!("CMAKE_{language}_{}COMPILER_ID", if is_nvcc { "HOST_" } else { "" }));
    let flags: &[&str] = if id == "Clang" {
        &["-fopenmp=libomp", "-fopenmp=libiomp5", "-fopenmp"]
    } else {
        &["-fopenmp"]
    };
    flags.iter().map(|flag| (*flag).into()).collect()
}

/// For each language, the flag that works and what the build showed. Languages go side by side.
fn probe(cx: &mut Interpreter, languages: &[&str]) -> Result<Vec<Option<(Value, Report)>>> {
    let mut found = vec![None; languages.len()];
    for round in 0.. {
        let open = (0..languages.len()).filter(|at| found[*at].is_none());
        let tries: Vec<_> = open
            .filter_map(|at| Some((at, candidates(cx, languages[at]).get(round)?.clone())))
            .collect();
        if tries.is_empty() {
            break;
        }
        let projects = tries
            .iter()
            .map(|(at, flag)| project(cx, languages[*at], flag, program(languages[*at], DECLARED)));
        let built = trial::build_all(cx, &projects.collect::<Result<Vec<_>>>()?)?;
        for ((at, flag), built) in tries.into_iter().zip(built) {
            found[at] = built.outcome.report.clone().map(|report| (flag, report));
        }
    }
    Ok(found)
}

/// Whether a Fortran program can get OpenMP's declarations from its header, and from its module.
/// The date that those state takes the place of the compiler's.
fn probe_fortran_access(cx: &mut Interpreter, flag: &Value, report: &mut Report) -> Result<()> {
    let ways = [("HEADER", "      include 'omp_lib.h'\n"), ("MODULE", "      use omp_lib\n")];
    let projects = ways.map(|(_, access)| project(cx, "Fortran", flag, program("Fortran", access)));
    let built = trial::build_all(cx, &projects.into_iter().collect::<Result<Vec<_>>>()?)?;
    for ((way, _), built) in ways.iter().zip(built) {
        let name = format!("OpenMP_Fortran_HAVE_OMPLIB_{way}");
        store(cx, name, trial::truth(built.outcome.succeeded), "Result of a trial build");
        if let Some(stated) = &built.outcome.report {
            report.text.clone_from(&stated.text);
        }
    }
    Ok(())
}

/// A program that calls the runtime, and reports the date of its OpenMP.
fn program(language: &str, fortran_access: &str) -> String {
    if language == "Fortran" {
        let mut report = FortranReport::default();
        report.digits(if fortran_access == DECLARED { "_OPENMP" } else { "openmp_version" }, 6);
        return report.program(fortran_access, "      print *, omp_get_max_threads()\n");
    }
    format!(
        "#include <omp.h>\n#ifndef _OPENMP\n#error the flag does not turn OpenMP on\n#endif\n\
         #define TEXT(x) #x\n#define VALUE(x) TEXT(x)\n\
         static const volatile char date[] = \"{MARK}\" VALUE(_OPENMP);\n\
         int main(void) {{ return date[omp_get_max_threads() > 1]; }}"
    )
}

fn project(cx: &Interpreter, language: &str, flag: &Value, text: String) -> Result<SmallProject> {
    let folders = cx.value(format!("OpenMP_{language}_INCLUDE_DIR"));
    let names = cx.value(format!("OpenMP_{language}_LIB_NAMES"));
    let libraries = list::values(&names).map(|name| cx.value(format!("OpenMP_{name}_LIBRARY")));
    // The host compiler links CUDA, and does not get nvcc's flags.
    let for_host = (language == "CUDA").then(|| flag.strip_prefix(b"-Xcompiler=").unwrap_or(flag));
    Ok(SmallProject {
        sources: vec![check::source(cx, language, "openmp", text)?],
        cmake_flags: vec![
            check::definition("COMPILE_DEFINITIONS", flag),
            check::definition("INCLUDE_DIRECTORIES", &folders),
        ],
        link_options: for_host.map(words::split_unix).unwrap_or_default(),
        libraries: Some(libraries.filter(|path| !value::is_off(path)).collect()),
        must_link: true,
        wanted: Wanted::Report,
        ..SmallProject::default()
    })
}

fn describe(cx: &mut Interpreter, language: &str, found: Option<(Value, Report)>) -> Result<()> {
    let name = |key: &str| format!("OpenMP_{language}_{key}");
    let (mut flag, mut names) = (Value::from("NOTFOUND"), Value::from("NOTFOUND"));
    if let Some((working, report)) = found {
        let implicit = cx.value(format!("CMAKE_{language}_IMPLICIT_LINK_LIBRARIES"));
        // CUDA's runtime comes first, and names `pthread` for its own sake.
        let runtime = cx.value(format!("CMAKE_{language}_RUNTIME_LIBRARY_LINK_OPTIONS_STATIC"));
        let is_runtime = |library: &&String| list::contains(&runtime, library.as_bytes());
        let mut hints = vec![
            Value::from("NO_DEFAULT_PATH"),
            "CMAKE_FIND_ROOT_PATH_BOTH".into(),
            "HINTS".into(),
        ];
        hints.extend(report.link_dirs.iter().map(|folder| folder.as_str().into()));
        let mut brought: Vec<&str> = Vec::new();
        for library in
            report.link_libraries.iter().skip_while(is_runtime).filter(|it| !it.contains('/'))
        {
            if !list::contains(&implicit, library.as_bytes())
                && !brought.contains(&library.as_str())
            {
                check::search(
                    cx,
                    "find_library",
                    &format!("OpenMP_{library}_LIBRARY"),
                    &[library],
                    &hints,
                )?;
                brought.push(library);
            }
        }
        (flag, names) = (working, list::join(brought));
        store(cx, name("SPEC_DATE"), report.text.as_str(), "The date of the compiler's OpenMP");
    }
    let date = cx.value(name("SPEC_DATE"));
    if let Some((_, version)) = RELEASES.iter().find(|(known, _)| date == *known) {
        cx.set(name("VERSION"), *version);
        cx.set(name("VERSION_MAJOR"), &version[..1]);
        cx.set(name("VERSION_MINOR"), &version[2..]);
    }
    for (key, found, doc) in
        [("FLAGS", flag, "The flags for OpenMP"), ("LIB_NAMES", names, "The libraries of OpenMP")]
    {
        if value::is_off(&cx.value(name(key))) {
            cx.define_cache(name(key), found, CacheType::String, doc, true);
            toolchain::mark_probed(cx, name(key));
            toolchain::mark_advanced(cx, name(key));
        }
    }
    Ok(())
}

/// Says whether this language has OpenMP, and makes its target.
fn conclude(cx: &mut Interpreter, language: &str) -> Result<()> {
    let package = format!("OpenMP_{language}");
    let name = |key: &str| format!("{package}_{key}");
    for key in ["QUIETLY", "REQUIRED", "VERSION", "VERSION_EXACT"] {
        let (own, value) = (
            cx.symbol(name(&format!("FIND_{key}"))),
            cx.get(format!("OpenMP_FIND_{key}")).cloned(),
        );
        cx.bind(own, value);
    }
    let names = cx.value(name("LIB_NAMES"));
    let variables: Vec<_> = match value::is_not_found(&names) {
        true => vec![name("LIB_NAMES")],
        false => list::values(&names).map(|library| format!("OpenMP_{library}_LIBRARY")).collect(),
    };
    let mut args = vec![
        package.clone(),
        "NAME_MISMATCHED".to_owned(),
        "VERSION_VAR".to_owned(),
        name("VERSION"),
    ];
    args.extend(["REQUIRED_VARS".to_owned(), name("FLAGS")].into_iter().chain(variables.clone()));
    call(cx, "find_package_handle_standard_args", args)?;
    if !cx.is_on(name("FOUND")) {
        return Ok(());
    }
    let libraries = list::join(variables.iter().map(|variable| cx.value(variable)));
    let folders = cx.value(name("INCLUDE_DIR"));
    cx.set(name("LIBRARIES"), &libraries);
    cx.set(name("INCLUDE_DIRS"), &folders);
    let target = format!("OpenMP::{package}");
    if cx.find_target(target.as_bytes()).is_none() {
        call(cx, "add_library", [&target, "INTERFACE", "IMPORTED"])?;
    }
    let options = format!("$<$<COMPILE_LANGUAGE:{language}>:SHELL:{}>", cx.value(name("FLAGS")));
    set_property(cx, &target, "INTERFACE_COMPILE_OPTIONS", options)?;
    set_property(cx, &target, "INTERFACE_INCLUDE_DIRECTORIES", folders)?;
    set_property(cx, &target, "INTERFACE_LINK_LIBRARIES", libraries)
}
