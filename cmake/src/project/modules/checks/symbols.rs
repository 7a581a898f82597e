//! Checks for headers, and for what headers and libraries have.

use super::check::{self, Check, FOUND, includes, plainest_language};
use super::sources;
use crate::commands::system::keywords::usage;
use crate::project::toolchain::store;
use crate::project::toolchain::trial::SmallProject;
use crate::{Arg, Interpreter, PolicyState, Result, Value, bail, list};

fn look_for(
    cx: &mut Interpreter,
    variable: &Value,
    what: String,
    doc: String,
    project: SmallProject,
) -> Result<()> {
    Check { variable, title: format!("Looking for {what}"), verdicts: FOUND, doc, project }.run(cx)
}

/// The language after `LANGUAGE`, if that is what the options say.
fn chosen_language(options: &[Arg]) -> Result<Option<&'static str>> {
    match options {
        [] => Ok(None),
        [keyword, name] if keyword == "LANGUAGE" && name == "C" => Ok(Some("C")),
        [keyword, name] if keyword == "LANGUAGE" && name == "CXX" => Ok(Some("CXX")),
        _ => bail!(
            "this check takes LANGUAGE C or LANGUAGE CXX, and not `{}`",
            list::join_with(options, b" ")
        ),
    }
}

fn headers_project(
    cx: &mut Interpreter,
    language: &str,
    headers: &Value,
    flags: Option<&Arg>,
) -> Result<SmallProject> {
    let text = format!("{}\nint main(void) {{ return 0; }}", includes(headers));
    let mut project = check::project(cx, language, text)?;
    project.definitions.extend(flags.iter().flat_map(|flags| list::values(flags)));
    if !cx.is_new(75) {
        if cx.policy(75) == PolicyState::Warn && !cx.value("CMAKE_REQUIRED_LIBRARIES").is_empty() {
            cx.warn_policy(
                75,
                "",
                "\nCMAKE_REQUIRED_LIBRARIES is set, and this check ignores it.",
            )?;
        }
        project.libraries = Some(Vec::new());
    }
    Ok(project)
}

pub fn include_file(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [header, variable, flags @ ..] = args else {
        return Err(usage("check_include_file(<header> <variable>)"));
    };
    header_exists(cx, "C", header, variable, flags.first())
}

pub fn include_file_cxx(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [header, variable, flags @ ..] = args else {
        return Err(usage("check_include_file_cxx(<header> <variable>)"));
    };
    header_exists(cx, "CXX", header, variable, flags.first())
}

pub fn header_exists(
    cx: &mut Interpreter,
    language: &str,
    header: &Value,
    variable: &Value,
    flags: Option<&Arg>,
) -> Result<()> {
    if check::is_answered(cx, variable) {
        return Ok(());
    }
    let project = headers_project(cx, language, header, flags)?;
    let what = if language == "C" { header.to_string() } else { format!("C++ include {header}") };
    look_for(cx, variable, what, format!("Have include {header}"), project)
}

pub fn include_files(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [headers, variable, options @ ..] = args else {
        return Err(usage("check_include_files(<headers> <variable>)"));
    };
    let language = chosen_language(options)?.unwrap_or_else(|| plainest_language(cx));
    if check::is_answered(cx, variable) {
        return Ok(());
    }
    let what = match &list::split(headers)[..] {
        [first, second] => format!("include files {first}, {second}"),
        all @ [first, .., last] => format!("{} include files {first}, ..., {last}", all.len()),
        _ => format!("include file {headers}"),
    };
    let project = headers_project(cx, language, headers, None)?;
    look_for(cx, variable, what, format!("Have include {headers}"), project)
}

pub fn symbol_exists(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    declared(cx, plainest_language(cx), args)
}

pub fn cxx_symbol_exists(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    declared(cx, "CXX", args)
}

