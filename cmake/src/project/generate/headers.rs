//! Header sets, and the targets that compile each of their headers alone.

use super::{Generator, files};
use crate::project::commands::source_properties_mut;
use crate::project::model::{Entry, FileSet, Origin, Target, TargetId, TargetKind, new_target_in};
use crate::{DirectoryId, Error, Interpreter, Result, Value, bail, list, paths};

/// For whom headers are verified.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Private,
    Interface,
}

/// What the target that verifies private headers takes from their owner.
const OF_OWNER: &str = "COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_FLAGS COMPILE_OPTIONS \
    INCLUDE_DIRECTORIES LINK_LIBRARIES C_EXTENSIONS C_STANDARD C_STANDARD_REQUIRED CXX_EXTENSIONS \
    CXX_STANDARD CXX_STANDARD_REQUIRED";

struct Verification {
    owner: TargetId,
    side: Side,
    /// Each as it is included, with its language.
    headers: Vec<(Value, Value)>,
}

impl Side {
    fn name(self) -> &'static str {
        if self == Side::Private { "private" } else { "interface" }
    }

    fn property(self) -> &'static str {
        match self {
            Side::Private => "VERIFY_PRIVATE_HEADER_SETS",
            Side::Interface => "VERIFY_INTERFACE_HEADER_SETS",
        }
    }

    fn is_wanted(self, target: &Target) -> bool {
        let can = match (target.kind, self) {
            (TargetKind::Utility, _) | (TargetKind::Module, Side::Interface) => false,
            (TargetKind::Executable, Side::Interface) => target.is_linkable() || target.is_new(209),
            _ => !target.is_imported(),
        };
        can && target.properties.is_on(self.property())
    }
}

impl Generator<'_> {
    /// The base folders of a file set, and its files.
    pub fn parts_of_set(&self, id: TargetId, name: &Value) -> Result<(Vec<Value>, Vec<Value>)> {
        let Some(set) = self.model[id].file_sets.iter().find(|set| set.name == *name) else {
            return Ok(Default::default());
        };
        let source_dir = &self.cx.directory(self.model[id].directory).source_dir;
        let paths = |property: String| -> Result<Vec<Value>> {
            let listed = self.evaluated(id, &property)?.unwrap_or_default();
            Ok(list::items(&listed).map(|path| paths::absolute(&path, source_dir)).collect())
        };
        Ok((paths(set.folders_property())?, paths(set.files_property())?))
    }

    /// Each file of a file set, with its path below its base folder.
    pub fn files_of_set(&self, id: TargetId, name: &Value) -> Result<Vec<(Value, Value)>> {
        let (folders, files) = self.parts_of_set(id, name)?;
        let mut all = Vec::new();
        for file in files {
            let below = folders.iter().find_map(|it| file.path().strip_prefix(it.path()).ok());
            let Some(below) = below else {
                bail!("{file} lies in none of the BASE_DIRS of the file set `{name}`")
            };
            all.push((file.clone(), below.into()));
        }
        Ok(all)
    }

    fn verification(&self, owner: TargetId, side: Side) -> Result<Verification> {
        let target = &self.model[owner];
        let has_side =
            |set: &&FileSet| if side == Side::Private { set.is_for_self } else { set.is_for_users };
        let mut sets: Vec<&FileSet> = target.file_sets.iter().filter(has_side).collect();
        let choice = format!("{}_HEADER_SETS_TO_VERIFY", side.name().to_uppercase());
        if let Some(names) = target.properties.filled(&choice) {
            let is_known = |name: &Value| sets.iter().any(|set| set.name == *name);
            if let Some(name) = list::values(&names).find(|name| !is_known(name)) {
                let error = Error::new(format!("`{name}` in {choice} is no such header set"));
                return Err(self.at(error, self.place_of(owner, &choice)));
            }
            sets.retain(|set| list::contains(&names, &set.name));
        }
        let best = |all: &[Value]| ["CXX", "C"].into_iter().find(|it| all.contains(&(*it).into()));
        let usual = best(&self.languages(owner)?).or_else(|| best(&self.model.languages));
        let mut headers = Vec::new();
        for set in sets {
            for (path, below) in self.files_of_set(owner, &set.name)? {
                let own = self.source_properties(owner, &path);
                let language = own.and_then(|it| it.filled("LANGUAGE")).or(usual.map(Value::from));
                if !own.is_some_and(|it| it.is_on("SKIP_LINTING")) {
                    let language = language.filter(|it| it == "C" || it == "CXX");
                    headers.extend(language.map(|language| (below, language)));
                }
            }
        }
        Ok(Verification { owner, side, headers })
    }
}

