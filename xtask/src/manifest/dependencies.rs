//! Libraries and programs from outside the project.

use offconf_probes::packages::Requirement;

use super::Text;
use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use crate::error::Result;
use crate::facts::needs::{CMakePackage, Dependency, Package, Source};

const NAMES: Shape = Shape::Either(&[Shape::Text, TEXTS]);
const BUILT_IN: &[&str] = &["threads", "dl", "m", "rt", "mpi", "openmp"];
/// A dependency has one of these, or else keys of a [`Package`].
const OWN_SOURCES: [&str; 5] = ["llvm", "program", "builtin", "cuda", "cmake"];

pub const SHAPE: Shape = Shape::Named(&Shape::Table(&[
    Key::new("pkg-config", NAMES, "A pkg-config module, or several to try in turn."),
    Key::new("library", NAMES, "A library's name, or several to try; tried after `pkg-config`."),
    Key::new("header", Shape::Text, "A header that comes with the library, or stands alone."),
    Key::new("llvm", TEXTS, "LLVM components, as llvm-config names them."),
    Key::new("program", NAMES, "A program of the build machine, or several to try."),
    Key::new("builtin", Shape::Choice(BUILT_IN), "A part of the C library, MPI or host OpenMP."),
    Key::new("cuda", NAMES, "Libraries of the CUDA toolkit, such as `cublas`."),
    Key::new("cmake", Shape::Text, "A package that CMake's `find_package` finds."),
    Key::new("components", TEXTS, "The components of that package."),
    Key::new("targets", TEXTS, "Its targets to link. Default: `NAME::NAME`."),
    Key::new("version", Shape::Text, "The versions that will do, such as `>=3.2, <4`."),
    Key::new("version-macro", NAMES, "The macros of `header` that give its version."),
    Key::new("variables", TEXTS, "Variables of the .pc file to read."),
    Key::new("static", Shape::Bool, "Whether to link archives instead of shared libraries."),
    Key::new("required", Shape::Bool, "Whether it is an error not to find it; true by default."),
]));

pub fn read(name: Text, table: &Table) -> Result<Dependency> {
    let names = |key: &str| -> Result<Vec<String>> {
        let texts = table.one_or_more(key).into_iter();
        let word = |text: Text| match text.value.trim() {
            word if word.is_empty() || word.starts_with('-') => {
                Err(text.error(format!("`{word}` is not a name for `{key}`")))
            }
            word if key == "pkg-config" && word.contains([' ', '<', '>', '=']) => Err(text
                .error(format!("`{word}` is not the name of one module"))
                .help("give the version as `version = \">=1.2\"`")),
            word if key == "program" && word.contains('/') => Ok(text.path().into_string()),
            word => Ok(word.to_owned()),
        };
        texts.map(word).collect()
    };
    let package = Package {
        modules: names("pkg-config")?,
        variables: names("variables")?,
        libraries: names("library")?,
        header: names("header")?.pop(),
        version_macros: names("version-macro")?,
    };
    let is_package = ["pkg-config", "library", "header"].iter().any(|key| table.has(key));
    let own: Vec<&str> = OWN_SOURCES.into_iter().filter(|key| table.has(key)).collect();
    let mut source = match (is_package, &own[..]) {
        (true, []) => Source::Package(package),
        (false, ["llvm"]) => Source::Llvm(names("llvm")?),
        (false, ["program"]) => Source::Program(names("program")?),
        (false, ["cuda"]) => Source::Toolkit(names("cuda")?),
        (false, ["builtin"]) => match table.string("builtin").unwrap_or_default().as_str() {
            "mpi" => Source::Mpi,
            "openmp" => Source::OpenMp,
            other => Source::Builtin(other.to_owned()),
        },
        (false, ["cmake"]) => Source::CMake(CMakePackage {
            name: names("cmake")?.pop().unwrap_or_default(),
            version: None,
            components: names("components")?,
            targets: names("targets")?,
        }),
        _ => {
            let error = name.error(format!("dependency `{}` must have one source", name.value));
            return Err(error.help(
                "give `llvm`, `program`, `builtin`, `cuda` or `cmake`, or any of `pkg-config`, \
                 `library` and `header`",
            ));
        }
    };
    if let Some(key) = ["components", "targets"].into_iter().find(|key| table.has(key))
        && !table.has("cmake")
    {
        return Err(name.error(format!("dependency `{}` has `{key}` but no `cmake`", name.value)));
    }
    let is_bare = |text: &Text| text.value.chars().all(|it| it.is_ascii_digit() || it == '.');
    let version = match (table.text("version"), &mut source) {
        (None, _) => Requirement::default(),
        (Some(text), Source::Builtin(_)) => {
            return Err(text.error("a builtin dependency has no version"));
        }
        // The package itself says which versions can stand in for this one.
        (Some(text), Source::CMake(package)) if is_bare(&text) => {
            package.version = Some(text.value);
            Requirement::default()
        }
        (Some(text), _) => text.value.parse().map_err(|reason: String| text.error(reason))?,
    };
    Ok(Dependency {
        name: (&name).into(),
        source,
        version,
        prefers_static: table.bool("static").unwrap_or(false),
        required: table.bool("required").unwrap_or(true),
    })
}
