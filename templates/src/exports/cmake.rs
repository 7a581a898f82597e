//! A CMake package: its config file with imported targets, and its version file.

use super::{Kind, Package, Target, Usage, join, up_to_prefix};

pub(super) fn files(package: &Package, prefix: &str) -> Vec<(String, String)> {
    let name = &package.name;
    let folder = join(&package.libdir, &format!("cmake/{name}"));
    let mut files =
        vec![(format!("{folder}/{name}Config.cmake"), config(package, &folder, prefix))];
    if let Some(number) = &package.version {
        let text = include_str!("version.cmake")
            .replace("@compatibility@", &package.compatibility)
            .replace("@version@", &escape(number));
        files.push((format!("{folder}/{name}ConfigVersion.cmake"), text));
    }
    files
}

fn config(package: &Package, folder: &str, prefix: &str) -> String {
    let start = match up_to_prefix(folder) {
        Some(up) => include_str!("prefix.cmake").replace("@up@", &up),
        None => format!("set(_offconf_prefix \"{}\")\n", escape(prefix)),
    };
    let mut text = format!("# Written by offconf.\n{start}");
    for (variable, folder) in [("INCLUDE", &package.includedir), ("LIBRARY", &package.libdir)] {
        text += &format!("set(${{CMAKE_FIND_PACKAGE_NAME}}_{variable}_DIR \"{}\")\n", path(folder));
    }
    for (at, _) in package.targets.iter().enumerate().filter(|(_, target)| target.exported) {
        text += &imported(package, at);
    }
    text + &include_str!("components.cmake").replace("@namespace@", &escape(&package.namespace))
}

fn imported(package: &Package, at: usize) -> String {
    let target = &package.targets[at];
    let name = name_of(package, target);
    let add = match target.kind {
        Kind::Shared => format!("add_library(\"{name}\" SHARED IMPORTED)"),
        Kind::Static => format!("add_library(\"{name}\" STATIC IMPORTED)"),
        Kind::Interface => format!("add_library(\"{name}\" INTERFACE IMPORTED)"),
        Kind::Program => format!("add_executable(\"{name}\" IMPORTED)"),
    };
    let mut properties: Vec<(&str, Vec<String>)> = vec![
        ("IMPORTED_LOCATION", target.file.iter().map(|file| path(file)).collect()),
        ("IMPORTED_SONAME", target.soname.iter().map(|soname| escape(soname)).collect()),
    ];
    let mut includes = String::new();
    if target.kind != Kind::Program {
        let usage = package.usage(&[at]);
        properties.extend(interface(package, target, &usage));
        // CMake refuses a target that names a missing folder, and a project may have no headers.
        includes.extend(usage.includes.iter().map(|folder| path(folder)).map(|folder| {
            format!(
                "  if(IS_DIRECTORY \"{folder}\")\n    set_property(TARGET \"{name}\" APPEND \
                 PROPERTY INTERFACE_INCLUDE_DIRECTORIES \"{folder}\")\n  endif()\n"
            )
        }));
    }
    let set = |(property, values): &(&str, Vec<String>)| {
        format!("  set_property(TARGET \"{name}\" PROPERTY {property} \"{}\")\n", values.join(";"))
    };
    let lines: String =
        properties.iter().filter(|(_, values)| !values.is_empty()).map(set).collect();
    format!("\nif(NOT TARGET \"{name}\")\n  {add}\n{lines}{includes}endif()\n")
}

fn interface(
    package: &Package,
    target: &Target,
    usage: &Usage,
) -> [(&'static str, Vec<String>); 3] {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_=.-".contains(c);
    let (defines, flags): (Vec<&str>, Vec<&str>) = (usage.flags.iter())
        .partition(|flag| flag.len() > 2 && flag.starts_with("-D") && flag.chars().all(is_plain));
    let mut options = Vec::from_iter(as_one_option(&flags));
    for (language, flags) in ["C", "CXX"].iter().zip(&usage.language_flags) {
        let only = |option| format!("$<$<COMPILE_LANGUAGE:{language}>:{option}>");
        options.extend(as_one_option(flags).map(only));
    }

    // The usage above is whole, so these only add to the link.
    let others = usage.libraries.iter().filter(|(used, _)| used.name != target.name);
    let library = |(used, is_whole): &(&Target, bool)| {
        let file = path(used.file.as_deref().unwrap_or_default());
        let items = match (is_whole, used.exported) {
            (true, _) => format!("-Wl,--whole-archive;{file};-Wl,--no-whole-archive"),
            (false, true) => return format!("$<LINK_ONLY:{}>", name_of(package, used)),
            (false, false) => file,
        };
        [vec![items], device_link(used)].concat().join(";")
    };
    let links = device_link(target)
        .into_iter()
        .chain(others.map(library))
        .chain(link_items(&usage.link_args));
    [
        (
            "INTERFACE_COMPILE_DEFINITIONS",
            defines.iter().map(|flag| flag[2..].to_owned()).collect(),
        ),
        ("INTERFACE_COMPILE_OPTIONS", options),
        ("INTERFACE_LINK_LIBRARIES", links.collect()),
    ]
}

/// What follows an archive whose device code its user may not link.
fn device_link(target: &Target) -> Vec<String> {
    let pair = target.device_link.iter().zip(&target.file);
    pair.flat_map(|(linked, file)| [path(linked), path(file)]).collect()
}

/// CMake would drop repeats among separate options, such as the second `-include`.
fn as_one_option(flags: &[&str]) -> Option<String> {
    let quote = |flag: &&str| format!("\"{}\"", flag.replace('\\', "\\\\").replace('"', "\\\""));
    let words: Vec<_> = flags.iter().map(quote).collect();
    (!words.is_empty()).then(|| item(&format!("SHELL:{}", words.join(" "))))
}

/// CMake quotes a file for the shell, and leaves a flag as it is. It takes a bare word for a
/// library, so the value of a flag such as `-u` shares the flag's item.
fn link_items(args: &[&str]) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for arg in args {
        let is_plain = arg.chars().all(|c| c.is_ascii_alphanumeric() || "_=.,:/+-".contains(c));
        let (head, rest) = arg.split_at(usize::from(arg.starts_with('-')));
        let quoted = match is_plain {
            true => (*arg).to_owned(),
            false => format!("{head}'{}'", rest.replace('\'', r"'\''")),
        };
        match items.last_mut() {
            _ if arg.starts_with('/') => items.push((*arg).to_owned()),
            Some(flag) if head.is_empty() && flag.starts_with('-') => {
                *flag += &format!(" {quoted}")
            }
            _ => items.push(quoted),
        }
    }
    items.iter().map(|text| item(text)).collect()
}

fn name_of(package: &Package, target: &Target) -> String {
    escape(&format!("{}{}", package.namespace, target.name))
}

fn path(path: &str) -> String {
    if path.starts_with('/') {
        escape(path)
    } else {
        format!("${{_offconf_prefix}}/{}", escape(path))
    }
}

/// One item of a list in which generator expressions are evaluated.
fn item(text: &str) -> String {
    escape(
        &text
            .split("$<")
            .map(|part| part.replace('>', "$<ANGLE-R>"))
            .collect::<Vec<_>>()
            .join("$<1:$><")
            .replace(';', "\\;"),
    )
}

/// Text between double quotes. `@` is escaped for old policies, under which `@name@` is a reference.
fn escape(text: &str) -> String {
    let escape = |c| matches!(c, '\\' | '"' | '$' | '@').then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}
