//! What `$<LINK_LIBRARY>` and `$<LINK_GROUP>` put around libraries.

use bstr::ByteSlice;

use crate::project::generate::shell::{self, Word};
use crate::project::generate::{Generator, LinkItem};
use crate::project::genex::marker;
use crate::project::model::TargetId;
use crate::{Result, Value, bail, list, value};

pub struct Feature {
    pub name: Value,
    pub start: Vec<Word>,
    pub end: Vec<Word>,
    /// The words for a library that has a path, and for one that is searched for.
    patterns: [Vec<Word>; 2],
}

impl Feature {
    /// `library` is a path or a bare name, and `linked` is how it is linked with no feature.
    pub fn spell(&self, library: &Word, linked: &Word, is_path: bool) -> Vec<Word> {
        let fill = |word: &Word| {
            let text =
                word.text.replace("%LIBRARY%", &library.text).replace("%LINK_ITEM%", &linked.text);
            Word::new(text, library.place)
        };
        self.patterns[usize::from(!is_path)].iter().map(fill).collect()
    }
}

impl Generator<'_> {
    /// The feature that the target's properties give this library.
    pub(super) fn feature_override(&self, head: TargetId, library: &Value) -> Option<Value> {
        let evaluated = |name: &str| self.evaluated(head, name).ok().flatten();
        evaluated(&format!("LINK_LIBRARY_OVERRIDE_{library}")).or_else(|| {
            let listed = evaluated("LINK_LIBRARY_OVERRIDE")?;
            let mut words = listed.split(|byte| *byte == b',');
            let feature = words.next()?;
            words.any(|word| *word == library[..]).then(|| feature.into())
        })
    }

    /// One of the settings in `CMAKE_LINK_LIBRARY_<feature>_ATTRIBUTES`.
    pub(super) fn feature_attribute(
        &self,
        head: TargetId,
        language: &str,
        feature: &Value,
        name: &str,
    ) -> Option<Value> {
        if feature.is_empty() {
            return None;
        }
        let all =
            self.of_language_or_any(head, language, &format!("LINK_LIBRARY_{feature}_ATTRIBUTES"))?;
        list::items(&all)
            .find_map(|it| Some(it.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?.into()))
    }

    pub(super) fn feature_of(
        &self,
        head: TargetId,
        language: &str,
        item: &LinkItem,
    ) -> Result<Option<Feature>> {
        let overridden =
            self.in_use.link_overrides.then(|| self.feature_override(head, &item.text));
        let name = overridden.flatten().unwrap_or_else(|| item.feature.clone());
        if name.is_empty() || name == "DEFAULT" {
            return Ok(None);
        }
        if let (Some(id), Some(kinds)) =
            (item.target, self.feature_attribute(head, language, &name, "LIBRARY_TYPE"))
        {
            let kind = self.model[id].kind.name().trim_end_matches("_LIBRARY");
            if kind != "UNKNOWN" && !kinds.contains_str(kind) {
                return Ok(None);
            }
        }
        let words = |text: &[u8]| {
            let text = text.replace("<LIBRARY>", "%LIBRARY%").replace("<LIB_ITEM>", "%LIBRARY%");
            self.for_linker(
                head,
                language,
                shell::split(&text.replace("<LINK_ITEM>", "%LINK_ITEM%"), item.place),
            )
        };
        let (start, pattern, end) = match &self.definition(head, language, "LIBRARY", &name)?[..] {
            [pattern] => (Vec::new(), pattern.clone(), Vec::new()),
            [start, pattern, end] => (words(start)?, pattern.clone(), words(end)?),
            _ => bail!("the link feature {name} must be defined by one item or by three"),
        };
        let patterns = [
            words(&choose(&pattern, "PATH{", "NAME{"))?,
            words(&choose(&pattern, "NAME{", "PATH{"))?,
        ];
        Ok(Some(Feature { name, start, end, patterns }))
    }

    /// The words before and after the group that this marker starts.
    pub(super) fn group_flags(
        &self,
        head: TargetId,
        language: &str,
        start: &LinkItem,
    ) -> Result<[Vec<Word>; 2]> {
        let name = start.text.slice(marker::GROUP.len()..start.text.len() - 1);
        let words = |text: &Value| self.for_linker(head, language, shell::split(text, start.place));
        match &self.definition(head, language, "GROUP", &name)?[..] {
            [start, end] => Ok([words(start)?, words(end)?]),
            _ => bail!("the link feature {name} must be defined by two items"),
        }
    }

    fn definition(
        &self,
        head: TargetId,
        language: &str,
        kind: &str,
        feature: &Value,
    ) -> Result<Vec<Value>> {
        let name = format!("LINK_{kind}_USING_{feature}");
        let is_supported = self.of_language_or_any(head, language, &format!("{name}_SUPPORTED"));
        match self.of_language_or_any(head, language, &name) {
            Some(text) if is_supported.is_some_and(|it| value::is_on(&it)) => {
                Ok(list::split_all(&text))
            }
            _ => bail!("the {language} linker has no link feature {feature}"),
        }
    }

    /// `CMAKE_<language>_<name>`, or else `CMAKE_<name>`.
    pub(super) fn of_language_or_any(
        &self,
        id: TargetId,
        language: &str,
        name: &str,
    ) -> Option<Value> {
        let get =
            |name: String| self.cx.directory_variable(self.model[id].directory, name).cloned();
        get(format!("CMAKE_{language}_{name}")).or_else(|| get(format!("CMAKE_{name}")))
    }
}

/// The pattern with what one pair of braces holds, and without the other pair.
fn choose(pattern: &[u8], kept: &str, dropped: &str) -> Vec<u8> {
    let mut text = pattern.to_vec();
    for (opening, keeps) in [(kept, true), (dropped, false)] {
        let Some((before, rest)) = text.split_once_str(opening) else { continue };
        let (inside, after) = rest.split_once_str("}").unwrap_or((rest, b""));
        text = [before, if keeps { inside } else { b"" }, after].concat();
    }
    text
}
