//! `write_basic_package_version_file`.

use crate::project::modules::calling::{bracketed, write};
use crate::project::modules::options::Signature;
use crate::{Arg, Error, Interpreter, Result, Value, bail, numbers, paths};

const COMMAND: &str = "write_basic_package_version_file";
const SIGNATURE: Signature =
    Signature { flags: "ARCH_INDEPENDENT", singles: "VERSION COMPATIBILITY", lists: "" };
const MODES: &str = "AnyNewerVersion SameMajorVersion SameMinorVersion SamePatchVersion \
    SameFullVersion SemanticVersion ExactVersion";

pub fn write_file(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((file, rest)) = args.split_first() else { bail!("`{COMMAND}` needs a file") };
    let options = SIGNATURE.parse_all(COMMAND, rest)?;
    let version = options.value("VERSION").cloned().unwrap_or_else(|| cx.value("PROJECT_VERSION"));
    if version.is_empty() {
        bail!("`{COMMAND}` needs a VERSION, since the project has none");
    }
    let parts = version.split(|byte| *byte == b'.');
    let parts: Vec<i64> = parts.map_while(|part| Some(numbers::leading_integer(part)?.0)).collect();
    let [major, minor] = [0, 1].map(|index| parts.get(index).copied().unwrap_or(0));
    let same_major =
        || within_series(&major.to_string(), Some(major.saturating_add(1).to_string()));
    let same_minor = || {
        within_series(
            &format!("{major}.{minor}"),
            Some(format!("{major}.{}", minor.saturating_add(1))),
        )
    };
    let mode = options.value("COMPATIBILITY").cloned().unwrap_or_default();
    let rule = match &mode[..] {
        b"AnyNewerVersion" => within_series("0", None),
        b"SameMajorVersion" => same_major(),
        b"SameMinorVersion" => same_minor(),
        b"SemanticVersion" if major == 0 => same_minor(),
        b"SemanticVersion" => same_major(),
        b"SamePatchVersion" | b"ExactVersion" => match parts[..] {
            [_, _, patch, ..] => only(&format!(
                "PACKAGE_FIND_VERSION MATCHES \"^0*{major}[.]0*{minor}[.]0*{patch}([.]|$)\""
            )),
            _ => only(IS_SAME),
        },
        b"SameFullVersion" => only(IS_SAME),
        _ => {
            let error = Error::new(format!("`{mode}` is no kind of COMPATIBILITY"));
            return Err(error.suggest(&mode, MODES.split_whitespace()));
        }
    };
    let mut text = format!(
        "# Tells find_package which requests this package meets ({mode}).\n\
         set(PACKAGE_VERSION {})\nset(PACKAGE_VERSION_COMPATIBLE FALSE)\n{rule}",
        quoted(&version)
    );
    let pointer = numbers::leading_integer(&cx.value("CMAKE_SIZEOF_VOID_P")).map(|(size, _)| size);
    if let Some(size) = pointer.filter(|_| !options.has("ARCH_INDEPENDENT")) {
        text += &format!(
            "if(CMAKE_SIZEOF_VOID_P AND NOT CMAKE_SIZEOF_VOID_P EQUAL {size})\n  \
             set(PACKAGE_VERSION \"${{PACKAGE_VERSION}} ({}bit)\")\n  \
             set(PACKAGE_VERSION_UNSUITABLE TRUE)\nendif()\n",
            size.saturating_mul(8)
        );
    }
    write(cx, &paths::absolute(file, cx.binary_dir()), &text)
}

/// Packaging scripts read the version from this line, so a plain one gets plain quotes.
fn quoted(version: &Value) -> String {
    if version.has_any(b"\"\\$") { bracketed(version) } else { format!("\"{version}\"") }
}

const IS_SAME: &str = "PACKAGE_FIND_VERSION STREQUAL PACKAGE_VERSION";

/// Accepts requests from `first` up to the package's version, and ranges that end before `next`.
fn within_series(first: &str, next: Option<String>) -> String {
    let stays_within = next.map(|next| {
        format!(
            "\n     AND (PACKAGE_FIND_VERSION_MAX VERSION_LESS {next} OR (PACKAGE_FIND_VERSION_MAX \
             VERSION_EQUAL {next}\n          AND PACKAGE_FIND_VERSION_RANGE_MAX MATCHES EXCLUDE))"
        )
    });
    format!(
        "if(PACKAGE_FIND_VERSION VERSION_LESS {first} OR PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION)
  # The request is for another series, or a later version.
elseif(PACKAGE_FIND_VERSION_RANGE)
  if((PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION_MAX OR (PACKAGE_VERSION VERSION_EQUAL
      PACKAGE_FIND_VERSION_MAX AND PACKAGE_FIND_VERSION_RANGE_MAX MATCHES INCLUDE)){})
    set(PACKAGE_VERSION_COMPATIBLE TRUE)
  endif()
else()
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
  if({IS_SAME})
    set(PACKAGE_VERSION_EXACT TRUE)
  endif()
endif()
",
        stays_within.unwrap_or_default()
    )
}

/// Accepts the requests for which the condition holds.
fn only(condition: &str) -> String {
    format!(
        "if(PACKAGE_FIND_VERSION_RANGE)
  message(AUTHOR_WARNING \"This package takes no range of versions, so only the lower end counts.\")
endif()
if({condition})
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if({IS_SAME})
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
"
    )
}
