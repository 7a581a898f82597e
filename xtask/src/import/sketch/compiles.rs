//! The keys of a target that say how its sources are compiled.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Sketcher;
use crate::import::document::Table;
use crate::import::effects::{Compile, Effects, Flag, Target};
use crate::languages::Language;
use crate::options::opt::{C_STANDARDS, CXX_STANDARDS};

/// What one source needs beyond what it is given.
#[derive(Default, Clone, PartialEq)]
struct Missing {
    includes: Vec<String>,
    system_includes: Vec<String>,
    defines: Vec<String>,
    flags: Vec<Flag>,
    /// Where its suffix does not say it.
    language: Option<Language>,
}

/// The macros and folders that some source is given, and does not have under CMake.
pub fn leaks(wanted: &Effects, given: &Effects) -> BTreeSet<String> {
    let mut leaks = BTreeSet::new();
    for (name, target) in &given.targets {
        for (source, got) in &target.sources {
            let Some(own) = wanted.targets.get(name).and_then(|it| it.sources.get(source)) else {
                continue;
            };
            leaks.extend(
                got.macros.values().filter(|it| !own.macros.values().contains(it)).cloned(),
            );
            leaks.extend(got.folders().filter(|it| !own.folders().contains(it)).map(String::from));
        }
    }
    leaks
}

/// The keys that stand for flags. They are in the first sketch, as they change what a source is given.
pub fn add_settings(table: &mut Table, target: &Target, is_program: bool) {
    let all = || target.sources.values();
    let standard = |languages: &[Language]| {
        let chosen = all().filter(|compile| languages.contains(&compile.language));
        chosen.map(|compile| compile.flag("-std=")?.strip_prefix("-std=")).all_equal_value().ok()?
    };
    let mut dialect = None;
    for (key, name, years) in [
        ("cxx-standard", standard(&[Language::Cxx, Language::Cuda, Language::Hip]), CXX_STANDARDS),
        ("c-standard", standard(&[Language::C]), C_STANDARDS),
    ] {
        let Some(name) = name else { continue };
        let (year, is_gnu) =
            (name.trim_start_matches(|it: char| !it.is_ascii_digit()), name.starts_with("gnu"));
        if years.contains(&year) && *dialect.get_or_insert(is_gnu) == is_gnu {
            table.set(key, year);
        }
    }
    table.set_any("extensions", dialect.filter(|is_gnu| !is_gnu));
    let has = |compile: &Compile, flag: &str| compile.flags.iter().any(|it| it.meaning == flag);
    let is_pic = all().all(|compile| has(compile, if is_program { "-fPIE" } else { "-fPIC" }));
    table.set_any("pic", Some(is_pic).filter(|is_pic| *is_pic == is_program && all().len() > 0));
    table.set_any("cuda-separable", all().any(|it| has(it, "-rdc=true")).then_some(true));
}

impl Sketcher<'_> {
    /// The macros, folders and flags that nothing else gives the target's sources.
    pub(super) fn add_missing(
        &mut self,
        table: &mut Table,
        target: &Target,
        given: Option<&Target>,
    ) {
        let mut groups = group_sources(target, given);
        let mut all = groups.iter_mut().map(|group| &mut group.1).collect_vec();
        let mut shared = Missing {
            includes: take_common(all.iter_mut().map(|it| &mut it.includes)),
            system_includes: take_common(all.iter_mut().map(|it| &mut it.system_includes)),
            defines: take_common(all.iter_mut().map(|it| &mut it.defines)),
            ..Missing::default()
        };
        // nvcc would hand `flags` on to the host compiler.
        if groups.iter().all(|group| group.0 != Language::Cuda) {
            shared.flags = take_common_start(groups.iter_mut().map(|group| &mut group.1.flags));
        }
        self.write(table, &shared, "flags");
        for language in Language::ALL {
            let own = groups.iter_mut().filter(|group| group.0 == language);
            let flags = take_common_start(own.map(|group| &mut group.1.flags));
            self.write(table, &Missing { flags, ..Missing::default() }, flags_key(language));
        }
        let mut per_file = Vec::new();
        for (language, missing, sources) in
            groups.iter().filter(|group| group.1 != Missing::default())
        {
            let mut rule = Table::default();
            rule.list("sources", sources.iter().map(|source| self.file(source)));
            rule.set_any("language", missing.language.map(|it| it.row().name));
            let key = if *language == Language::Cuda { "cuda-flags" } else { "flags" };
            self.write(&mut rule, missing, key);
            per_file.push(rule);
        }
        table.list("per-file", per_file);
    }

    fn write(&mut self, table: &mut Table, missing: &Missing, flags_key: &str) {
        for (key, folders) in
            [("includes", &missing.includes), ("system-includes", &missing.system_includes)]
        {
            table.list(key, folders.iter().map(|folder| self.header_folder(folder)).collect_vec());
        }
        table.list("defines", missing.defines.iter().map(|define| self.text(define)));
        let words = missing.flags.iter().flat_map(|flag| &flag.words);
        table.list(flags_key, words.map(|word| self.text(word)));
    }
}

