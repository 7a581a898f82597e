//! `CMakePushCheckState`: a stack for the variables that shape checks.

use crate::{Arg, Interpreter, Result};

const VARIABLES: [&str; 8] = [
    "CMAKE_EXTRA_INCLUDE_FILES",
    "CMAKE_REQUIRED_DEFINITIONS",
    "CMAKE_REQUIRED_FLAGS",
    "CMAKE_REQUIRED_INCLUDES",
    "CMAKE_REQUIRED_LIBRARIES",
    "CMAKE_REQUIRED_LINK_DIRECTORIES",
    "CMAKE_REQUIRED_LINK_OPTIONS",
    "CMAKE_REQUIRED_QUIET",
];

/// The stack lies in variables, so that it ends with the scope that pushed.
const DEPTH: &str = "_offconf_check_depth";

fn depth(cx: &Interpreter) -> usize {
    cx.value(DEPTH).text().parse().unwrap_or(0)
}

fn copy(cx: &mut Interpreter, from: &str, to: &str) {
    let (value, to) = (cx.get(from).filter(|it| !it.is_empty()).cloned(), cx.symbol(to));
    cx.bind(to, value);
}

pub fn push(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let depth = depth(cx) + 1;
    cx.set(DEPTH, depth);
    VARIABLES.iter().for_each(|name| copy(cx, name, &format!("_{name}_{depth}")));
    if args.first().is_some_and(|word| word == "RESET") { reset(cx, &[]) } else { Ok(()) }
}

pub fn pop(cx: &mut Interpreter, _: &[Arg]) -> Result<()> {
    let depth = depth(cx);
    if depth > 0 {
        VARIABLES.iter().for_each(|name| copy(cx, &format!("_{name}_{depth}"), name));
        cx.set(DEPTH, depth - 1);
    }
    Ok(())
}

pub fn reset(cx: &mut Interpreter, _: &[Arg]) -> Result<()> {
    VARIABLES.iter().for_each(|name| cx.unset(*name));
    Ok(())
}
