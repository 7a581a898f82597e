//! The small objects: `cache`, `cmakeFiles` and `toolchains`.

use serde_json::{Value, json};

use super::text::{sparse, within};
use crate::describe::outline::{CacheEntry, Outline, Toolchain};

pub fn cache(outline: &Outline) -> Value {
    let entry = |entry: &CacheEntry| {
        let properties =
            entry.properties.iter().map(|(name, value)| json!({ "name": name, "value": value }));
        json!({ "name": entry.name, "type": entry.kind, "value": entry.value, "properties": Vec::from_iter(properties) })
    };
    json!({ "entries": Vec::from_iter(outline.cache.iter().map(entry)) })
}

pub fn inputs(outline: &Outline) -> Value {
    let Outline { source, build, cmake_root, .. } = outline;
    let inputs = outline.inputs.iter().map(|path| {
        sparse(json!({
            "path": within(source, path),
            "isGenerated": path.starts_with(build) && !source.starts_with(build),
            "isExternal": !path.starts_with(source) && !path.starts_with(build),
            "isCMake": cmake_root.as_ref().is_some_and(|root| path.starts_with(root)),
        }))
    });
    json!({ "paths": { "source": source, "build": build }, "inputs": Vec::from_iter(inputs) })
}

pub fn toolchains(outline: &Outline) -> Value {
    let toolchain = |toolchain: &Toolchain| {
        let mut compiler = Value::from_iter(toolchain.compiler.iter().cloned());
        compiler["implicit"] = Value::from_iter(toolchain.implicit.iter().cloned());
        sparse(json!({
            "language": toolchain.language,
            "compiler": compiler,
            "sourceFileExtensions": toolchain.suffixes,
        }))
    };
    json!({ "toolchains": Vec::from_iter(outline.toolchains.iter().map(toolchain)) })
}