/// Carries out `VERIFY_INTERFACE_HEADER_SETS` and `VERIFY_PRIVATE_HEADER_SETS`.
pub fn add_verifying_targets(cx: &mut Interpreter) -> Result<()> {
    let mut wanted = Vec::new();
    for side in [Side::Private, Side::Interface] {
        let owners = cx.model().target_ids().filter(|id| side.is_wanted(&cx.model()[*id]));
        wanted.extend(owners.map(|owner| (owner, side)));
    }
    if wanted.is_empty() {
        return Ok(());
    }
    let generator = Generator::of(cx)?;
    let plan = |(owner, side)| {
        let place = generator.model[owner].place;
        generator.verification(owner, side).map_err(|error| generator.at(error, place))
    };
    let verifications = wanted.into_iter().map(plan).collect::<Result<Vec<_>>>()?;
    drop(generator);
    let mut sides = Vec::new();
    for same in verifications.chunk_by(|one, other| one.side == other.side) {
        let names = same.iter().map(|verification| add_verifier(cx, verification)).collect();
        sides.push(add_group(cx, format!("all_verify_{}_header_sets", same[0].side.name()), names));
    }
    add_group(cx, "all_verify_header_sets".to_owned(), sides);
    Ok(())
}

/// Returns the new target's name.
fn add_verifier(cx: &mut Interpreter, verification: &Verification) -> Value {
    let Verification { owner, side, headers } = verification;
    let owner = cx.model()[*owner].clone();
    let (directory, place) = (owner.directory, owner.place);
    let entry = |value: &[u8]| Entry { value: value.into(), place, directory };
    let name = Value::from(format!("{}_verify_{}_header_sets", owner.name, side.name()));
    let kind = if headers.is_empty() { TargetKind::Utility } else { TargetKind::Object };
    let mut target = new_target_in(cx, directory, name.clone(), kind, Origin::Built);
    (target.place, target.policies) = (place, owner.policies);
    let properties = &mut target.properties;
    for property in ["EXCLUDE_FROM_ALL", "DISABLE_PRECOMPILE_HEADERS"] {
        properties.set(property, entry(b"TRUE"));
    }
    for property in ["AUTOMOC", "AUTORCC", "AUTOUIC", "UNITY_BUILD"] {
        properties.remove(property);
    }
    if *side == Side::Private {
        for property in OF_OWNER.split_whitespace() {
            properties.remove(property);
            for entry in owner.properties.entries(property) {
                properties.append(property, entry.clone());
            }
        }
        target.system_includes = owner.system_includes.clone();
    } else if owner.is_linkable() {
        properties.append("LINK_LIBRARIES", entry(&owner.name));
    } else {
        // A program without exports cannot be linked, so its interface is copied.
        for property in OF_OWNER.split_whitespace() {
            for entry in owner.properties.entries(format!("INTERFACE_{property}")) {
                properties.append(property, entry.clone());
            }
        }
    }
    for (header, language) in headers {
        let suffix = if language == "C" { "c" } else { "cxx" };
        let folder = &cx.directory(directory).binary_dir;
        let path = Value::from(format!("{folder}/{name}/{header}.{suffix}"));
        // Linters read these two comments.
        let text = format!(
            "/* NOLINTNEXTLINE(misc-header-include-cycle,misc-include-cleaner) */\n\
             #include <{header}> /* IWYU pragma: associated */\n"
        );
        files::add_request(cx, &path, entry(text.as_bytes()));
        source_properties_mut(cx, directory, &path).set("LANGUAGE", entry(language));
        target.properties.append("SOURCES", entry(&path));
    }
    cx.model_mut().add_target(target);
    name
}

/// A target that stands for these others. Returns its name.
fn add_group(cx: &mut Interpreter, name: String, members: Vec<Value>) -> Value {
    let (name, top) = (Value::from(name), DirectoryId::default());
    // A project may have made the target itself.
    let id = cx.model().find(top, &name).unwrap_or_else(|| {
        let mut target = new_target_in(cx, top, name.clone(), TargetKind::Utility, Origin::Built);
        target.properties.set("EXCLUDE_FROM_ALL", cx.entry("TRUE"));
        cx.model_mut().add_target(target)
    });
    let members: Vec<Entry> = members.into_iter().map(|member| cx.entry(member)).collect();
    cx.model_mut()[id].dependencies.extend(members);
    name
}
