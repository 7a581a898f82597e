//! `cmake_host_system_information` and `site_name`.

mod distribution;
mod machine;

use super::execute;
use super::keywords::{Grammar, usage};
use crate::{Arg, CacheType, Error, Interpreter, Result, Value, bail, list, value};

pub fn information(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (variable, mut keys) = match args {
        [result, variable, query, keys @ ..]
            if result == "RESULT" && query == "QUERY" && !keys.is_empty() =>
        {
            (variable, keys)
        }
        _ => return Err(usage("cmake_host_system_information(RESULT <variable> QUERY <key>...)")),
    };
    let mut from_sysroot = None;
    match keys {
        [first, rest @ ..] if first == "WINDOWS_REGISTRY" => return registry(cx, variable, rest),
        [first, rest @ ..] if first == "FROM_SYSROOT" => match rest {
            [choice, rest @ ..]
                if !rest.is_empty() && (value::is_on(choice) || value::is_off(choice)) =>
            {
                (from_sysroot, keys) = (Some(value::is_on(choice)), rest);
            }
            _ => bail!("FROM_SYSROOT needs true or false, and then a key"),
        },
        _ => {}
    }
    let mut release = None;
    let mut answers = Vec::new();
    for key in keys {
        let Some(field) = key.strip_prefix(b"DISTRIB_") else {
            let answer = machine::answer(cx, &key.text());
            answers.push(
                answer
                    .ok_or_else(|| Error::new(format!("`{key}` is not a key that is known here")))?
                    .into(),
            );
            continue;
        };
        let fields = match &release {
            Some(fields) => fields,
            None => release.insert(distribution::read(cx, from_sysroot)?),
        };
        if field == b"INFO" {
            let names: Vec<_> = fields.keys().map(|field| format!("{variable}_{field}")).collect();
            names.iter().zip(fields.values()).for_each(|(name, value)| cx.set(name, value));
            answers.push(list::join(names));
        } else {
            answers.push(fields.get(field).cloned().unwrap_or_default());
        }
    }
    cx.set(variable, list::join(answers));
    Ok(())
}

fn registry(cx: &mut Interpreter, variable: &Arg, args: &[Arg]) -> Result<()> {
    let [_, options @ ..] = args else { bail!("WINDOWS_REGISTRY needs a key") };
    let singles = &["VALUE", "VIEW", "SEPARATOR", "ERROR_VARIABLE"];
    let options =
        Grammar { flags: &["VALUE_NAMES", "SUBKEYS"], singles, lists: &[] }.parse_all(options)?;
    options.value("VIEW").map(super::keywords::check_registry_view).transpose()?;
    cx.set(variable, "");
    if let Some(error) = options.value("ERROR_VARIABLE") {
        cx.set(error, "No Registry on this platform.");
    }
    Ok(())
}

pub fn site_name(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [variable] = args else { return Err(usage("site_name(<variable>)")) };
    if cx.get(variable).is_some() {
        return Ok(());
    }
    let name = match cx.get("HOSTNAME").cloned() {
        Some(line) if value::is_off(&line) => None,
        Some(line) => {
            let (output, code) = execute::shell(cx, &line, &cx.working_dir().clone(), false);
            let first = output.split(u8::is_ascii_whitespace).next().map(Value::from);
            first.filter(|name| code == 0 && !name.is_empty())
        }
        None => Some(machine::host_name().into()),
    };
    let doc = "Name of the computer/site where compile is being run";
    cx.define_cache(variable, name.unwrap_or("unknown".into()), CacheType::String, doc, false);
    Ok(())
}
