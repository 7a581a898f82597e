//! `configure_package_config_file`.

use crate::project::modules::calling::{Call, bracketed};
use crate::project::modules::options::{Options, Signature};
use crate::{Arg, Interpreter, Result, Value, bail, disk, paths};

const COMMAND: &str = "configure_package_config_file";
const SIGNATURE: Signature = Signature {
    flags: "NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO",
    singles: "INSTALL_DESTINATION INSTALL_PREFIX",
    lists: "PATH_VARS",
};

const SET_AND_CHECK: &str = r#"
macro(set_and_check variable path)
  if(NOT EXISTS "${path}")
    message(FATAL_ERROR "${variable} should be ${path}, which does not exist.")
  endif()
  set(${variable} "${path}")
endmacro()
"#;

const CHECK_COMPONENTS: &str = r#"
macro(check_required_components package)
  foreach(_component IN LISTS ${package}_FIND_COMPONENTS)
    if(${package}_FIND_REQUIRED_${_component} AND NOT ${package}_${_component}_FOUND)
      set(${package}_FOUND FALSE)
    endif()
  endforeach()
endmacro()
"#;

pub fn configure(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [input, output, rest @ ..] = args else {
        bail!("`{COMMAND}` needs an input and an output")
    };
    let options = SIGNATURE.parse_all(COMMAND, rest)?;
    let Some(destination) = options.value("INSTALL_DESTINATION") else {
        bail!("`{COMMAND}` needs INSTALL_DESTINATION")
    };
    let prefix = match options.value("INSTALL_PREFIX") {
        Some(prefix) if prefix.starts_with(b"/") => prefix.clone(),
        Some(prefix) => bail!("INSTALL_PREFIX must be absolute, and `{prefix}` is not"),
        None => cx.value("CMAKE_INSTALL_PREFIX"),
    };
    let prefix = paths::absolute(&prefix, cx.binary_dir());
    let destination = paths::absolute(destination, &prefix);
    cx.in_scope(|cx| {
        for name in options.values("PATH_VARS") {
            let Some(path) = cx.get(name) else {
                bail!("the variable {name} of PATH_VARS is not set")
            };
            cx.set(format!("PACKAGE_{name}"), relocatable(path, &prefix));
        }
        cx.set("PACKAGE_INIT", preamble(&options, &destination, &prefix));
        Call::new("configure_file").args([input, output]).arg("@ONLY").run(cx)
    })
}

fn relocatable(path: &Value, prefix: &Value) -> String {
    if !path.starts_with(b"/") {
        return format!("${{PACKAGE_PREFIX_DIR}}/{path}");
    }
    match path.strip_prefix(&prefix[..]) {
        Some(rest) if rest.first().is_none_or(|byte| *byte == b'/') => {
            format!("${{PACKAGE_PREFIX_DIR}}{}", Value::from(rest))
        }
        _ => path.to_string(),
    }
}

/// What `@PACKAGE_INIT@` stands for.
fn preamble(options: &Options, destination: &Value, prefix: &Value) -> String {
    let mut text = format!(
        "\n# The prefix is found from where this file lies, so the package can be moved.\n\
         get_filename_component(PACKAGE_PREFIX_DIR \"${{CMAKE_CURRENT_LIST_DIR}}/{}\" ABSOLUTE)\n",
        Value::from(disk::relative(destination, prefix))
    );
    if destination.starts_with(b"/lib") || destination.starts_with(b"/usr/lib") {
        text += &format!(
            "\n# Where /lib is a link to /usr/lib, the way up from it leads to the wrong prefix.\n\
             get_filename_component(_package_here \"${{CMAKE_CURRENT_LIST_DIR}}\" REALPATH)\n\
             get_filename_component(_package_home {} REALPATH)\n\
             if(_package_here STREQUAL _package_home)\n  set(PACKAGE_PREFIX_DIR {})\nendif()\n\
             unset(_package_here)\nunset(_package_home)\n",
            bracketed(destination),
            bracketed(prefix)
        );
    }
    if !options.has("NO_SET_AND_CHECK_MACRO") {
        text += SET_AND_CHECK;
    }
    if !options.has("NO_CHECK_REQUIRED_COMPONENTS_MACRO") {
        text += CHECK_COMPONENTS;
    }
    text
}
