//! CMakeDependentOption.

use bstr::ByteSlice;

use super::calling::Call;
use crate::{Arg, CacheType, Interpreter, PolicyState, Result, Value, bail, list};

pub fn load(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("cmake_dependent_option", dependent_option);
    Ok(())
}

fn dependent_option(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [name, doc, default, conditions, otherwise, ..] = args else {
        bail!(
            "`cmake_dependent_option` takes a variable, its help, a default, a condition and the \
             value for when that fails"
        )
    };
    if let Some(fixed) = cx.get(format!("{name}_ISSET")).cloned() {
        cx.set(name, fixed);
        return Ok(());
    }
    let available = format!("{name}_AVAILABLE");
    cx.set(&available, true);
    for condition in list::values(conditions) {
        if !holds(cx, &condition)? {
            cx.set(&available, false);
        }
    }
    if cx.is_on(&available) {
        Call::new("option").args([name, doc, default]).run(cx)?;
        if !cx.is_script() {
            let origin = cx.cache_entry(name).map(|entry| (entry.place, entry.command.clone()));
            cx.define_cache(name, cx.value(name), CacheType::Bool, doc, true);
            if let Some((entry, origin)) = cx.cache_entry_mut(name).zip(origin) {
                (entry.place, entry.command) = origin;
            }
        }
    } else {
        // The user's choice is hidden, and kept for when the option comes back.
        if let Some(chosen) = cx.get(name).cloned().filter(|_| !cx.is_script()) {
            cx.define_cache(name, chosen, CacheType::Internal, doc, true);
        }
        let name = cx.symbol(name);
        cx.bind(name, Some(otherwise.value.clone()).filter(|value| !value.is_empty()));
    }
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.; ".contains(byte);
    if cx.policy(127) == PolicyState::Warn && !conditions.iter().all(is_plain) {
        cx.warn_policy(127, "", "")?;
    }
    Ok(())
}

fn holds(cx: &mut Interpreter, condition: &Value) -> Result<bool> {
    if !cx.is_new(127) {
        let words = condition.split_str(" ").filter(|word| !word.is_empty());
        let words: Vec<_> = words.map(|word| Arg::new(word.into(), false)).collect();
        return cx.condition(&words);
    }
    const OUTCOME: &str = "_offconf_condition";
    cx.evaluate(&format!("if({condition}\n)\nset({OUTCOME} 1)\nendif()").into())?;
    let holds = cx.is_on(OUTCOME);
    cx.unset(OUTCOME);
    Ok(holds)
}
