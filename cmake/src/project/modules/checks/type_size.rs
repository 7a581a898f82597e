//! `check_type_size`, which runs no program and so works in a cross build.

use super::check::{self, includes};
use super::symbols::header_exists;
use crate::commands::system::keywords::{Grammar, usage};
use crate::project::toolchain::machine::Wanted;
use crate::project::toolchain::report::MARK;
use crate::project::toolchain::store;
use crate::project::toolchain::trial::{self, SmallProject};
use crate::{Arg, Interpreter, Result, Value, bail};

const OPTIONS: Grammar = Grammar {
    flags: &["BUILTIN_TYPES_ONLY"],
    singles: &["LANGUAGE", "RESULT_VARIABLE"],
    lists: &[],
};

/// The headers that are included if they exist. The last two are for a type in `std::`.
const HEADERS: [(&str, &str); 5] = [
    ("sys/types.h", "HAVE_SYS_TYPES_H"),
    ("stdint.h", "HAVE_STDINT_H"),
    ("stddef.h", "HAVE_STDDEF_H"),
    ("cstdint", "HAVE_CSTDINT"),
    ("cstddef", "HAVE_CSTDDEF"),
];

pub fn check_type_size(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [kind, variable, options @ ..] = args else {
        return Err(usage("check_type_size(<type> <variable>)"));
    };
    let options = OPTIONS.parse_all(options)?;
    let language = options.value("LANGUAGE").map_or("C".into(), Value::text);
    if language != "C" && language != "CXX" {
        bail!("`check_type_size` takes the LANGUAGE C or CXX, and not `{language}`");
    }
    let mut headers = String::new();
    if !options.has("BUILTIN_TYPES_ONLY") {
        let count = if language == "CXX" && kind.starts_with(b"std::") { 5 } else { 3 };
        for (header, has) in &HEADERS[..count] {
            header_exists(cx, &language, &(*header).into(), &(*has).into(), None)?;
            if cx.is_on(*has) {
                headers += &includes(&(*header).into());
            }
        }
    }
    headers += &includes(&cx.value("CMAKE_EXTRA_INCLUDE_FILES"));

    let exists = options
        .value("RESULT_VARIABLE")
        .cloned()
        .unwrap_or_else(|| format!("HAVE_{variable}").into());
    if cx.get(&exists).is_none() {
        check::say(cx, "CHECK_START", &format!("Check size of {kind}"))?;
        let project = check::project(cx, &language, headers + &source(kind))?;
        let built = trial::build(cx, SmallProject { wanted: Wanted::Report, ..project })?;
        let size =
            built.outcome.report.as_ref().and_then(|report| report.text.parse::<usize>().ok());
        store(cx, &exists, trial::truth(size.is_some()), "Result of a trial build");
        store(
            cx,
            variable,
            size.map(Value::from).unwrap_or_default(),
            &format!("The size of {kind}"),
        );
        check::conclude(cx, size.is_some(), ["done", "failed"])?;
    }
    let size = cx.value(variable);
    let code = if size.is_empty() {
        format!("/* #undef {variable} */")
    } else {
        format!("#define {variable} {size}")
    };
    cx.set(format!("{variable}_CODE"), code);
    Ok(())
}

/// A program that holds the size as digits.
fn source(kind: &Value) -> String {
    let mark: String = MARK.chars().map(|letter| format!("'{letter}', ")).collect();
    let digit = |power| format!("  (char)('0' + sizeof({kind}) / {} % 10),\n", 10_u64.pow(power));
    let digits: String = (0..9).rev().map(digit).collect();
    format!(
        "static const volatile char size_report[] = {{ {mark}\n{digits}  0 }};\n\
         int main(int count, char **words) {{ (void)words; return size_report[count]; }}"
    )
}
