//! A compile command, taken apart so that two spellings of it compare as equal.

use std::collections::BTreeSet;

use camino::Utf8Path;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::languages::Language;
use crate::lexical;
use crate::project::Compiles;

/// Of these flags the last wins. Each comes with what holds when none is given.
const OVERRIDING: [(&str, Option<&str>); 4] =
    [("-O", Some("-O0")), ("-g", Some("-g0")), ("-std=", None), ("-x", None)];
/// Flags that each front end works out for itself.
const PLUMBING: [&str; 3] =
    ["-ccbin", "-forward-unknown-to-host-compiler", "-Wno-unused-command-line-argument"];
/// The names that standards had as drafts, and their years.
const DRAFTS: [(&str, &str); 7] = [
    ("1y", "14"),
    ("1z", "17"),
    ("2a", "20"),
    ("2b", "23"),
    ("2c", "26"),
    ("2x", "23"),
    ("0x", "11"),
];

#[derive(Debug, Clone)]
pub struct Compile {
    pub language: Language,
    /// The launcher and the compiler, with links followed.
    pub programs: Vec<String>,
    /// `NAME` or `NAME=value`, by name.
    pub macros: IndexMap<String, String>,
    /// In the order of the search.
    pub includes: Vec<Include>,
    pub flags: Vec<Flag>,
    /// Such as `sm_80` and `compute_80`.
    pub architectures: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Include {
    pub folder: String,
    pub is_system: bool,
}

/// A flag with its arguments.
#[derive(Debug, Clone)]
pub struct Flag {
    pub words: Vec<String>,
    /// One spelling for all that mean the same.
    pub meaning: String,
}

impl PartialEq for Flag {
    fn eq(&self, other: &Flag) -> bool {
        self.meaning == other.meaning
    }
}

impl Flag {
    /// Puts each flag together with the words that belong to it.
    pub fn group(words: &[String]) -> Vec<Flag> {
        let mut groups: Vec<Vec<String>> = Vec::new();
        for word in words {
            let takes_any =
                |flag: &str| flag == "-mllvm" || flag.starts_with("-X") && !flag.contains('=');
            match groups.last_mut() {
                Some(last)
                    if last.len() == 1 && (takes_any(&last[0]) || !word.starts_with('-')) =>
                {
                    last.push(word.clone());
                }
                _ => groups.push(vec![word.clone()]),
            }
        }
        groups.into_iter().map(Flag::new).collect()
    }

    pub fn new(words: Vec<String>) -> Flag {
        let text = words.join(" ");
        let for_host =
            text.strip_prefix("-Xcompiler").map(|rest| rest.trim_start_matches(['=', ' ']));
        let mut meaning =
            for_host.unwrap_or(&text).replacen("-x ", "-x", 1).replacen("--std", "-std", 1);
        let draft =
            DRAFTS.iter().find(|(name, _)| meaning.starts_with("-std=") && meaning.ends_with(name));
        if let Some((name, year)) = draft {
            meaning = meaning.replace(name, year);
        }
        Flag { words, meaning }
    }

    /// The argument, if it is this flag.
    fn value(&self, name: &str) -> Option<&str> {
        Some(self.meaning.strip_prefix(name)?.trim_start_matches([' ', '=']))
    }

    /// Flags of two families do not act on each other, so their order means nothing.
    pub fn family(&self) -> &str {
        let text = self.meaning.as_str();
        match text.get(..2) {
            Some("-g") if text[2..].chars().all(|it| it.is_ascii_digit()) => "-g",
            Some(start @ ("-O" | "-x")) => start,
            Some("-W") if text != "-Werror" => "-W",
            // One of these may turn several others on or off.
            Some("-m") => "-m",
            Some("-f") if text.contains("math") || text.starts_with("-ffp-") => "math",
            Some("-f") => text[2..].trim_start_matches("no-").split('=').next().unwrap_or_default(),
            _ if text.starts_with("-include") => "-include",
            _ if text.starts_with("-std=") => "-std=",
            _ => text,
        }
    }
}

impl Compile {
    /// The command of one source of the group.
    pub fn of(group: &Compiles, source: &str, build: &Utf8Path) -> Compile {
        let first_flag = group.command.iter().position(|word| word.starts_with('-'));
        let (programs, flags) = group.command.split_at(first_flag.unwrap_or(group.command.len()));
        // A cache gives what the compiler would.
        let programs = group.launcher.iter().chain(programs).filter(|it| !it.ends_with("ccache"));
        let mut compile = Compile {
            language: group.language,
            programs: programs.map(|it| real_path(it)).collect(),
            macros: IndexMap::new(),
            includes: Vec::new(),
            flags: Vec::new(),
            architectures: BTreeSet::new(),
        };
        for flag in Flag::group(flags) {
            compile.add(flag, build);
        }
        compile
            .flags
            .extend((group.stage != "-c").then(|| Flag::new(vec![group.stage.to_owned()])));
        compile.includes.retain(|include| include.folder != "/usr/include");
        compile.includes.sort_by_key(|include| include.is_system);
        compile.settle_flags(source);
        compile
    }

