//! `cmake -L`.

use std::collections::{BTreeMap, HashSet};

use camino::Utf8Path;
use offconf_cmake::cache_file::{self, Line};
use offconf_cmake::regex::Regex;
use offconf_cmake::{CacheType, value};

use super::about;
use super::words::{Word, Words};
use crate::build_dir::BuildDir;
use crate::cmake;
use crate::commands::explain::plan_head;
use crate::error::{Error, Result};
use crate::options::Setting;

pub struct CacheList {
    shows_advanced: bool,
    shows_help: bool,
    pattern: Option<Regex>,
}

impl CacheList {
    /// `-L[A][H]`, or `-LR[A][H]` with a pattern after it.
    pub fn read(word: &Word, words: &mut Words) -> Result<CacheList> {
        let letters = word.joined().unwrap_or_default();
        if !letters.chars().all(|letter| "RAH".contains(letter)) {
            return Err(word.unknown(about::USAGE));
        }
        let mut pattern = None;
        if letters.contains('R') {
            let missing = || Error::usage(format!("{} needs a regular expression", word.text));
            pattern = Some(cmake::regex(&words.plain().ok_or_else(missing)?)?);
        }
        Ok(CacheList {
            shows_advanced: letters.contains('A'),
            shows_help: letters.contains('H'),
            pattern,
        })
    }

    pub fn of(&self, build: &Utf8Path) -> Result<String> {
        let lines = stored(build)?;
        let marks = lines.iter().filter(|line| value::is_on(&line.value));
        let advanced: HashSet<&[u8]> =
            marks.filter_map(|line| line.name.strip_suffix(b"-ADVANCED")).collect();
        let mut text = "-- Cache values\n".to_owned();
        for Line { name, kind, value, doc } in &lines {
            let is_hidden =
                matches!(kind, CacheType::Internal | CacheType::Static | CacheType::Uninitialized)
                    || advanced.contains(&name[..]) && !self.shows_advanced
                    || self.pattern.as_ref().is_some_and(|pattern| !pattern.is_match(name));
            if !is_hidden {
                let line = format!("{name}:{}={value}\n", kind.name());
                text += &if self.shows_help { format!("// {doc}\n{line}\n") } else { line };
            }
        }
        Ok(text)
    }
}

/// The lines of the cache. For a manifest, its options stand in for them.
fn stored(build: &Utf8Path) -> Result<Vec<Line>> {
    #[derive(serde::Deserialize)]
    struct Head {
        options: BTreeMap<String, Setting>,
    }

    let path = build.join(cache_file::NAME);
    if path.exists() {
        let text = std::fs::read(&path).map_err(|error| Error::io("read", &path, error))?;
        return Ok(cache_file::parse(&text).flatten().collect());
    }
    let Ok(dir) = BuildDir::open(build) else { return Ok(Vec::new()) };
    let line = |(name, setting): (String, Setting)| Line {
        name: name.into(),
        kind: CacheType::String,
        value: setting.value.into(),
        doc: setting.origin.to_string().into(),
    };
    Ok(plan_head::read::<Head>(&dir)?.options.into_iter().map(line).collect())
}
