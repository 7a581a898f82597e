//! The programs that show whether an MPI works, and which of its interfaces it has.

use crate::project::modules::calling::{is_true, true_or_false};
use crate::project::toolchain::machine::Wanted;
use crate::project::toolchain::report::{FortranReport, MARK};
use crate::project::toolchain::trial::{self, SmallProject, Source};
use crate::{Interpreter, Result, Value};

const CXX_BINDINGS: &str = "#include <mpi.h>\nint main() { MPI::Init(); MPI::Finalize(); }\n";

/// The name of each interface, and the line that brings it.
const FORTRAN_INTERFACES: [(&str, &str); 3] =
    [("F77_HEADER", "include 'mpif.h'"), ("F90_MODULE", "use mpi"), ("F08_MODULE", "use mpi_f08")];

/// Builds them side by side with the language's target. Gives MPI's version if it works.
pub fn build(cx: &mut Interpreter, language: &str) -> Result<Option<Value>> {
    let project = |name: &str, text: String, wanted| SmallProject {
        sources: vec![Source::Text(name.into(), text.into())],
        libraries: Some(vec![format!("MPI::MPI_{language}").into()]),
        wanted,
        ..SmallProject::default()
    };
    let mut projects = match language {
        "C" => vec![project("mpi.c", c_program(), Wanted::Report)],
        "CXX" => vec![project("mpi.cpp", c_program(), Wanted::Report)],
        _ => FORTRAN_INTERFACES
            .map(|(_, line)| project("mpi.f90", fortran_program(line), Wanted::Report))
            .into(),
    };
    if language == "CXX" && !is_true(cx, "MPI_CXX_SKIP_MPICXX") {
        projects.push(project("mpi.cpp", CXX_BINDINGS.to_owned(), Wanted::Verdict));
    }
    let built = trial::build_all(cx, &projects)?;
    let works = |at: usize| true_or_false(built.get(at).is_some_and(|it| it.outcome.succeeded));
    if language == "CXX" {
        cx.set("MPI_MPICXX_FOUND", works(1));
    } else if language == "Fortran" {
        for (at, (interface, _)) in FORTRAN_INTERFACES.iter().enumerate() {
            cx.set(format!("MPI_Fortran_HAVE_{interface}"), works(at));
        }
    }
    let report = built.iter().rev().find_map(|built| built.outcome.report.as_ref());
    Ok(report.map(|report| report.text.as_str().into()))
}

fn c_program() -> String {
    let mark: String = MARK.chars().map(|letter| format!("'{letter}', ")).collect();
    format!(
        "#include <mpi.h>\n\
         static const volatile char version[] = {{ {mark}'0' + MPI_VERSION, '.', \
         '0' + MPI_SUBVERSION, 0 }};\n\
         int main(int count, char **words) {{\n\
         MPI_Init(&count, &words); MPI_Finalize(); return version[count];\n}}\n"
    )
}

fn fortran_program(interface: &str) -> String {
    let mut report = FortranReport::default();
    report.digits("MPI_VERSION", 1);
    report.text(".");
    report.digits("MPI_SUBVERSION", 1);
    let declarations = format!("      {interface}\n      integer fault\n");
    report.program(&declarations, "      call MPI_Init(fault)\n      call MPI_Finalize(fault)\n")
}
