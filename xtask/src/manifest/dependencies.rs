//! Libraries and programs from outside the project.

use offconf_probes::packages::Requirement;

use super::Text;
use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use crate::error::Result;
use crate::facts::needs::{Dependency, Package, Source};

const NAMES: Shape = Shape::Either(&[Shape::Text, TEXTS]);

pub const SHAPE: Shape = Shape::Named(&Shape::Table(&[
    Key::new("pkg-config", NAMES, "A pkg-config module, or several to try in turn."),
    Key::new("library", NAMES, "A library's name, or several to try; tried after `pkg-config`."),
    Key::new("header", Shape::Text, "A header that comes with the library, or stands alone."),
    Key::new("llvm", TEXTS, "LLVM components, as llvm-config names them."),
    Key::new("program", NAMES, "A program of the build machine, or several to try."),
    Key::new("builtin", Shape::Choice(&["threads", "dl", "m", "rt"]), "A part of the C library."),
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
    let source = match (is_package, table.has("llvm"), table.has("program"), table.has("builtin")) {
        (true, false, false, false) => Source::Package(package),
        (false, true, false, false) => Source::Llvm(names("llvm")?),
        (false, false, true, false) => Source::Program(names("program")?),
        (false, false, false, true) => Source::Builtin(table.string("builtin").unwrap_or_default()),
        _ => {
            let error = name.error(format!("dependency `{}` must have one source", name.value));
            return Err(error.help(
                "give `llvm`, `program` or `builtin`, or any of `pkg-config`, `library` and `header`",
            ));
        }
    };
    let version = match table.text("version") {
        Some(text) if matches!(source, Source::Builtin(_)) => {
            return Err(text.error("a builtin dependency has no version"));
        }
        Some(text) => text.value.parse().map_err(|reason: String| text.error(reason))?,
        None => Requirement::default(),
    };
    Ok(Dependency {
        name: (&name).into(),
        source,
        version,
        prefers_static: table.bool("static").unwrap_or(false),
        required: table.bool("required").unwrap_or(true),
    })
}
