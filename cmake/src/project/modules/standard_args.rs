//! FindPackageHandleStandardArgs and FindPackageMessage. Tools match the messages, so they are CMake's.

use super::calling::{is_true, status, true_or_false};
use super::options::{Signature, flattened};
use crate::numbers::compare_versions;
use crate::{Arg, CacheType, Category, Error, Interpreter, Result, Value, bail, list};

const SIGNATURE: Signature = Signature {
    flags: "CONFIG_MODE HANDLE_COMPONENTS NAME_MISMATCHED HANDLE_VERSION_RANGE",
    singles: "FAIL_MESSAGE REASON_FAILURE_MESSAGE VERSION_VAR FOUND_VAR",
    lists: "REQUIRED_VARS",
};

pub fn load(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("find_package_handle_standard_args", handle_standard_args);
    cx.define_command("find_package_check_version", check_version);
    load_message(cx)
}

pub fn load_message(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("find_package_message", |cx, args| {
        let [package, text, details, ..] = args else {
            bail!("`find_package_message` takes a package, a message and its details")
        };
        tell_once(cx, &package.text(), &text.text(), &details.text())
    });
    Ok(())
}

fn tell_once(cx: &mut Interpreter, package: &str, text: &str, details: &str) -> Result<()> {
    let (entry, details) =
        (format!("FIND_PACKAGE_MESSAGE_DETAILS_{package}"), details.replace('\n', ""));
    if is_true(cx, format!("{package}_FIND_QUIETLY")) || cx.value(&entry) == *details {
        return Ok(());
    }
    cx.set_cache(entry, details, CacheType::Internal, format!("Details about finding {package}"));
    status(cx, text.trim())
}

/// What a finder has learnt, to be judged against the request.
#[derive(Default)]
pub struct Findings {
    pub package: String,
    pub required: Vec<String>,
    pub version: Option<Value>,
    pub handles_range: bool,
    pub handles_components: bool,
    /// Whether the finder only wraps a search for a package's own file.
    pub wraps_config: bool,
    pub failure: Option<String>,
    pub reason: Option<String>,
}

impl Findings {
    pub fn new(package: &str, required: &[&str], version: Option<Value>) -> Findings {
        let required = required.iter().map(|name| name.to_string()).collect();
        Findings {
            package: package.into(),
            required,
            version,
            handles_range: true,
            ..Findings::default()
        }
    }

    /// Ends one of our finders. Projects count on any finder to bring this module's commands.
    pub fn report(self, cx: &mut Interpreter) -> Result<bool> {
        load(cx)?;
        self.conclude(cx)
    }

    /// Sets `<package>_FOUND`, tells the user, and fails if a required package is missing.
    fn conclude(self, cx: &mut Interpreter) -> Result<bool> {
        let package = &self.package;
        let (present, mut missing): (Vec<_>, Vec<_>) =
            self.required.iter().cloned().partition(|name| holds(cx, name));
        let mut details: String =
            present.iter().map(|name| format!("[{}]", cx.value(name))).collect();
        let mut components = Components::default();
        if self.handles_components {
            components = Components::of(cx, package);
            missing.extend(components.needed.iter().cloned());
            details += &format!("[{}]", components.text());
        }
        let version = judge_version(cx, package, self.version.as_ref(), self.handles_range)?;
        let is_found = missing.is_empty() && version.is_suitable;
        cx.set(format!("{package}_FOUND"), true_or_false(is_found));
        cx.set(format!("{}_FOUND", package.to_uppercase()), true_or_false(is_found));
        let first = self.required.first().map(|name| cx.value(name)).unwrap_or_default();
        if is_found {
            let wanted = cx.value(format!("{package}_FIND_VERSION"));
            details += &format!("[v{}({wanted})]", self.version.clone().unwrap_or_default());
            let text = format!("Found {package}: {first} {} {}", version.text, components.text());
            tell_once(cx, package, &text, &details)?;
            return Ok(true);
        }
        let failure = self.failure.clone().unwrap_or_else(|| format!("Could NOT find {package}"));
        let missing = missing.join(" ");
        let mut text = if self.wraps_config {
            self.config_failure(cx, &failure, &missing, &version.text)
        } else if version.is_suitable {
            format!("{failure} (missing: {missing}) {}", version.text)
        } else {
            let found = Some(&components.found).filter(|found| !found.is_empty());
            let found = found.map(|found| format!(", found components: {}", found.join(" ")));
            format!("{failure}: {} (found {first}{})", version.text, found.unwrap_or_default())
        };
        text.extend(self.reason.iter().map(|it| format!("\n    Reason given by package: {it}\n")));
        if is_true(cx, format!("{package}_FIND_REQUIRED")) {
            return Err(Error::new(text));
        }
        if !is_true(cx, format!("{package}_FIND_QUIETLY")) {
            status(cx, text)?;
        }
        Ok(false)
    }

