//! `cmake_minimum_required`, `cmake_policy` and `cmake_diagnostic`.

use bstr::ByteSlice;

use crate::policy::{self, Action, Level};
use crate::{Arg, Category, Error, Interpreter, PolicyState, Result, VERSION, bail, numbers};

/// The oldest release that CMake 4 is compatible with.
const OLDEST: Version = [3, 5, 0, 0];

/// CMake warns of asking for a release before this one, and for the old behaviour of a policy up
/// to this one.
const OLDEST_WITHOUT_WARNING: Version = [3, 10, 0, 0];
const LAST_DEPRECATED_POLICY: u16 = 161;

type Version = [u32; 4];

pub fn cmake_minimum_required(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (mut range, mut unknown, mut wants_version) = (None, None, false);
    for arg in args {
        match &arg[..] {
            b"VERSION" => wants_version = true,
            b"FATAL_ERROR" if wants_version => break,
            b"FATAL_ERROR" => {}
            _ if std::mem::take(&mut wants_version) => range = Some(arg),
            _ => unknown = unknown.or(Some(arg)),
        }
    }
    if wants_version {
        bail!("VERSION needs a version");
    }
    if let Some(range) = range.filter(|range| !range.is_empty()) {
        let minimum = set_version(cx, range)?;
        cx.set("CMAKE_MINIMUM_REQUIRED_VERSION", minimum);
        // A project that knows a later CMake may use an option of that one.
        if let Some((_, maximum)) = range.split_once_str("...")
            && numbers::compare_versions(maximum, VERSION.as_bytes()).is_gt()
        {
            return Ok(());
        }
    }
    match unknown {
        Some(arg) => Err(Error::new(format!("`cmake_minimum_required` does not take `{arg}`"))
            .help("write it as `cmake_minimum_required(VERSION 3.28)`")),
        None => Ok(()),
    }
}

fn parse_version(text: &[u8]) -> Result<Version> {
    let (mut version, mut rest, mut count) = ([0; 4], text, 0);
    while count < 4
        && let Some((number, after)) = numbers::leading_integer(rest)
    {
        version[count] = u32::try_from(number).unwrap_or(u32::MAX);
        count += 1;
        rest = after.strip_prefix(b".").unwrap_or_default();
    }
    if count < 2 {
        let error = Error::new(format!("`{}` is not a version of CMake", text.as_bstr()));
        return Err(error.help("write it as major.minor[.patch[.tweak]]"));
    }
    Ok(version)
}

/// Sets the policies for `minimum` or `minimum...maximum`, and returns the minimum.
fn set_version<'a>(cx: &mut Interpreter, range: &'a Arg) -> Result<&'a [u8]> {
    let (minimum, maximum) = range.split_once_str("...").unwrap_or((range, range));
    if minimum.is_empty() || maximum.is_empty() {
        bail!("`{range}` needs a version on both sides of `...`");
    }
    let (least, mut version) = (parse_version(minimum)?, parse_version(maximum)?);
    if least > parse_version(VERSION.as_bytes())? {
        let message = format!("this needs CMake {} or later", minimum.as_bstr());
        return Err(
            Error::new(message).help(format!("offconf runs the language of CMake {VERSION}"))
        );
    }
    if version < least {
        bail!("the range `{range}` ends before it starts");
    }
    if let Some(floor) = cx.get("CMAKE_POLICY_VERSION_MINIMUM").filter(|it| !it.is_empty()) {
        version = version.max(parse_version(floor)?);
    }
    // The files that `install(EXPORT)` wrote before 3.18 all start so.
    let is_old_export = range == "2.6" && cx.command_name() == "cmake_policy";
    if version < OLDEST && !is_old_export {
        let place = format!("{}:{}", cx.files().path(cx.place().file), cx.place().line);
        let note = format!("{place} asks for CMake {range}, which is read as 3.5");
        if !cx.notes.contains(&note) {
            cx.notes.push(note);
        }
    }
    if version < OLDEST_WITHOUT_WARNING && !is_old_export {
        let text = "Compatibility with CMake < 3.10 will be removed from a future version of CMake.\n\
            Update the VERSION argument <min> value.  Or, use the <min>...<max> syntax to tell CMake \
            that the project requires at least <min> but has been updated to work with policies \
            introduced by <max> or earlier.";
        cx.diagnose(Category::Deprecated, text)?;
    }
    let last_known = policy::last_of((version[0], version[1]));
    let mut policies = cx.policies();
    for number in policy::LAST_REMOVED + 1..=policy::LAST {
        policies.set(
            number,
            if number <= last_known { PolicyState::New } else { default(cx, number)? },
        );
    }
    cx.policies.change(|current| *current = policies);
    cx.follow_parent_list_policy();
    Ok(minimum)
}

/// The state of a policy that is newer than the version asked for.
fn default(cx: &Interpreter, policy: u16) -> Result<PolicyState> {
    let mut name = *b"CMAKE_POLICY_DEFAULT_CMP0000";
    let digits = [policy / 100, policy / 10 % 10, policy % 10].map(|digit| b'0' + digit as u8);
    name[25..].copy_from_slice(&digits);
    match cx.peek(&name[..]).map_or(&[][..], |value| value) {
        b"" => Ok(PolicyState::Warn),
        b"NEW" => Ok(PolicyState::New),
        b"OLD" => Ok(PolicyState::Old),
        other => {
            bail!("{} is `{}`, and must be OLD, NEW or empty", name.as_bstr(), other.as_bstr())
        }
    }
}

