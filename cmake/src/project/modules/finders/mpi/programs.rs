//! The programs that show whether an MPI works, and which of its interfaces it has.

use crate::project::modules::calling::{is_true, true_or_false};
use crate::project::toolchain::machine::Wanted;
use crate::project::toolchain::report::{FortranReport, MARK};
use crate::project::toolchain::trial::{self, Built, SmallProject, Source};
use crate::{Interpreter, Result, Value};

/// The name of each interface, and the line that brings it.
const FORTRAN_INTERFACES: [(&str, &str); 3] =
    [("F77_HEADER", "include 'mpif.h'"), ("F90_MODULE", "use mpi"), ("F08_MODULE", "use mpi_f08")];

/// Builds with the language's target. Gives MPI's version if that works.
pub fn build(cx: &mut Interpreter, language: &str) -> Result<Option<Value>> {
    let project = |name: &str, text: String| SmallProject {
        sources: vec![Source::Text(name.into(), text.into())],
        libraries: Some(vec![format!("MPI::MPI_{language}").into()]),
        wanted: Wanted::Report,
        ..SmallProject::default()
    };
    let version = |built: &Built| built.outcome.report.as_ref().map(|it| it.text.as_str().into());
    if language == "Fortran" {
        let projects =
            FORTRAN_INTERFACES.map(|(_, line)| project("mpi.f90", fortran_program(line)));
        let built = trial::build_all(cx, &projects)?;
        for ((interface, _), built) in FORTRAN_INTERFACES.iter().zip(&built) {
            cx.set(format!("MPI_Fortran_HAVE_{interface}"), true_or_false(built.outcome.succeeded));
        }
        return Ok(built.iter().rev().find_map(version));
    }
    if language == "CXX" {
        // The header is slow only where it has these bindings, and then one program tells all.
        let mut found = None;
        if !is_true(cx, "MPI_CXX_SKIP_MPICXX") {
            found = version(&trial::build(
                cx,
                project("mpi.cpp", c_program("MPI::Get_error_class(0);")),
            )?);
        }
        cx.set("MPI_MPICXX_FOUND", true_or_false(found.is_some()));
        if found.is_some() {
            return Ok(found);
        }
    }
    let name = if language == "C" { "mpi.c" } else { "mpi.cpp" };
    Ok(version(&trial::build(cx, project(name, c_program("")))?))
}

fn c_program(statement: &str) -> String {
    let mark: String = MARK.chars().map(|letter| format!("'{letter}', ")).collect();
    format!(
        "#include <mpi.h>\n\
         static const volatile char version[] = {{ {mark}'0' + MPI_VERSION, '.', \
         '0' + MPI_SUBVERSION, 0 }};\n\
         int main(int count, char **words) {{\n\
         MPI_Init(&count, &words); {statement} MPI_Finalize(); return version[count];\n}}\n"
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