    fn config_failure(
        &self,
        cx: &Interpreter,
        failure: &str,
        missing: &str,
        version: &str,
    ) -> String {
        let package = &self.package;
        let about = |what| cx.value(format!("{package}_{what}"));
        if is_true(cx, format!("{package}_CONFIG")) {
            return format!("{failure}: missing: {missing} (found {} {version})", about("CONFIG"));
        }
        let files = list::split(&about("CONSIDERED_CONFIGS"));
        if files.is_empty() {
            let lower = package.to_lowercase();
            return format!(
                "{failure}: found neither {package}Config.cmake nor {lower}-config.cmake {version}"
            );
        }
        let mut text = format!("{failure} {version}, checked the following files:\n");
        for (file, version) in files.iter().zip(list::split(&about("CONSIDERED_VERSIONS"))) {
            text += &format!("    {file} (version {version})\n");
        }
        if !about("NOT_FOUND_MESSAGE").is_empty() {
            text += &format!("    Reason given by package: {}\n", about("NOT_FOUND_MESSAGE"));
        }
        text
    }
}

/// Some finders pass a constant such as `TRUE` where a variable's name belongs.
fn holds(cx: &Interpreter, name: &str) -> bool {
    crate::value::is_on(name.as_bytes()) || is_true(cx, name)
}

#[derive(Default)]
struct Components {
    is_handled: bool,
    found: Vec<String>,
    missing: Vec<String>,
    /// Those that are missing and required.
    needed: Vec<String>,
}

impl Components {
    fn of(cx: &Interpreter, package: &str) -> Components {
        let asked = list::split(&cx.value(format!("{package}_FIND_COMPONENTS")));
        let (found, missing): (Vec<_>, Vec<_>) = asked
            .iter()
            .map(Value::to_string)
            .partition(|it| is_true(cx, format!("{package}_{it}_FOUND")));
        let needed =
            missing.iter().filter(|it| is_true(cx, format!("{package}_FIND_REQUIRED_{it}")));
        Components { is_handled: true, needed: needed.cloned().collect(), found, missing }
    }

    fn text(&self) -> String {
        let part = |title, names: &[String]| match names {
            [] => String::new(),
            _ => format!("{title} components: {}", names.join(" ")),
        };
        let gap = if self.is_handled { " " } else { "" };
        format!("{}{gap}{}", part("found", &self.found), part("missing", &self.missing))
    }
}

pub struct Verdict {
    pub is_suitable: bool,
    text: String,
}

/// Holds a version against the one that `find_package` was asked for. An unknown one passes.
pub fn judge_version(
    cx: &mut Interpreter,
    package: &str,
    version: Option<&Value>,
    handles_range: bool,
) -> Result<Verdict> {
    let has_range = is_true(cx, format!("{package}_FIND_VERSION_RANGE"));
    if has_range && !handles_range {
        let text = format!(
            "The module for {package} takes no range of versions, so only the lower end counts."
        );
        cx.diagnose(Category::Author, text)?;
    }
    let asked = |what: &str| cx.value(format!("{package}_FIND_VERSION{what}"));
    let (wanted, range) = (asked(""), asked("_RANGE"));
    let uses_range = has_range && handles_range;
    let is_exact = is_true(cx, format!("{package}_FIND_VERSION_EXACT"));
    let suitable = |text| Ok(Verdict { is_suitable: true, text });
    let Some(version) = version else {
        return suitable(match () {
            _ if wanted.is_empty() => String::new(),
            _ if uses_range => format!("(Required is version range \"{range}\")"),
            _ if is_exact => format!("(Required is exact version \"{wanted}\")"),
            _ => format!("(Required is at least version \"{wanted}\")"),
        });
    };
    if wanted.is_empty() {
        let is_known = !crate::value::is_off(version);
        return suitable(if is_known {
            format!("(found version \"{version}\")")
        } else {
            String::new()
        });
    }
    let (is_suitable, if_so, if_not) = if uses_range {
        let to_end = compare_versions(version, &asked("_MAX"));
        let is_below = to_end.is_lt() || (to_end.is_eq() && asked("_RANGE_MAX") == "INCLUDE");
        let demand = format!("required range is \"{range}\"");
        let is_within = is_below && compare_versions(version, &asked("_MIN")).is_ge();
        (is_within, format!("version \"{version}\", {demand}"), demand)
    } else if is_exact {
        // Only as many parts count as were asked for.
        let parts =
            version.split(|byte| *byte == b'.').take(wanted.split(|byte| *byte == b'.').count());
        let is_equal = compare_versions(&list::join_with(parts, b"."), &wanted).is_eq();
        (
            is_equal,
            format!("exact version \"{version}\""),
            format!("but required is exact version \"{wanted}\""),
        )
    } else {
        let if_so = format!("version \"{version}\", minimum required is \"{wanted}\"");
        (
            compare_versions(version, &wanted).is_ge(),
            if_so,
            format!("but required is at least \"{wanted}\""),
        )
    };
    if is_suitable {
        return suitable(format!("(found suitable {if_so})"));
    }
    Ok(Verdict { is_suitable, text: format!("Found unsuitable version \"{version}\", {if_not}") })
}

