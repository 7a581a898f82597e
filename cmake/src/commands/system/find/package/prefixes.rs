//! The installation prefixes in which a package is looked for.

use bstr::ByteSlice;

use super::log::Log;
use super::request::Request;
use crate::commands::system::find::route::{
    self, Source, of_arguments, of_environment, of_variable,
};
use crate::{Interpreter, PolicyState, Result, Value, list, paths};

/// The prefixes that `<Name>_ROOT` and `<NAME>_ROOT` give, as far as the policies allow.
pub fn roots(cx: &mut Interpreter, name: &Value) -> Result<Vec<Value>> {
    let (exact, upper) = (format!("{name}_ROOT"), format!("{}_ROOT", name.text().to_uppercase()));
    let settings =
        |cx: &Interpreter, name: &str| [cx.value(name), cx.env(name).unwrap_or_default()];
    let exact_values = settings(cx, &exact);
    if !cx.is_new(74) {
        warn(cx, 74, &exact, &exact_values, "CMake is ignoring the variable.")?;
        return Ok(Vec::new());
    }
    let mut names = vec![&exact];
    if upper != exact && cx.is_new(144) {
        names.push(&upper);
    } else if upper != exact {
        let mut values = settings(cx, &upper);
        for (value, _) in
            values.iter_mut().zip(&exact_values).filter(|(value, exact)| *value == *exact)
        {
            *value = Value::EMPTY;
        }
        let consequence = "find_package is ignoring the variable, but code in a .cmake module \
            might still use it.";
        warn(cx, 144, &upper, &values, consequence)?;
    }
    let given: Vec<_> = names.iter().flat_map(|name| list::split(&cx.value(*name))).collect();
    let mut roots: Vec<_> = given.iter().map(|root| route::in_working(cx, root)).collect();
    roots.extend(names.iter().flat_map(|name| of_environment(cx, name)));
    Ok(roots)
}

fn warn(
    cx: &mut Interpreter,
    policy: u16,
    name: &str,
    values: &[Value; 2],
    consequence: &str,
) -> Result<()> {
    let mut text = String::new();
    for (kind, value) in
        ["CMake", "Environment"].iter().zip(values).filter(|(_, value)| !value.is_empty())
    {
        text += &format!("{kind} variable {name} is set to:\n  {value}\n");
    }
    if text.is_empty() || cx.policy(policy) != PolicyState::Warn {
        return Ok(());
    }
    cx.warn_policy(policy, "", &format!("\n{text}For compatibility, {consequence}"))
}

pub fn all(cx: &mut Interpreter, request: &Request, log: &mut Log) -> Vec<Value> {
    let route = &request.route;
    let mut prefixes: Vec<Value> = Vec::new();
    let mut add = |heading: &str, group: Vec<Value>| {
        let mut group = route::without_repeats(group);
        group.retain(|prefix| !prefixes.contains(prefix));
        log.list(heading, &group);
        prefixes.extend(group);
    };
    let redirects = of_variable(cx, "CMAKE_FIND_PACKAGE_REDIRECTS_DIR");
    add("The internally managed CMAKE_FIND_PACKAGE_REDIRECTS_DIR.", redirects);
    if route.uses(cx, Source::PackageRoot) {
        add(
            "<PackageName>_ROOT CMake variable [CMAKE_FIND_USE_PACKAGE_ROOT_PATH].",
            route::package_roots(cx),
        );
    }
    let bundles = ["CMAKE_FRAMEWORK_PATH", "CMAKE_APPBUNDLE_PATH"];
    if route.uses(cx, Source::Variables) {
        let switch = "[CMAKE_FIND_USE_CMAKE_PATH].";
        add(&format!("CMAKE_PREFIX_PATH variable {switch}"), of_variable(cx, "CMAKE_PREFIX_PATH"));
        let group = bundles.iter().flat_map(|name| of_variable(cx, name)).collect();
        add(&format!("{} variables {switch}", bundles.join(" and ")), group);
    }
    if route.uses(cx, Source::Environment) {
        let (switch, own) = ("[CMAKE_FIND_USE_CMAKE_ENVIRONMENT_PATH].", request.variable("DIR"));
        add(&format!("Env variable {own} {switch}"), of_environment(cx, &own));
        add(
            &format!("CMAKE_PREFIX_PATH env variable {switch}"),
            of_environment(cx, "CMAKE_PREFIX_PATH"),
        );
        let group = bundles.iter().flat_map(|name| of_environment(cx, name)).collect();
        add(&format!("{} env variables {switch}", bundles.join(" and ")), group);
    }
    add("Paths specified by the find_package HINTS option.", of_arguments(cx, &route.hints));
    if route.uses(cx, Source::SystemEnvironment) {
        let prefix = |folder: Value| match folder.ends_with(b"/bin") || folder.ends_with(b"/sbin") {
            true => paths::folder(&folder),
            false => folder,
        };
        let group = of_environment(cx, "PATH").into_iter().map(prefix).collect();
        add(
            "Standard system environment variables [CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH].",
            group,
        );
    }
    if route.uses(cx, Source::Registry) {
        add(
            "CMake User Package Registry [CMAKE_FIND_USE_PACKAGE_REGISTRY].",
            registered(cx, &request.name),
        );
    }
    if route.uses(cx, Source::Platform) {
        let mut group = route.platform_prefixes(cx);
        group.extend(of_variable(cx, "CMAKE_SYSTEM_FRAMEWORK_PATH"));
        group.extend(of_variable(cx, "CMAKE_SYSTEM_APPBUNDLE_PATH"));
        add(
            "CMake variables defined in the Platform file [CMAKE_FIND_USE_CMAKE_SYSTEM_PATH].",
            group,
        );
    }
    if route.uses(cx, Source::SystemRegistry) {
        add(
            "CMake System Package Registry [CMAKE_FIND_PACKAGE_NO_SYSTEM_PACKAGE_REGISTRY].",
            Vec::new(),
        );
    }
    add("Paths specified by the find_package PATHS option.", of_arguments(cx, &route.paths));

    let ignored = [route::ignored(cx, "PATH"), route::ignored(cx, "PREFIX_PATH")].concat();
    prefixes.retain(|prefix| !ignored.contains(prefix));
    let rooted = route.reroot(cx, "PACKAGE", prefixes.clone());
    if log.is_on() && rooted != prefixes {
        log.line("Prepending the following roots to each prefix:");
        for name in route::ROOT_VARIABLES {
            log.list(name, &list::split(&cx.value(name)));
        }
    }
    rooted
}

/// The build trees that `export(PACKAGE)` has entered for this user.
fn registered(cx: &mut Interpreter, name: &Value) -> Vec<Value> {
    let Some(home) = cx.env("HOME") else { return Vec::new() };
    let folder = home.path().join(".cmake/packages").join(name.path());
    cx.consult(&folder);
    let mut prefixes = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        cx.consult(entry.path());
        let text = std::fs::read(entry.path()).unwrap_or_default();
        let Some(line) = text.lines().next().filter(|line| line.starts_with(b"/")) else {
            continue;
        };
        let path = paths::absolute(line, b"/");
        // As CMake documents, an entry whose folder is gone is removed.
        if path.path().try_exists().is_ok_and(|exists| !exists) {
            let _ = std::fs::remove_file(entry.path());
            continue;
        }
        prefixes.push(if path.path().is_file() { paths::folder(&path) } else { path });
    }
    prefixes
}