/// A macro counts. Anything else must be declared, and must link.
fn declared(cx: &mut Interpreter, language: &str, args: &[Arg]) -> Result<()> {
    let [symbol, headers, variable, ..] = args else {
        return Err(usage("a symbol, a list of headers, and then a variable"));
    };
    let take = format!("  return ((const volatile char *)&{symbol})[count];\n");
    let could_be_macro = symbol.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let body = match could_be_macro {
        true => format!("#ifdef {symbol}\n  return count;\n#else\n{take}#endif\n"),
        false => take,
    };
    let text = format!(
        "{}\nint main(int count, char **words) {{\n  (void)words;\n{body}}}",
        includes(headers)
    );
    let project = check::project(cx, language, text)?;
    cx.in_scope(|cx| {
        // A symbol exists even if its use, or our cast, gets a warning.
        let name = format!("CMAKE_{language}_FLAGS");
        let flags = cx.value(&name);
        let is_harsh = |flag: &&[u8]| flag.starts_with(b"-Werror") || *flag == b"-pedantic-errors";
        cx.set(
            name,
            list::join_with(flags.split(|byte| *byte == b' ').filter(|flag| !is_harsh(flag)), b" "),
        );
        look_for(cx, variable, symbol.to_string(), format!("Have symbol {symbol}"), project)
    })
}

/// A program that only needs the linker to know the function.
fn calling(cx: &Interpreter, function: &Value) -> Result<SmallProject> {
    let text = format!(
        "#ifdef __cplusplus\nextern \"C\"\n#endif\nchar {function}(void);\n\
         int main(void) {{ return {function}(); }}"
    );
    check::project(cx, plainest_language(cx), text)
}

pub fn function_exists(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [function, variable, ..] = args else {
        return Err(usage("check_function_exists(<function> <variable>)"));
    };
    let project = calling(cx, function)?;
    look_for(cx, variable, function.to_string(), format!("Have function {function}"), project)
}

pub fn fortran_function_exists(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [function, variable, ..] = args else {
        return Err(usage("check_fortran_function_exists(<function> <variable>)"));
    };
    let text = format!(
        "      program calls\n      external {function}\n      call {function}()\n      end"
    );
    let mut project = check::project(cx, "Fortran", text)?;
    // This check takes only the settings for linking.
    project.definitions.clear();
    project.cmake_flags.retain(|flag| flag.starts_with(b"-DLINK_DIRECTORIES"));
    let doc = format!("Have Fortran function {function}");
    look_for(cx, variable, format!("Fortran {function}"), doc, project)
}

pub fn library_exists(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [library, function, folder, variable, ..] = args else {
        return Err(usage("check_library_exists(<library> <function> <folder> <variable>)"));
    };
    let mut project = calling(cx, function)?;
    let required = project.libraries.take().unwrap_or_default();
    project.libraries = Some(list::values(library).chain(required).collect());
    let folders = list::join([&cx.value("CMAKE_REQUIRED_LINK_DIRECTORIES"), &folder.value]);
    project.cmake_flags.push(check::definition("LINK_DIRECTORIES", &folders));
    look_for(
        cx,
        variable,
        format!("{function} in {library}"),
        format!("Have library {library}"),
        project,
    )
}

pub fn variable_exists(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [name, variable, ..] = args else {
        return Err(usage("check_variable_exists(<name> <variable>)"));
    };
    let text = format!("extern int {name};\nint main(void) {{ return {name}; }}");
    let project = check::project(cx, "C", text)?;
    look_for(cx, variable, name.to_string(), format!("Have variable {name}"), project)
}

pub fn struct_has_member(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [structure, member, headers, variable, options @ ..] = args else {
        return Err(usage("check_struct_has_member(<type> <member> <headers> <variable>)"));
    };
    let text = format!(
        "{}\nint main(void) {{ return sizeof((({structure} *)0)->{member}) == 0; }}",
        includes(headers)
    );
    let project = check::project(cx, chosen_language(options)?.unwrap_or("C"), text)?;
    sources::test(variable, project).run(cx)
}

/// A definition that disagrees with the headers' declaration does not compile.
pub fn prototype_definition(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [function, prototype, result, headers, variable, ..] = args else {
        return Err(usage(
            "check_prototype_definition(<function> <prototype> <result> <headers> <variable>)",
        ));
    };
    let text = format!(
        "{}\nint main(void) {{\n#ifndef {function}\n  (void)&{function};\n#endif\n  return 0;\n}}\n\
         {prototype} {{ return {result}; }}",
        includes(headers)
    );
    let check = Check {
        variable,
        title: format!("Checking prototype {function} for {variable}"),
        verdicts: ["True", "False"],
        doc: format!("Have correct prototype for {function}"),
        project: check::project(cx, "C", text)?,
    };
    let (is_new, doc) = (!check::is_answered(cx, variable), check.doc.clone());
    check.run(cx)?;
    // This check alone says no with a zero.
    if is_new && !cx.is_on(variable) {
        store(cx, variable, "0", &doc);
    }
    Ok(())
}
