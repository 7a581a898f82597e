//! Policies and diagnostics: the settings that a file, a block or a function keeps to itself.

use crate::bail;
use crate::error::Result;

/// The number of the last policy, `CMP0226`.
pub const LAST: u16 = 226;

/// CMake 4 has no old behaviour for the policies up to this one.
pub const LAST_REMOVED: u16 = 65;

/// Each release since those that removed policies cover, with the last policy that it brought.
#[rustfmt::skip]
const RELEASES: &[((u32, u32), u16)] = &[
    ((3, 4), 65), ((3, 7), 66), ((3, 8), 67), ((3, 9), 69), ((3, 10), 71), ((3, 11), 72),
    ((3, 12), 75), ((3, 13), 81), ((3, 14), 88), ((3, 15), 94), ((3, 16), 97), ((3, 17), 102),
    ((3, 18), 108), ((3, 19), 114), ((3, 20), 120), ((3, 21), 126), ((3, 22), 128), ((3, 23), 129),
    ((3, 24), 139), ((3, 25), 142), ((3, 26), 143), ((3, 27), 151), ((3, 28), 155), ((3, 29), 161),
    ((3, 30), 170), ((3, 31), 180), ((4, 0), 185), ((4, 1), 197), ((4, 2), 204), ((4, 3), 210),
    ((4, 4), 219), ((4, 5), 226),
];

/// The last policy that this release knows.
pub fn last_of(release: (u32, u32)) -> u16 {
    RELEASES.iter().rfind(|(since, _)| *since <= release).map_or(LAST_REMOVED, |(_, last)| *last)
}

/// The number in `CMP0123`, if there is such a policy.
pub fn parse(name: &[u8]) -> Option<u16> {
    let digits = name.strip_prefix(b"CMP")?;
    if digits.len() != 4 || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let number = digits.iter().fold(0, |number, digit| number * 10 + u16::from(digit - b'0'));
    (number <= LAST).then_some(number)
}

/// Whether this is one of the variables that CMP0218 warns of.
#[inline]
pub fn is_deprecation_switch(name: &[u8]) -> bool {
    matches!(name, b"CMAKE_WARN_DEPRECATED" | b"CMAKE_ERROR_DEPRECATED")
}

/// The policy that takes this one of CMake's modules away.
pub fn removing(module: &[u8]) -> Option<u16> {
    Some(match module {
        b"Documentation" => 106,
        b"WriteCompilerDetectionHeader" => 120,
        b"Dart" | b"FindDart" => 145,
        b"FindCUDA" => 146,
        b"FindPythonInterp" | b"FindPythonLibs" => 148,
        b"FindBoost" => 167,
        b"CMakeFindFrameworks" => 173,
        b"FindGCCXML" => 188,
        b"FindCABLE" => 191,
        b"CMakeDetermineVSServicePack" => 196,
        _ => return None,
    })
}

