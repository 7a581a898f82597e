//! The fields of `os-release`, or those that a project's fallback scripts give.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::{Category, Interpreter, Isolation, PolicyState, Result, Value, list};

type Fields = BTreeMap<Value, Value>;

const RESULT: &str = "CMAKE_GET_OS_RELEASE_FALLBACK_RESULT";

pub fn read(cx: &mut Interpreter, from_sysroot: Option<bool>) -> Result<Fields> {
    let mut root = cx.value("CMAKE_SYSROOT");
    if from_sysroot.is_none() && !root.is_empty() && cx.policy(221) == PolicyState::Warn {
        cx.warn_policy(221, "", "")?;
    }
    if !from_sysroot.unwrap_or(!cx.is_new(221)) {
        root = Value::EMPTY;
    }
    for name in ["/etc/os-release", "/usr/lib/os-release"] {
        let path = Value::from([&root, name.as_bytes()].concat());
        cx.consult(path.path());
        if let Ok(text) = std::fs::read(path.path()) {
            return Ok(text.lines().filter_map(field).collect());
        }
    }
    cx.in_scope(|cx| {
        cx.set("CMAKE_SYSROOT", root);
        fall_back(cx)
    })
}

fn field(line: &[u8]) -> Option<(Value, Value)> {
    let (name, rest) = line.trim_ascii().split_once_str("=")?;
    if name.is_empty() || !name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_') {
        return None;
    }
    let [quote @ (b'"' | b'\''), quoted @ ..] = rest else {
        let end = rest.find_byteset(" \t#").unwrap_or(rest.len());
        return (!rest.is_empty() && !rest.starts_with(b"\\"))
            .then(|| (name.into(), rest[..end].into()));
    };
    let (mut value, mut bytes) = (Vec::new(), quoted.iter());
    loop {
        match bytes.next()? {
            b'\\' => value.push(*bytes.next()?),
            byte if byte == quote => return Some((name.into(), value.into())),
            byte => value.push(*byte),
        }
    }
}

/// Runs the scripts in the order of the three digits that start their names, until one answers.
fn fall_back(cx: &mut Interpreter) -> Result<Fields> {
    let mut scripts = list::split(&cx.value("CMAKE_GET_OS_RELEASE_FALLBACK_SCRIPTS"));
    if let Some(modules) = &cx.modules_dir {
        let installed = modules.path().join("Internal/OSRelease").read_dir();
        scripts.extend(
            installed.into_iter().flatten().flatten().map(|entry| Value::from(entry.path())),
        );
    }
    let name = |script: &Value| script.rsplit_str("/").next().unwrap_or_default().to_vec();
    scripts.retain(|script| {
        matches!(name(script)[..], [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', ..])
    });
    scripts.sort_by_key(name);
    for script in scripts {
        cx.unset(RESULT);
        cx.include_file(&script, Isolation::FULL)?;
        let mut fields = Fields::new();
        for variable in list::split(&cx.value(RESULT)) {
            match variable.strip_prefix(RESULT.as_bytes()).and_then(|rest| rest.strip_prefix(b"_"))
            {
                Some(field) => drop(fields.insert(field.into(), cx.value(&variable))),
                None => cx.diagnose(
                    Category::Author,
                    format!("Ignoring the fallback result {variable}."),
                )?,
            }
        }
        if !fields.is_empty() {
            fields.insert("USED_FALLBACK_SCRIPT".into(), script);
            return Ok(fields);
        }
    }
    Ok(Fields::new())
}
