//! CPack and CPackComponent. Packages are made by an installed `cpack`, from what its own module
//! writes. With none, these set the variables that projects read back.

use crate::project::modules::calling::{hand_over, has_installed, true_or_false};
use crate::project::modules::options::{Signature, flattened};
use crate::{Arg, Interpreter, Result, Value, bail, list};

const NOTE: &str = "no packages are made: `include(CPack)` needs an installed CMake for that";

pub fn load(cx: &mut Interpreter) -> Result<()> {
    if has_installed(cx, "CPack") {
        return hand_over(cx, "CPack", "CPack");
    }
    if !cx.notes.iter().any(|note| note == NOTE) {
        cx.notes.push(NOTE.into());
    }
    cx.set("CPack_CMake_INCLUDED", true);
    let name = default(cx, "PACKAGE_NAME", cx.value("CMAKE_PROJECT_NAME"));
    let has_version = !cx.value("CMAKE_PROJECT_VERSION_MAJOR").is_empty();
    let parts = [("MAJOR", "0"), ("MINOR", "1"), ("PATCH", "1")].map(|(part, usual)| {
        let value = if has_version {
            cx.value(format!("CMAKE_PROJECT_VERSION_{part}"))
        } else {
            usual.into()
        };
        default(cx, &format!("PACKAGE_VERSION_{part}"), value)
    });
    let version = list::join_with(parts.iter().filter(|part| !part.is_empty()), b".");
    let version = default(cx, "PACKAGE_VERSION", version);
    let system = default(cx, "SYSTEM_NAME", cx.value("CMAKE_SYSTEM_NAME"));
    default(cx, "PACKAGE_VENDOR", "Humanity");
    default(cx, "PACKAGE_DESCRIPTION_SUMMARY", cx.value("CMAKE_PROJECT_DESCRIPTION"));
    default(cx, "PACKAGE_HOMEPAGE_URL", cx.value("CMAKE_PROJECT_HOMEPAGE_URL"));
    default(cx, "PACKAGE_FILE_NAME", format!("{name}-{version}-{system}"));
    default(cx, "SOURCE_PACKAGE_FILE_NAME", format!("{name}-{version}-Source"));
    default(cx, "PACKAGE_INSTALL_DIRECTORY", format!("{name} {version}"));
    default(cx, "INSTALL_PREFIX", cx.value("CMAKE_INSTALL_PREFIX"));
    default(cx, "GENERATOR", "STGZ;TGZ;TZ");
    default(cx, "SOURCE_GENERATOR", "TBZ2;TGZ;TXZ;TZ");
    load_components(cx)
}

/// Sets `CPACK_<name>` unless the project has, and returns its value.
fn default(cx: &mut Interpreter, name: &str, value: impl Into<Value>) -> Value {
    let name = format!("CPACK_{name}");
    if cx.get(&name).is_none() {
        cx.set(&name, value);
    }
    cx.value(name)
}

pub fn load_components(cx: &mut Interpreter) -> Result<()> {
    if has_installed(cx, "CPackComponent") {
        return hand_over(cx, "CPackComponent", "CPack");
    }
    cx.set("CPackComponent_CMake_INCLUDED", true);
    cx.define_command("cpack_add_component", |cx, args| {
        let singles = "DISPLAY_NAME DESCRIPTION GROUP ARCHIVE_FILE PLIST";
        let flags = "HIDDEN REQUIRED DISABLED DOWNLOADED";
        describe(
            cx,
            "COMPONENT",
            Signature { flags, singles, lists: "DEPENDS INSTALL_TYPES" },
            args,
        )
    });
    cx.define_command("cpack_add_component_group", |cx, args| {
        let singles = "DISPLAY_NAME DESCRIPTION PARENT_GROUP";
        describe(
            cx,
            "COMPONENT_GROUP",
            Signature { flags: "EXPANDED BOLD_TITLE", singles, lists: "" },
            args,
        )
    });
    cx.define_command("cpack_add_install_type", |cx, args| {
        describe(
            cx,
            "INSTALL_TYPE",
            Signature { flags: "", singles: "DISPLAY_NAME", lists: "" },
            args,
        )
    });
    // Only an installer reads what this says.
    cx.define_command("cpack_configure_downloads", |_, _| Ok(()));
    Ok(())
}

/// Sets `CPACK_<kind>_<NAME>_<keyword>` for each keyword.
fn describe(cx: &mut Interpreter, kind: &str, signature: Signature, args: &[Arg]) -> Result<()> {
    let Some((name, rest)) = args.split_first() else {
        bail!("`{}` needs a name", cx.command_name())
    };
    let prefix = format!("CPACK_{kind}_{}", name.text().to_uppercase());
    let options = signature.parse(flattened(rest));
    for flag in signature.flags.split_whitespace() {
        cx.set(format!("{prefix}_{flag}"), true_or_false(options.has(flag)));
    }
    let valued = [signature.singles, signature.lists].into_iter().flat_map(str::split_whitespace);
    for keyword in valued.filter(|keyword| options.has(keyword)) {
        cx.set(format!("{prefix}_{keyword}"), list::join(options.values(keyword)));
    }
    Ok(())
}