/// What CMake's warning says of a policy. Tools match these lines, so they are kept to the letter.
pub fn title(policy: u16) -> &'static str {
    match policy {
        72 => "FindOpenGL prefers GLVND by default when available.",
        74 => "find_package uses <PackageName>_ROOT variables.",
        75 => "Include file check macros honor CMAKE_REQUIRED_LIBRARIES.",
        77 => "option() honors normal variables.",
        80 => "BundleUtilities cannot be included at configure time.",
        84 => "The FindQt module does not exist for find_package().",
        102 => "mark_as_advanced() does nothing if a cache entry does not exist.",
        106 => "The Documentation module is removed.",
        109 => "find_program() requires permission to execute but not to read.",
        114 => "ExternalProject step targets fully adopt their steps.",
        120 => "The WriteCompilerDetectionHeader module is removed.",
        121 => "The list() command now validates parsing of index arguments.",
        124 => "foreach() loop variables are only available in the loop scope.",
        126 => "set(CACHE) does not remove a normal variable of the same name.",
        127 => "cmake_dependent_option() supports full Condition Syntax.",
        130 => "while() diagnoses condition evaluation errors.",
        139 => "The if() command supports path comparisons using PATH_EQUAL operator.",
        140 => "The return() command checks its arguments.",
        144 => "find_package uses upper-case <PACKAGENAME>_ROOT variables.",
        145 => "The Dart and FindDart modules are removed.",
        146 => "The FindCUDA module is removed.",
        148 => "The FindPythonInterp and FindPythonLibs modules are removed.",
        150 => {
            "ExternalProject_Add and FetchContent_Declare commands treat relative \
             GIT_REPOSITORY paths as being relative to the parent project's remote."
        }
        152 => "file(REAL_PATH) resolves symlinks before collapsing ../ components.",
        153 => "The exec_program command should not be called.",
        159 => "file(STRINGS) with REGEX updates CMAKE_MATCH_<n>.",
        167 => "The FindBoost module is removed.",
        173 => "The CMakeFindFrameworks module is removed.",
        174 => {
            "cmake_parse_arguments(PARSE_ARGV) defines a variable for an empty string after a \
             single-value keyword."
        }
        178 => "Test command lines preserve empty arguments.",
        183 => "add_feature_info() supports full Condition Syntax.",
        186 => "Regular expressions match ^ at most once in repeated searches.",
        188 => "The FindGCCXML module is removed.",
        191 => "The FindCABLE module is removed.",
        194 => "MSVC is not an assembler for language ASM.",
        196 => "The CMakeDetermineVSServicePack module is removed.",
        205 => "file(CREATE_LINK) with COPY_ON_ERROR copies directory content.",
        207 => "file(GET_RUNTIME_DEPENDENCIES) normalizes paths before matching.",
        213 => "file(ARCHIVE_{CREATE,EXTRACT}) encode archive paths as UTF-8 by default.",
        217 => "The MACROS directory property does not exist anymore.",
        218 => "The CMAKE_WARN_DEPRECATED and CMAKE_ERROR_DEPRECATED variables are ignored.",
        219 => "Macro invocations preserve backslashes in arguments.",
        221 => "cmake_host_system_information() DISTRIB_* queries read the host os-release.",
        222 => "The if() command supports path prefix tests using PATH_IS_PREFIX operator.",
        223 => "An empty path is not a prefix of any path.",
        225 => {
            "ExternalProject sets CMAKE_INSTALL_PREFIX to <INSTALL_DIR> in the default \
             configure command."
        }
        _ => "Its behaviour changed in a later release of CMake.",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PolicyState {
    Old,
    /// Not set: the old behaviour, often with a warning.
    Warn,
    New,
}

/// The state of every policy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Policies {
    old: [u64; 3],
    new: [u64; 3],
}

impl Policies {
    /// The word and the bit of a policy that can be set.
    #[inline]
    fn position(policy: u16) -> Option<(usize, u64)> {
        let index = policy.checked_sub(LAST_REMOVED + 1)?;
        Some((usize::from(index / 64), 1 << (index % 64)))
    }

    #[inline]
    pub fn get(&self, policy: u16) -> PolicyState {
        match Policies::position(policy) {
            Some((word, bit)) if self.old[word] & bit != 0 => PolicyState::Old,
            Some((word, bit)) if self.new[word] & bit == 0 => PolicyState::Warn,
            _ => PolicyState::New,
        }
    }

    pub fn set(&mut self, policy: u16, state: PolicyState) {
        let Some((word, bit)) = Policies::position(policy) else { return };
        self.old[word] &= !bit;
        self.new[word] &= !bit;
        match state {
            PolicyState::Old => self.old[word] |= bit,
            PolicyState::New => self.new[word] |= bit,
            PolicyState::Warn => {}
        }
    }
}

/// A kind of warning that can be turned off, or into an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Author,
    Deprecated,
    Experimental,
    InstallAbsoluteDestination,
    NonTargetDirective,
    Policy,
    Strict,
    Uninitialized,
    UnusedCli,
}

impl Category {
    pub const ALL: [Category; 9] = [
        Category::Author,
        Category::Deprecated,
        Category::Experimental,
        Category::InstallAbsoluteDestination,
        Category::NonTargetDirective,
        Category::Policy,
        Category::Strict,
        Category::Uninitialized,
        Category::UnusedCli,
    ];

