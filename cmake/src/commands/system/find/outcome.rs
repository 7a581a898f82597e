//! How a search's variable is kept, in the cache and outside it, under CMP0125 and CMP0126.

use super::request::Request;
use crate::{CacheType, Interpreter, Value, paths};

/// Tidies a variable that already had an answer.
pub fn keep(cx: &mut Interpreter, request: &Request, value: Value) {
    let is_untyped = is_untyped(cx, request);
    if cx.is_new(125) {
        let absolute = paths::absolute(&value, cx.working_dir());
        let exists = !value.is_empty() && absolute.path().exists();
        if !value.is_empty() {
            cx.consult(absolute.path());
        }
        let tidy = if exists { absolute } else { value.clone() };
        if !request.is_cached || is_untyped || tidy != value {
            store(cx, request, tidy);
        }
    } else if !request.is_cached {
        cx.set(&request.variable, value);
    } else if is_untyped {
        store(cx, request, Value::EMPTY);
        let cached = cx.cache_entry(&request.variable).map(|entry| entry.value.clone());
        update_normal(cx, &request.variable, cached.unwrap_or_default());
    }
}

pub fn store(cx: &mut Interpreter, request: &Request, value: Value) {
    let variable = &request.variable;
    if !request.is_cached {
        return cx.set(variable, value);
    }
    let (kind, doc) = match cx.cache_entry(variable) {
        Some(entry) if entry.kind != CacheType::Uninitialized => (entry.kind, entry.doc.clone()),
        _ => (request.kind.cache_type(), request.doc.clone()),
    };
    // A folder that was found ends in a slash, which only the cache drops.
    let cached = value.strip_suffix(b"/").filter(|rest| !rest.is_empty()).unwrap_or(&value);
    if is_untyped(cx, request) && !cx.is_new(125) {
        cx.define_cache(variable, cached, kind, doc, false);
    } else {
        cx.set_cache(variable, cached, kind, doc);
    }
    update_normal(cx, variable, value);
}

/// Keeps a normal variable from hiding the cache entry that was just stored.
pub fn update_normal(cx: &mut Interpreter, variable: &Value, value: Value) {
    if cx.get_normal(variable).is_none() {
        return;
    }
    if cx.is_new(126) { cx.set(variable, value) } else { cx.unset(variable) }
}

fn is_untyped(cx: &Interpreter, request: &Request) -> bool {
    cx.cache_entry(&request.variable).is_some_and(|entry| entry.kind == CacheType::Uninitialized)
}
