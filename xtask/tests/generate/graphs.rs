//! Projects of many small graphs of targets, drawn from a seed.

use std::fmt::Write;

const SCOPES: &[&str] = &["PUBLIC", "PRIVATE", "INTERFACE"];
const KINDS: &[&str] = &["STATIC", "STATIC", "SHARED", "SHARED", "INTERFACE", "OBJECT", "IMPORTED"];
const FOREIGN: &[&str] = &["m", "dl", "-lrt", "-pthread", "libq.a", "/opt/x/libk.a"];
const FEATURES: &[&str] = &["cxx_std_11", "cxx_std_20", "c_std_99", "cxx_constexpr"];
const PROPERTIES: &[&str] = &[
    "CXX_STANDARD 11",
    "CXX_STANDARD 17",
    "CXX_EXTENSIONS OFF",
    "CXX_STANDARD_REQUIRED ON",
    "POSITION_INDEPENDENT_CODE ON",
    "C_VISIBILITY_PRESET hidden",
    "LINK_FLAGS -s",
    "ENABLE_EXPORTS ON",
    "LINKER_TYPE GOLD",
    "VERSION 1.2",
    "INSTALL_RPATH /some/where",
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn scope(&mut self, kind: &str) -> &'static str {
        if matches!(kind, "INTERFACE" | "IMPORTED") { "INTERFACE" } else { self.pick(SCOPES) }
    }
}

/// Its sources are `a.c` and `b.cpp`.
pub fn project(seed: u64, version: &str) -> String {
    let mut dice = Dice(seed);
    let mut text = format!("cmake_minimum_required(VERSION {version})\nproject(graphs C CXX)\n");
    for graph in 0..24 {
        // Only static libraries may need each other.
        let (has_cycles, count) = (graph % 4 == 0, 3 + dice.below(6));
        let choices = if has_cycles { &["STATIC"] } else { KINDS };
        let mut kinds: Vec<_> = (0..count).map(|_| dice.pick(choices)).collect();
        kinds.push("PROGRAM");
        for (at, kind) in kinds.iter().enumerate() {
            let name = format!("g{graph}t{at}");
            declare(&mut text, &mut dice, &name, kind).unwrap();
            // Within a cycle CMake loses some requirements, by the order in which it meets them.
            if !has_cycles {
                add_settings(&mut text, &mut dice, &name, kind).unwrap();
            }
            if !matches!(*kind, "INTERFACE" | "IMPORTED") {
                let earlier = (at > 0 && !has_cycles).then(|| dice.below(at));
                let earlier = earlier.map(|other| (format!("g{graph}t{other}"), kinds[other]));
                add_sources(&mut text, &mut dice, &name, earlier).unwrap();
            }
        }
        for (at, kind) in kinds.iter().enumerate() {
            for _ in 0..dice.below(5) {
                let other = dice.below(count);
                let is_allowed = other < at || has_cycles && other != at;
                let item = if is_allowed {
                    format!("{}g{graph}t{other}", dice.pick(&["", "", "alias::"]))
                } else {
                    dice.pick(FOREIGN).to_owned()
                };
                writeln!(text, "target_link_libraries(g{graph}t{at} {} {item})", dice.scope(kind))
                    .unwrap();
            }
        }
    }
    text
}

fn declare(text: &mut String, dice: &mut Dice, name: &str, kind: &str) -> std::fmt::Result {
    let source = dice.pick(&["a.c", "a.c", "b.cpp"]);
    match kind {
        "PROGRAM" => writeln!(
            text,
            "add_executable({name} {source})\ninstall(TARGETS {name} DESTINATION bin)\n\
             file(APPEND ${{CMAKE_BINARY_DIR}}/programs \"{name} \")"
        )?,
        "INTERFACE" => writeln!(text, "add_library({name} INTERFACE)")?,
        "IMPORTED" => {
            writeln!(text, "add_library({name} {} IMPORTED)", dice.pick(&["SHARED", "UNKNOWN"]))?;
            writeln!(
                text,
                "set_property(TARGET {name} PROPERTY IMPORTED_LOCATION /opt/{name}/lib{name}.so)"
            )?;
        }
        _ => writeln!(text, "add_library({name} {kind} {source})")?,
    }
    if kind != "PROGRAM" {
        writeln!(text, "add_library(alias::{name} ALIAS {name})")?;
    }
    Ok(())
}

/// Sources that the build makes: by a command, which may wait for the `earlier` target, or as the
/// objects of that one.
fn add_sources(
    text: &mut String,
    dice: &mut Dice,
    name: &str,
    earlier: Option<(String, &str)>,
) -> std::fmt::Result {
    let waits = match earlier {
        Some((other, "OBJECT")) if dice.below(2) == 0 => {
            return writeln!(text, "target_sources({name} PRIVATE $<TARGET_OBJECTS:{other}>)");
        }
        Some((other, "STATIC" | "SHARED")) => other,
        _ => String::new(),
    };
    let command =
        format!("COMMAND cc -E ${{CMAKE_SOURCE_DIR}}/a.c -o {name}.c DEPENDS a.c {waits}");
    match dice.below(6) {
        0 => writeln!(
            text,
            "add_custom_command(OUTPUT {name}.c {command})\ntarget_sources({name} PRIVATE {name}.c)"
        ),
        1 => writeln!(
            text,
            "add_custom_target({name}-first {command})\nadd_dependencies({name} {name}-first)"
        ),
        _ => Ok(()),
    }
}

fn add_settings(text: &mut String, dice: &mut Dice, name: &str, kind: &str) -> std::fmt::Result {
    let folder = format!("${{CMAKE_BINARY_DIR}}/i{}", dice.below(9));
    writeln!(text, "file(MAKE_DIRECTORY {folder})")?;
    let placement = dice.pick(&["", "", "SYSTEM", "BEFORE"]);
    writeln!(text, "target_include_directories({name} {placement} {} {folder})", dice.scope(kind))?;
    let number = dice.below(6);
    let settings = [
        ("compile_options", format!("-W{number} $<$<COMPILE_LANGUAGE:CXX>:-W{name}>")),
        ("compile_definitions", format!("D{number}")),
        ("compile_features", dice.pick(FEATURES).to_owned()),
        ("link_options", format!("LINKER:-z,{number}")),
        ("link_directories", format!("/opt/d{number}")),
    ];
    for (command, items) in settings {
        if dice.below(3) == 0 {
            writeln!(text, "target_{command}({name} {} {items})", dice.scope(kind))?;
        }
    }
    if !matches!(kind, "INTERFACE" | "IMPORTED") {
        let own = format!("LIBRARY_OUTPUT_DIRECTORY d{number}");
        let (one, other) = (dice.pick(PROPERTIES), dice.pick(PROPERTIES));
        writeln!(text, "set_target_properties({name} PROPERTIES {own} {one} {other})")?;
    }
    Ok(())
}