/// The sources that are in one language and lack the same.
fn group_sources<'a>(
    target: &'a Target,
    given: Option<&Target>,
) -> Vec<(Language, Missing, Vec<&'a str>)> {
    let mut groups: Vec<(Language, Missing, Vec<&str>)> = Vec::new();
    for (source, compile) in &target.sources {
        let given = given.and_then(|it| it.sources.get(source));
        let mut missing = given.map(|it| Missing::of(compile, it)).unwrap_or_default();
        // A language that a later flag overrides is only a way to choose the compiler.
        let is_forced = compile.flag("-x").is_some_and(|flag| !flag.contains("assembler"));
        let by_suffix = Language::of(source);
        let language = by_suffix.filter(|_| !is_forced).unwrap_or(compile.language);
        missing.language = (is_forced && by_suffix != Some(language)).then_some(language);
        match groups.iter_mut().find(|group| group.0 == language && group.1 == missing) {
            Some(group) => group.2.push(source),
            None => groups.push((language, missing, vec![source])),
        }
    }
    groups
}

impl Missing {
    fn of(wanted: &Compile, given: &Compile) -> Missing {
        // Unless warnings are errors, it is enough that a system folder is searched.
        let mut includes = wanted.includes.clone();
        let is_given =
            |folder: &str| given.includes.iter().any(|it| it.folder == folder && !it.is_system);
        let system =
            includes.iter_mut().filter(|it| it.is_system && wanted.flag("-Werror").is_none());
        system.take_while(|it| is_given(&it.folder)).for_each(|it| it.is_system = false);
        let folders = |is_system: bool| {
            let [wanted, given] = [&includes, &given.includes].map(|all| {
                let chosen = all.iter().filter(|it| it.is_system == is_system);
                chosen.map(|it| it.folder.clone()).collect_vec()
            });
            // A target's own folders come first, so it names as many as the order needs.
            let is_enough = |count: &usize| {
                wanted[..*count]
                    .iter()
                    .chain(given.iter().filter(|it| wanted.contains(it)))
                    .unique()
                    .eq(&wanted)
            };
            wanted[..(0..wanted.len()).find(is_enough).unwrap_or(wanted.len())].to_vec()
        };
        let unwanted = given.macros.keys().filter(|name| !wanted.macros.contains_key(*name));
        let mut flags =
            wanted.flags.iter().filter(|flag| !given.flags.contains(flag)).cloned().collect_vec();
        flags.extend(unwanted.map(|name| Flag::new(vec![format!("-U{name}")])));
        let defines = wanted.macros.values().filter(|it| !given.macros.values().contains(it));
        let (includes, system_includes) = (folders(false), folders(true));
        Missing {
            includes,
            system_includes,
            defines: defines.cloned().collect(),
            flags,
            language: None,
        }
    }
}

fn flags_key(language: Language) -> &'static str {
    match language {
        Language::C => "c-flags",
        Language::Cxx => "cxx-flags",
        Language::Assembly => "asm-flags",
        Language::Cuda => "cuda-flags",
        Language::Hip => "hip-flags",
        Language::Fortran => "fortran-flags",
    }
}

/// Takes out the items that every list has.
pub fn take_common<'a, T: PartialEq + Clone + 'a>(
    lists: impl Iterator<Item = &'a mut Vec<T>>,
) -> Vec<T> {
    let mut lists = lists.collect_vec();
    let mut common = lists.first().map(|first| first.to_vec()).unwrap_or_default();
    common.retain(|item| lists.iter().all(|list| list.contains(item)));
    lists.iter_mut().for_each(|list| list.retain(|item| !common.contains(item)));
    common
}

/// The same for flags, where a later one overrides an earlier.
pub fn take_common_start<'a, T: PartialEq + Clone + 'a>(
    lists: impl Iterator<Item = &'a mut Vec<T>>,
) -> Vec<T> {
    let mut lists = lists.collect_vec();
    let Some(first) = lists.first().map(|first| first.to_vec()) else { return Vec::new() };
    let shared = |list: &&mut Vec<T>| list.iter().zip(&first).take_while(|(a, b)| a == b).count();
    let count = lists.iter().map(shared).min().unwrap_or(0);
    lists.iter_mut().for_each(|list| drop(list.drain(..count)));
    first[..count].to_vec()
}