    /// The name after `-W`.
    pub fn flag(self) -> &'static str {
        match self {
            Category::Author => "author",
            Category::Deprecated => "deprecated",
            Category::Experimental => "experimental",
            Category::InstallAbsoluteDestination => "install-absolute-destination",
            Category::NonTargetDirective => "non-target-directive",
            Category::Policy => "policy",
            Category::Strict => "strict",
            Category::Uninitialized => "uninitialized",
            Category::UnusedCli => "unused-cli",
        }
    }

    /// The name in `cmake_diagnostic`, such as `CMD_AUTHOR`.
    pub fn name(self) -> String {
        format!("CMD_{}", self.flag().to_uppercase().replace('-', "_"))
    }

    /// This category, then those that it is part of.
    pub fn lineage(self) -> impl Iterator<Item = Category> {
        std::iter::successors(Some(self), |category| match category {
            Category::Author | Category::Uninitialized | Category::UnusedCli => None,
            Category::InstallAbsoluteDestination | Category::NonTargetDirective => {
                Some(Category::Strict)
            }
            _ => Some(Category::Author),
        })
    }

    /// This category, and those that are part of it.
    pub fn family(self) -> impl Iterator<Item = Category> {
        Category::ALL.into_iter().filter(move |other| other.lineage().any(|it| it == self))
    }
}

/// What a diagnostic does, from mild to severe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Ignore,
    Warn,
    SendError,
    FatalError,
}

impl Action {
    pub const ALL: [Action; 4] =
        [Action::Ignore, Action::Warn, Action::SendError, Action::FatalError];

    pub fn name(self) -> &'static str {
        match self {
            Action::Ignore => "IGNORE",
            Action::Warn => "WARN",
            Action::SendError => "SEND_ERROR",
            Action::FatalError => "FATAL_ERROR",
        }
    }
}

/// The action of every category.
#[derive(Debug, Clone, Copy)]
pub struct Diagnostics([Action; Category::ALL.len()]);

impl Default for Diagnostics {
    fn default() -> Diagnostics {
        Diagnostics(Category::ALL.map(|category| match category {
            Category::Author | Category::Deprecated => Action::Warn,
            Category::Experimental | Category::Policy => Action::Warn,
            _ => Action::Ignore,
        }))
    }
}

impl Diagnostics {
    #[inline]
    pub fn get(&self, category: Category) -> Action {
        self.0[category as usize]
    }

    pub fn set(&mut self, category: Category, action: Action) {
        self.0[category as usize] = action;
    }
}

/// Settings that can be saved and put back.
#[derive(Default)]
pub(crate) struct Stack<T> {
    current: T,
    saved: Vec<(T, Level)>,
}

/// Why settings were saved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    /// By `PUSH`, and so up to `POP`.
    Pushed,
    /// For a file, a folder or a block.
    Scope,
    /// For a function or a macro, whose changes reach its caller.
    Call,
}

impl<T: Copy> Stack<T> {
    #[inline]
    pub fn current(&self) -> &T {
        &self.current
    }

    /// The settings that the current ones replaced.
    pub fn outer(&self) -> &T {
        self.saved.last().map_or(&self.current, |(settings, _)| settings)
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.saved.len()
    }

    #[inline]
    pub fn push(&mut self, level: Level, settings: T) {
        self.saved.push((std::mem::replace(&mut self.current, settings), level));
    }

    pub fn push_copy(&mut self, level: Level) {
        self.push(level, self.current);
    }

    /// Undoes the last `PUSH`.
    pub fn pop(&mut self) -> Result<()> {
        if self.saved.last().is_none_or(|(_, level)| *level != Level::Pushed) {
            bail!("this POP has no PUSH before it in the same file, function or block");
        }
        self.pop_to(self.depth() - 1);
        Ok(())
    }

    /// Puts back the settings that were current at `depth`.
    #[inline]
    pub fn pop_to(&mut self, depth: usize) {
        if let Some((settings, _)) = self.saved.get(depth) {
            self.current = *settings;
            self.saved.truncate(depth);
        }
    }

    pub fn change(&mut self, change: impl Fn(&mut T)) {
        change(&mut self.current);
        let callers = self.saved.iter_mut().rev().take_while(|(_, level)| *level == Level::Call);
        callers.for_each(|(settings, _)| change(settings));
    }
}
