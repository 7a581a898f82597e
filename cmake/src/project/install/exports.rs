//! Every export file of a project.

use super::export_file::Export;
use super::rules::{BuildExport, Exported, InstalledExport, Member, Rule, Rules, What};
use super::text::{HEADER, quote};
use crate::project::generate::Generator;
use crate::project::genex::{Scope, Tree};
use crate::project::model::TargetId;
use crate::{Error, Result, Value, hash, paths};

/// The path and the text of the file for an `export`.
pub fn of_build_tree(
    generator: &Generator,
    rules: &Rules,
    export: &BuildExport,
) -> Result<(Value, String)> {
    let members = |export: &BuildExport| -> Result<Vec<Member>> {
        let ids = match &export.source {
            Exported::Targets(ids) => ids.clone(),
            Exported::Set(name) => set(rules, name)?.iter().map(|member| member.target).collect(),
        };
        let member = |target| Member {
            target,
            destination: None,
            includes: Vec::new(),
            file_sets: Vec::new(),
        };
        Ok(ids.into_iter().map(member).collect())
    };
    let elsewhere = &|id: TargetId| {
        let has_it = |other: &&BuildExport| {
            members(other).is_ok_and(|all| all.iter().any(|it| it.target == id))
        };
        Some(rules.build_exports.iter().find(has_it)?.namespace.clone())
    };
    let BuildExport { place, namespace, file, .. } = export;
    let export = Export {
        generator,
        place: *place,
        tree: Tree::Build,
        namespace,
        members: &members(export)?,
        elsewhere,
    };
    Ok((file.clone(), export.text("", &export.locations(&build_type(generator))?)?))
}

/// The file for an `install(EXPORT)`, and the one beside it for this build type.
pub fn of_install_tree(
    generator: &Generator,
    rules: &Rules,
    rule: &Rule,
    installed: &InstalledExport,
) -> Result<Vec<(Value, String)>> {
    let elsewhere = &|id: TargetId| {
        rules.rules.iter().find_map(|other| {
            let What::Export(other) = &other.what else { return None };
            let has_it = set(rules, &other.set).ok()?.iter().any(|member| member.target == id);
            has_it.then(|| other.namespace.clone())
        })
    };
    let (members, namespace) = (set(rules, &installed.set)?, &installed.namespace);
    let export =
        Export { generator, place: rule.place, tree: Tree::Install, namespace, members, elsewhere };
    let destination = rule.options.destination.clone().unwrap_or_default();
    let destination =
        generator.evaluate(&destination, rule.place, &Scope::folder(rule.directory))?;
    let prefix = if destination.starts_with(b"/") {
        format!(
            "set(_IMPORT_PREFIX {})\n",
            quote(&generator.variable(rule.directory, "CMAKE_INSTALL_PREFIX"))
        )
    } else {
        let below = paths::absolute(&destination, b"/");
        include_str!("prefix.cmake")
            .replace("@UP@", &"/..".repeat(below.path().iter().count() - 1))
            .replace(
                "@CONFIGURED@",
                &quote(&paths::absolute(
                    &destination,
                    &generator.variable(rule.directory, "CMAKE_INSTALL_PREFIX"),
                )),
            )
    };
    let stem = installed.file.text().trim_end_matches(".cmake").to_owned();
    let include = format!(
        "\nfile(GLOB _offconf_types \"${{CMAKE_CURRENT_LIST_DIR}}/{stem}-*.cmake\")\n\
         foreach(_offconf_name IN LISTS _offconf_types)\n  include(\"${{_offconf_name}}\")\nendforeach()\n"
    );
    let binary_dir = &generator.cx.directory(rule.directory).binary_dir;
    let folder =
        format!("{binary_dir}/CMakeFiles/Export/{}", hash::Algorithm::Md5.hex(&destination));
    let mut files =
        vec![(format!("{folder}/{stem}.cmake").into(), export.text(&prefix, &include)?)];
    let build_type = build_type(generator);
    let locations = export.locations(&build_type)?;
    if !locations.is_empty() {
        files.push((
            format!("{folder}/{stem}-{}.cmake", build_type.to_lowercase()).into(),
            HEADER.to_owned() + &locations,
        ));
    }
    Ok(files)
}

fn set<'a>(rules: &'a Rules, name: &Value) -> Result<&'a [Member]> {
    let names: Vec<_> = rules.export_sets.keys().map(Value::text).collect();
    let set = rules.export_sets.get(name).ok_or_else(|| {
        Error::new(format!("no install(TARGETS) has EXPORT {name}"))
            .suggest(name, names.iter().map(AsRef::as_ref))
    })?;
    Ok(&set.members)
}

/// As the names of imported properties have it.
fn build_type(generator: &Generator) -> String {
    let name = generator.build_type(Default::default());
    if name.is_empty() { "NOCONFIG".to_owned() } else { name.text().to_uppercase() }
}
