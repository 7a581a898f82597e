//! Giving the manifest's built-in names their values, as each stage finds them.

use offconf_probes::compiler::Family;
use offconf_probes::compiler::checks::Question;

use super::needs;
use crate::decide::Decisions;
use crate::decide::plugins::Linkage;
use crate::error::Result;
use crate::facts::Facts;
use crate::languages::Language;
use crate::manifest::Project;
use crate::manifest::values::Value;
use crate::options::{Catalogue, Options, Syntax, opt};

pub fn options(project: &mut Project, options: &Options) -> Result<()> {
    let Project { manifest, values, .. } = project;
    for (name, entry) in &Catalogue::new(&needs::declarations(manifest))?.entries {
        let written = options.written_by_name(name);
        let text = Value::Text(written.to_owned());
        let value = match entry.syntax {
            Syntax::Bool => Value::Flag(written == "on"),
            syntax => syntax.split(written).map_or(text.clone(), Value::List),
        };
        let own_names = entry.spellings(name).filter(|_| entry.is_own).map(String::from);
        for spelling in own_names.chain([format!("options.{name}")]) {
            if matches!(entry.syntax, Syntax::Choice(_) | Syntax::Switch) {
                values.set_choices(&spelling, entry.choices.iter().map(String::as_str).chain([""]));
            }
            values.set(spelling, value.clone());
        }
        // CMake keeps flags as one text, and not as a list.
        let for_cmake = if matches!(entry.syntax, Syntax::Flags) { text } else { value };
        entry.aliases.iter().for_each(|alias| values.set_for_templates(alias, for_cmake.clone()));
    }
    project.shared_by_default = options.get(opt::SHARED_LIBS);
    Ok(())
}

pub fn facts(project: &mut Project, facts: &Facts) {
    let (values, checks) = (&mut project.values, &project.manifest.checks.list);
    let toolchain = &facts.toolchain;
    let triple = &toolchain.target.triple;
    values.set("target.triple", Value::Text(triple.to_string()));
    values.set("target.cpu", Value::Text(triple.cpu().to_owned()));
    values.set("target.cross", Value::Flag(toolchain.target.cross));
    let compiler = toolchain.compilers.values().next();
    let family = compiler.map(|one| if one.family == Family::Clang { "clang" } else { "gcc" });
    values.set("compiler.family", Value::text(family));
    values.set_choices("compiler.family", ["gcc", "clang", ""]);
    values.set("compiler.version", Value::text(compiler.map(|compiler| &compiler.version)));
    values.set("compiler.path", Value::text(compiler.map(|compiler| &compiler.driver)));
    for (name, compiler) in [("C", Language::C), ("CXX", Language::Cxx)] {
        let Some(compiler) = toolchain.compiler_if_any(compiler) else { continue };
        let id = if compiler.family == Family::Clang { "Clang" } else { "GNU" };
        let version = compiler.version.to_string();
        for (field, text) in [("", compiler.driver.as_str()), ("_ID", id), ("_VERSION", &version)] {
            values.set_for_templates(
                format!("CMAKE_{name}_COMPILER{field}"),
                Value::text(Some(text)),
            );
        }
    }
    values.set_for_templates("CMAKE_SYSTEM_NAME", Value::Text("Linux".to_owned()));
    values.set_for_templates("CMAKE_SYSTEM_PROCESSOR", Value::Text(triple.cpu().to_owned()));

    let headers = facts.gpu.toolkit.found().and_then(|toolkit| toolkit.include_dir.as_ref());
    values.set("cuda.includedir", Value::text(headers));
    for (name, answer) in &facts.checks {
        values.set(name, Value::Text(answer.clone()));
    }
    // CMake's `check_type_size` sets two more variables, which templates use.
    for check in checks.iter().filter(|check| matches!(check.question, Question::Size(_))) {
        let name = check.name.as_str();
        let size = facts.checks.get(name).filter(|size| !size.is_empty());
        let code =
            size.map_or(format!("/* #undef {name} */"), |size| format!("#define {name} {size}"));
        let exists = if size.is_some() { "TRUE" } else { "FALSE" };
        values.set_for_templates(format!("HAVE_{name}"), Value::Text(exists.to_owned()));
        values.set_for_templates(format!("{name}_CODE"), Value::Text(code));
    }
    for (name, one) in &facts.dependencies {
        let mut set = |field: &str, value| values.set(format!("dependencies.{name}{field}"), value);
        set("", Value::Flag(one.found));
        set(".version", Value::text(one.version.as_ref()));
        set(".path", Value::text(one.path.as_ref()));
        set(".compile-flags", list(&one.compile_flags));
        set(".link-flags", list(&one.link_flags));
        for (key, text) in &one.values {
            let value =
                if text.contains(';') { list(text.split(';')) } else { Value::Text(text.clone()) };
            set(&format!(".values.{key}"), value);
        }
    }
}

pub fn decisions(project: &mut Project, decisions: &Decisions) {
    let Project { manifest, values, .. } = project;
    for name in manifest.outline.names("plugins") {
        values.set_absent("plugins", name);
        values.set_choices(&format!("plugins.{name}.linkage"), ["link", "dlopen", ""]);
    }
    let mut built = Vec::new();
    for (name, _, target) in manifest.plugins() {
        let Some(plugin) = decisions.plugins.get(name).filter(|plugin| plugin.build) else {
            continue;
        };
        let linkage =
            plugin.linkage.map(|how| if how == Linkage::Link { "link" } else { "dlopen" });
        let artifact = target.and_then(|target| target.artifact.as_ref());
        let mut set = |field: &str, value| values.set(format!("plugins.{name}{field}"), value);
        set("", Value::Flag(true));
        set(".linkage", Value::text(linkage));
        set(".tests", Value::Flag(plugin.tests));
        set(".file", Value::text(artifact.and_then(|one| one.file.value.rsplit('/').next())));
        built.push(name);
    }
    values.set("built.plugins", list(built));
    values.set("built.archs", list(decisions.devices.keys()));
    values.set("built.bitcode", Value::Flag(decisions.bitcode.enabled));
    let (cuda, clang) = (decisions.cuda.as_ref(), decisions.tools.clang.as_ref());
    values.set("cuda.found", Value::Flag(cuda.is_some()));
    values.set("cuda.version", Value::text(cuda.and_then(|cuda| cuda.version.as_ref())));
    values.set("cuda.root", Value::text(cuda.map(|cuda| &cuda.root)));
    values.set("clang.found", Value::Flag(clang.is_some()));
    values.set("clang.version", Value::text(clang.and_then(|clang| clang.version.as_ref())));
    values.set("clang.path", Value::text(clang.map(|clang| &clang.path)));
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> Value {
    Value::List(items.into_iter().map(|item| item.to_string()).collect())
}