    pub fn flag(&self, family: &str) -> Option<&str> {
        self.flags.iter().rfind(|flag| flag.family() == family).map(|flag| flag.meaning.as_str())
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.includes.iter().map(|include| include.folder.as_str())
    }

    fn add(&mut self, flag: Flag, build: &Utf8Path) {
        let for_architecture = ["--generate-code", "-gencode", "--offload-arch", "--cuda-gpu-arch"];
        if flag.meaning.ends_with("/.modules")
            || flag.value("-J").or(flag.value("-module-dir")).is_some()
        {
            // A manifest keeps each target's Fortran modules in a folder of their own.
        } else if let Some(text) = flag.value("-D") {
            let name = text.split(['=', '(']).next().unwrap_or_default();
            self.macros.insert(name.to_owned(), text.to_owned());
        } else if let Some(name) = flag.value("-U").filter(|it| self.macros.contains_key(*it)) {
            self.macros.shift_remove(name);
        } else if let Some(folder) = flag.value("-I").or(flag.value("-isystem")) {
            let folder = lexical::tidy(&build.join(folder)).into_string();
            let is_system = flag.value("-I").is_none();
            match self.includes.iter_mut().find(|known| known.folder == folder) {
                Some(known) => known.is_system |= is_system,
                None => self.includes.push(Include { folder, is_system }),
            }
        } else if let Some(text) = for_architecture.iter().find_map(|name| flag.value(name))
            && matches!(self.language, Language::Cuda | Language::Hip)
        {
            let codes = text.rsplit("code=").next().unwrap_or_default().trim_matches(['[', ']']);
            self.architectures.extend(codes.split(',').map(String::from));
        } else if PLUMBING.iter().all(|name| flag.value(name).is_none()) {
            // A repeated flag counts where it came last.
            self.flags.retain(|known| *known != flag);
            self.flags.push(flag);
        }
    }

    fn settle_flags(&mut self, source: &str) {
        for (family, usual) in OVERRIDING {
            let last = self.flags.iter().rfind(|flag| flag.family() == family).cloned();
            self.flags.retain(|flag| flag.family() != family || Some(flag) == last.as_ref());
            // It comes first, since `-g0` would undo `-ggdb`.
            if let (None, Some(usual)) = (last, usual) {
                self.flags.insert(0, Flag::new(vec![usual.into()]));
            }
        }
        if self.flag("-x").is_none() && Language::of(source) != Some(self.language) {
            self.flags.push(Flag::new(vec![format!("-x{}", self.language.row().driver_name)]));
        }
        let by_suffix = Language::of(source).map(|language| language.row().driver_name);
        // Whether these are preprocessed turns on the suffix's case.
        let by_suffix = by_suffix.filter(|name| !name.contains("cpp"));
        let says_nothing = |flag: &Flag| {
            by_suffix.is_some() && flag.meaning.strip_prefix("-x") == by_suffix
                || flag.meaning == "-xcu" && source.ends_with(".cu")
        };
        self.flags.retain(|flag| !says_nothing(flag));
    }

    /// The flags in an order that is the same wherever their effect is.
    pub fn sorted_flags(&self) -> Vec<String> {
        let sorted = self.flags.iter().sorted_by_key(|flag| flag.family());
        sorted.map(|flag| flag.meaning.clone()).collect()
    }
}

pub fn real_path(word: &str) -> String {
    let real = Utf8Path::new(word).canonicalize_utf8().ok().filter(|_| word.starts_with('/'));
    real.map_or_else(|| word.to_owned(), Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Compile {
        let command = line.split(' ').map(String::from).collect();
        Compile::of(&Compiles { command, ..Compiles::new(Language::C) }, "a.c", "/b".into())
    }

    #[test]
    fn only_the_effect_of_the_order_counts() {
        let same = |a, b| read(a).sorted_flags().iter().eq(&read(b).sorted_flags());
        assert!(same("cc -O0 -fPIC -O3 -std=gnu2x -x c", "cc -std=gnu23 -O3 -fPIC -g0"));
        assert!(!same("cc -O0 -O3", "cc -O3 -O0"));
        assert!(!same("cc -fcommon -fno-common", "cc -fno-common -fcommon"));
        assert!(!same(
            "cc -ffast-math -fno-finite-math-only",
            "cc -fno-finite-math-only -ffast-math"
        ));
        assert!(!same("cc -mavx2 -mno-avx", "cc -mno-avx -mavx2"));
        assert!(!same("cc -Wall -Wno-unused", "cc -Wno-unused -Wall"));
        let compile = read("cc -DA -DB=1 -UA -isystem /s -Ix -I/s -DB=2");
        assert_eq!(compile.macros.values().join(" "), "B=2");
        assert_eq!(compile.folders().join(" "), "/b/x /s");
    }
}
