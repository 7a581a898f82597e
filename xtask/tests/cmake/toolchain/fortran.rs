//! Fortran, with gfortran and flang.

use super::{DUMP, project, same_as_cmake};

const CHECKS: &str = r#"
foreach(module FortranCompilerFlag FortranFunctionExists FortranSourceCompiles SourceRuns)
  include(Check${module})
endforeach()
check_fortran_compiler_flag(-fimplicit-none R_FLAG)
check_fortran_compiler_flag(-fno-rtti R_NO_FLAG)
check_fortran_function_exists(no_such R_NO_FUNCTION)
check_fortran_source_compiles("end" R_NO_FREE_FORM)
check_source_runs(Fortran "stop 0\nend" R_RUNS)
try_compile(R_MODULES
  SOURCE_FROM_CONTENT user.f90 "use later\nend"
  SOURCE_FROM_CONTENT later.f90 "module later\nend module")
find_package(OpenMP REQUIRED)
find_package(MPI REQUIRED)
set(SHOWN "^(CMAKE_.*Fortran|R_|OpenMP_|MPI_Fortran_(HAVE|INCLUDE|LIB|VERSION))")
"#;

#[test]
fn gfortran_and_its_checks_are_as_in_cmake() {
    let sandbox = project(&format!("project(P Fortran)\n{CHECKS}\n{DUMP}"));
    // CMake's values for these are true, but are lists by mistake.
    let values = same_as_cmake(&sandbox, &[], &["HAVE_OMPLIB"]);
    assert_eq!(values["OpenMP_Fortran_HAVE_OMPLIB_MODULE"], "TRUE");
    assert_eq!(values["R_MODULES"], "TRUE");
    assert!(values.contains_key("R_FLAG") && !values.contains_key("R_NO_FLAG"));
}

#[test]
fn flang_is_described_as_cmake_does() {
    let sandbox = project(&format!("project(P Fortran)\nset(SHOWN ^CMAKE_.*Fortran)\n{DUMP}"));
    let values = same_as_cmake(&sandbox, &["-DCMAKE_Fortran_COMPILER=flang-new-19"], &[]);
    assert_eq!(values["CMAKE_Fortran_COMPILER_ID"], "LLVMFlang");
}

#[test]
fn a_c_program_links_modules_of_other_folders() {
    let sandbox = project(
        "project(P C Fortran)
         add_subdirectory(numbers)
         add_library(answer answer.f)
         set_property(SOURCE answer.f PROPERTY Fortran_FORMAT FREE)
         set_property(TARGET answer PROPERTY Fortran_MODULE_DIRECTORY modules)
         target_compile_definitions(answer PRIVATE MORE=2)
         target_link_libraries(answer PRIVATE numbers)
         add_executable(app app.c)
         target_link_libraries(app answer)",
    );
    sandbox.write(
        "numbers/CMakeLists.txt",
        "add_library(numbers numbers.f90)
         target_include_directories(numbers PUBLIC ${CMAKE_CURRENT_BINARY_DIR})",
    );
    let numbers =
        |base| format!("module numbers\ninteger, parameter :: base = {base}\nend module\n");
    sandbox.write("numbers/numbers.f90", numbers(40));
    sandbox.write(
        "answer.f",
        "module answers\nuse numbers\ncontains\nsubroutine answer() bind(c)\n\
         print '(a,i0)', 'answer ', base + MORE\nend subroutine\nend module\n",
    );
    sandbox.write("app.c", "void answer(void);\nint main(void) { answer(); }\n");
    sandbox.offconf(&["configure"]).ok();
    sandbox.ninja(&[]).ok();
    sandbox.run(sandbox.path("build/app"), &[]).ok().says("answer 42");
    assert!(sandbox.path("build/numbers/numbers.mod").exists());
    assert!(sandbox.path("build/modules/answers.mod").exists());

    sandbox.write("numbers/numbers.f90", numbers(50));
    sandbox.ninja(&[]).ok();
    sandbox.run(sandbox.path("build/app"), &[]).ok().says("answer 52");
}
