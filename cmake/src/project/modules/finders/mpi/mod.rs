//! FindMPI.

mod programs;

mod language;

use self::language::Language;
use crate::project::modules::calling::{Call, advanced_setting, hand_over, is_true, mark_advanced};
use crate::project::modules::standard_args::Findings;
use crate::{CacheType, Interpreter, Result, Value, list, numbers, paths};

pub fn find(cx: &mut Interpreter) -> Result<()> {
    let components = list::split(&cx.value("MPI_FIND_COMPONENTS"));
    let is_asked = |name: &str| components.is_empty() || components.iter().any(|it| it == name);
    let is_enabled =
        |cx: &Interpreter, name: &str| is_true(cx, format!("CMAKE_{name}_COMPILER_LOADED"));
    for feature in ["MPI_DETERMINE_LIBRARY_VERSION", "MPI_DETERMINE_Fortran_CAPABILITIES"] {
        if is_true(cx, feature) {
            return hand_over(cx, "FindMPI", feature);
        }
    }
    let roots = find_launcher(cx)?;
    let mut findings = Findings { handles_components: true, ..Findings::new("MPI", &[], None) };
    let mut versions = Vec::new();
    for language in [Language("C"), Language("CXX"), Language("Fortran")] {
        if !(is_asked(language.0) || language.0 == "CXX" && is_asked("MPICXX")) {
            continue;
        }
        if !is_enabled(cx, language.0) {
            if !components.is_empty() {
                findings.reason =
                    Some(format!("the project has not enabled the language {}", language.0));
            }
            continue;
        }
        if language.0 == "CXX" {
            let doc = "Whether to turn off the C++ bindings of MPI 2";
            Call::new("option").args(["MPI_CXX_SKIP_MPICXX", doc, "OFF"]).run(cx)?;
            mark_advanced(cx, "MPI_CXX_SKIP_MPICXX");
        }
        if is_true(cx, "MPI_COMPILER") && cx.get("MPI_FOUND").is_none() {
            cx.define_cache(
                language.name("COMPILER"),
                cx.value("MPI_COMPILER"),
                CacheType::String,
                "The MPI compiler",
                false,
            );
        }
        language.find(cx, &roots)?;
        findings.required.push(language.name("FOUND"));
        versions.extend(cx.get(language.name("VERSION")).cloned());
    }
    findings.version =
        versions.into_iter().min_by(|one, other| numbers::compare_versions(one, other));
    if let Some(version) = &findings.version {
        cx.set("MPI_VERSION", version);
    }
    if findings.required.is_empty() {
        findings.required.push("MPI_C_FOUND".into());
    }
    findings.report(cx)?;
    set_old_names(cx);
    Ok(())
}

/// Returns the folders where the rest of this MPI is likely to be.
fn find_launcher(cx: &mut Interpreter) -> Result<Vec<Value>> {
    const LAUNCHER: &str = "MPIEXEC_EXECUTABLE";
    const DOC: &str = "The program that starts MPI programs";
    let mut roots = list::split(&cx.value("MPI_HOME"));
    roots.extend(["MPI_HOME", "I_MPI_ROOT"].iter().filter_map(|name| cx.env(name)));
    if is_true(cx, "MPIEXEC") && !is_true(cx, LAUNCHER) {
        cx.set_cache(LAUNCHER, cx.value("MPIEXEC"), CacheType::FilePath, DOC);
    }
    let suffix = cx.value("MPI_EXECUTABLE_SUFFIX");
    let names = ["mpiexec", "mpiexec.hydra", "mpiexec.mpd", "mpirun", "lamexec", "srun"];
    let search = Call::new("find_program")
        .args([LAUNCHER, "NAMES"])
        .args(names.map(|name| format!("{name}{suffix}")));
    search
        .words("OPTIONAL PATH_SUFFIXES bin sbin DOC")
        .args([DOC, "HINTS"])
        .args(&roots)
        .run(cx)?;
    mark_advanced(cx, LAUNCHER);
    cx.set("MPIEXEC", cx.value(LAUNCHER));
    // Slurm's launcher says nothing about where MPI is.
    if cx.value(LAUNCHER).starts_with(b"/") && !cx.value(LAUNCHER).ends_with(b"/srun") {
        roots.insert(0, paths::folder(&paths::folder(&cx.value(LAUNCHER))));
    }
    let cores = cx.in_scope(|cx| {
        let query = Call::new("cmake_host_system_information")
            .words("RESULT cores QUERY NUMBER_OF_PHYSICAL_CORES");
        query.run(cx).map(|()| cx.value("cores"))
    })?;
    advanced_setting(cx, "MPIEXEC_MAX_NUMPROCS", cores, "How many processes MPI programs may use");
    advanced_setting(
        cx,
        "MPIEXEC_NUMPROC_FLAG",
        "-n",
        "The launcher's flag for the number of processes",
    );
    advanced_setting(cx, "MPIEXEC_PREFLAGS", "", "The launcher's flags before the program");
    advanced_setting(cx, "MPIEXEC_POSTFLAGS", "", "The launcher's flags after the program");
    Ok(roots)
}

/// The variables from before each language had its own.
fn set_old_names(cx: &mut Interpreter) {
    let languages = [Language("CXX"), Language("C")];
    let Some(language) = languages.iter().find(|it| is_true(cx, it.name("FOUND"))) else { return };
    for ending in ["COMPILER", "INCLUDE_PATH", "COMPILE_FLAGS", "LINK_FLAGS", "LIBRARIES"] {
        cx.set(format!("MPI_{ending}"), cx.value(language.name(ending)));
    }
    let libraries = list::split(&cx.value("MPI_LIBRARIES"));
    cx.set(
        "MPI_LIBRARY",
        libraries.first().cloned().unwrap_or_else(|| "MPI_LIBRARY-NOTFOUND".into()),
    );
    let others = libraries.get(1..).filter(|others| !others.is_empty());
    cx.set(
        "MPI_EXTRA_LIBRARY",
        others.map_or_else(|| "MPI_EXTRA_LIBRARY-NOTFOUND".into(), list::join),
    );
}