pub fn cmake_policy(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    const FORMS: [&str; 6] = ["VERSION", "SET", "GET", "GET_WARNING", "PUSH", "POP"];
    let Some((form, args)) = args.split_first() else { bail!("`cmake_policy` needs arguments") };
    match (&form[..], args) {
        (b"VERSION", [range]) => drop(set_version(cx, range)?),
        (b"SET", [name, state]) => set_policy(cx, named(name)?, state)?,
        (b"GET", [name, result, rest @ ..]) if rest.len() <= 1 => {
            // Modules ask this way for the state in the file or the function that uses them.
            let policies = match rest {
                [] => cx.policies(),
                [scope] if scope == "PARENT_SCOPE" => *cx.policies.outer(),
                _ => bail!("`cmake_policy(GET)` takes a policy and a variable"),
            };
            let state = match policies.get(named(name)?) {
                PolicyState::Old => "OLD",
                PolicyState::Warn => "",
                PolicyState::New => "NEW",
            };
            cx.set(result, state);
        }
        (b"GET_WARNING", [name, result]) => cx.set(result, cx.policy_warning(named(name)?)),
        (b"ISSUE_WARNING", [name, texts @ ..]) => issue_warning(cx, named(name)?, texts)?,
        (b"PUSH", []) => cx.policies.push_copy(Level::Pushed),
        (b"POP", []) => cx.policies.pop()?,
        _ => return Err(misused("cmake_policy", form, &FORMS)),
    }
    Ok(())
}

/// CMake's own modules warn of a policy this way.
fn issue_warning(cx: &mut Interpreter, policy: u16, args: &[Arg]) -> Result<()> {
    let (mut before, mut after, mut keyword) = (String::new(), String::new(), &[][..]);
    for arg in args {
        match (&arg[..], keyword) {
            (b"PRE" | b"POST", _) => keyword = arg,
            (_, b"PRE") => before += &arg.text(),
            (_, b"POST") => after += &arg.text(),
            _ => {}
        }
    }
    if !before.is_empty() {
        before.push('\n');
    }
    if !after.is_empty() {
        after.insert(0, '\n');
    }
    cx.warn_policy(policy, &before, &after)
}

pub(super) fn misused(command: &str, form: &Arg, forms: &[&str]) -> Error {
    if forms.iter().any(|known| form == known) {
        return Error::new(format!("`{command}({form})` has the wrong arguments"));
    }
    Error::new(format!("`{command}` has no form `{form}`")).suggest(form, forms.iter().copied())
}

fn named(name: &Arg) -> Result<u16> {
    policy::parse(name).ok_or_else(|| {
        Error::new(format!("CMake {VERSION} has no policy `{name}`"))
            .help(format!("ask first, with `if(POLICY {name})`"))
    })
}

fn set_policy(cx: &mut Interpreter, number: u16, state: &Arg) -> Result<()> {
    let state = match &state[..] {
        b"NEW" => PolicyState::New,
        b"OLD" => PolicyState::Old,
        _ => bail!("a policy is OLD or NEW, and not `{state}`"),
    };
    if state == PolicyState::Old && number <= policy::LAST_REMOVED {
        let message = format!("CMake 4 no longer has the old behaviour of CMP{number:04}");
        return Err(
            Error::new(message).help("remove this line, and check that the project still works")
        );
    }
    if state == PolicyState::Old && number <= LAST_DEPRECATED_POLICY {
        let text = format!(
            "The OLD behavior for policy CMP{number:04} will be removed from a future version of \
             CMake.\nThe cmake-policies(7) manual explains that the OLD behaviors of all policies \
             are deprecated and that a policy should be set to OLD only under specific short-term \
             circumstances.  Projects should be ported to the NEW behavior and not rely on setting \
             a policy to OLD."
        );
        cx.diagnose(Category::Deprecated, text)?;
    }
    cx.policies.change(|policies| policies.set(number, state));
    if number == 198 {
        cx.follow_parent_list_policy();
    }
    Ok(())
}

pub fn cmake_diagnostic(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    const FORMS: [&str; 6] = ["SET", "PROMOTE", "DEMOTE", "GET", "PUSH", "POP"];
    let Some((form, args)) = args.split_first() else {
        bail!("`cmake_diagnostic` needs arguments")
    };
    match (&form[..], args) {
        (b"SET" | b"PROMOTE" | b"DEMOTE", [name, action, options @ ..]) => {
            let recurses = match options {
                [] => form != "SET",
                [option] if option == "RECURSE" || option == "NO_RECURSE" => option == "RECURSE",
                _ => return Err(misused("cmake_diagnostic", form, &FORMS)),
            };
            let Some(wanted) = Action::ALL.into_iter().find(|it| action == it.name()) else {
                let error = Error::new(format!("a diagnostic has no action `{action}`"));
                return Err(error.suggest(action, Action::ALL.map(Action::name)));
            };
            let category = category(name)?;
            for category in category.family().filter(|it| recurses || *it == category) {
                let action = match (&form[..], cx.diagnostic(category)) {
                    (b"PROMOTE", current) => current.max(wanted),
                    (b"DEMOTE", current) => current.min(wanted),
                    _ => wanted,
                };
                cx.set_diagnostic(category, action);
            }
        }
        (b"GET", [name, result]) => cx.set(result, cx.diagnostic(category(name)?).name()),
        (b"PUSH", []) => cx.diagnostics.push_copy(Level::Pushed),
        (b"POP", []) => cx.diagnostics.pop()?,
        _ => return Err(misused("cmake_diagnostic", form, &FORMS)),
    }
    Ok(())
}

fn category(name: &Arg) -> Result<Category> {
    let names = Category::ALL.map(Category::name);
    names.iter().position(|known| *name == **known).map(|at| Category::ALL[at]).ok_or_else(|| {
        Error::new(format!("there is no diagnostic `{name}`"))
            .suggest(name, names.iter().map(String::as_str))
    })
}