fn handle_standard_args(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    const COMMAND: &str = "find_package_handle_standard_args";
    let [package, first, rest @ ..] = args else {
        bail!("`{COMMAND}` needs a package and what it requires")
    };
    let mut findings = Findings { package: package.to_string(), ..Findings::default() };
    let mut may_differ = is_true(cx, "FPHSA_NAME_MISMATCHED");
    if SIGNATURE.has(first) {
        let options = SIGNATURE.parse_all(COMMAND, &args[1..])?;
        findings.wraps_config = options.has("CONFIG_MODE");
        findings.handles_components = options.has("HANDLE_COMPONENTS");
        findings.handles_range = options.has("HANDLE_VERSION_RANGE") || findings.wraps_config;
        findings.required = options.values("REQUIRED_VARS").map(Value::to_string).collect();
        findings.version = options.value("VERSION_VAR").and_then(|name| cx.get(name)).cloned();
        findings.failure = options.value("FAIL_MESSAGE").map(Value::to_string);
        findings.reason = options.value("REASON_FAILURE_MESSAGE").map(Value::to_string);
        may_differ |= options.has("NAME_MISMATCHED");
        if findings.wraps_config {
            findings.required.insert(0, format!("{package}_CONFIG"));
            findings.version = cx.get(format!("{package}_VERSION")).cloned();
        }
        if findings.required.is_empty() && !findings.handles_components {
            bail!("`{COMMAND}` needs REQUIRED_VARS");
        }
        let usual = format!("{package}_FOUND");
        if let Some(name) = options.value("FOUND_VAR")
            && *name != *usual
            && *name != *usual.to_uppercase()
        {
            bail!("FOUND_VAR can only be {usual} or {}, not {name}", usual.to_uppercase());
        }
    } else {
        findings.failure = Some(first.to_string());
        findings.required = flattened(rest).iter().map(Value::to_string).collect();
    }
    findings.failure.take_if(|text| text == "DEFAULT_MSG");
    if let Some(caller) =
        cx.get("CMAKE_FIND_PACKAGE_NAME").filter(|it| !may_differ && **it != package.value)
    {
        let text = format!(
            "The package name passed to {COMMAND}() ({package}) does not match the name of the \
             calling package ({caller}), so callers may look for its results under the wrong names."
        );
        cx.diagnose(Category::Author, text)?;
    }
    findings.conclude(cx).map(drop)
}

fn check_version(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    const COMMAND: &str = "find_package_check_version";
    let signature = Signature {
        flags: "HANDLE_VERSION_RANGE NO_AUTHOR_WARNING_VERSION_RANGE",
        singles: "RESULT_MESSAGE_VARIABLE",
        lists: "",
    };
    let [version, result, rest @ ..] = args else {
        bail!("`{COMMAND}` takes a version and a variable")
    };
    let options = signature.parse_all(COMMAND, rest)?;
    let Some(package) = cx.get("CMAKE_FIND_PACKAGE_NAME").map(Value::to_string) else {
        bail!("`{COMMAND}` works only within a find module")
    };
    let verdict = judge_version(cx, &package, Some(version), options.has("HANDLE_VERSION_RANGE"))?;
    cx.set(result, true_or_false(verdict.is_suitable));
    if let Some(variable) = options.value("RESULT_MESSAGE_VARIABLE") {
        cx.set(variable, verdict.text);
    }
    Ok(())
}
