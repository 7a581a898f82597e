//! The targets that finders provide.

use crate::project::modules::calling::Call;
use crate::{Interpreter, Result, Value};

/// Whether a finder should add this target: scripts have none, and the first one stays.
pub fn is_wanted(cx: &Interpreter, name: &str) -> bool {
    !cx.is_script() && cx.find_target(name.as_bytes()).is_none()
}

pub fn program(cx: &mut Interpreter, name: &str, path: &Value) -> Result<()> {
    if !is_wanted(cx, name) {
        return Ok(());
    }
    Call::new("add_executable").args([name, "IMPORTED"]).run(cx)?;
    set(cx, name, "IMPORTED_LOCATION", path.clone())
}

pub fn library(cx: &mut Interpreter, name: &str, kind: &str) -> Result<()> {
    Call::new("add_library").args([name, kind, "IMPORTED"]).run(cx)
}

/// Sets a property, or removes it if the value is empty.
pub fn set(cx: &mut Interpreter, name: &str, property: &str, value: Value) -> Result<()> {
    let value = Some(value).filter(|value| !value.is_empty());
    Call::new("set_property").args(["TARGET", name, "PROPERTY", property]).args(value).run(cx)
}
