//! `try_compile` and `try_run`, and the small projects that they and the checks build.

mod imported;
mod steps;

mod plan;
mod small_project;

mod commands;
mod run;

pub use self::commands::{try_compile, try_run};
pub use self::plan::{SmallProject, Source};
pub use self::run::{Run, RunOutput, run};
pub use self::small_project::{Built, build, build_all, truth};
