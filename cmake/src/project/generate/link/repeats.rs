//! Which of a library's repeats stay on the link line.

use bstr::ByteSlice;

use super::order::{Entry, Ordered, Role};
use crate::project::generate::Generator;
use crate::project::model::{TargetId, TargetKind};
use crate::{Result, Value};

impl Generator<'_> {
    /// The line with its objects first, and without the repeats that the linker does not need.
    pub(super) fn without_repeats(
        &self,
        head: TargetId,
        language: &str,
        ordered: &Ordered,
    ) -> Result<Vec<usize>> {
        let target = &self.model[head];
        let processing = match self.linker_type(head, language)?.filter(|_| target.is_new(156)) {
            Some(kind) => format!("CMAKE_{language}_{kind}_LINK_LIBRARIES_PROCESSING"),
            None => String::new(),
        };
        let processing = self.cx.directory_variable(target.directory, processing).cloned();
        let usual = || {
            self.variable(target.directory, format!("CMAKE_{language}_LINK_LIBRARIES_PROCESSING"))
        };
        let processing =
            if target.is_new(156) { processing.unwrap_or_else(usual) } else { Value::EMPTY };
        let [is_forward, is_all, is_none] =
            ["ORDER=FORWARD", "DEDUPLICATION=ALL", "DEDUPLICATION=NONE"]
                .map(|it| processing.contains_str(it));

        let (mut first, mut last) =
            (vec![usize::MAX; ordered.entries.len()], vec![0; ordered.entries.len()]);
        for (at, node) in ordered.line.iter().enumerate() {
            (first[*node], last[*node]) = (first[*node].min(at), at);
        }
        let stays = |&(at, &node): &(usize, &usize)| {
            let Entry { item, role, .. } = &ordered.entries[node];
            let kind = item.target.map(|id| self.model[id].kind);
            let is_once =
                match self.feature_attribute(head, language, &item.feature, "DEDUPLICATION") {
                    Some(wish) if wish == "YES" => true,
                    Some(wish) if wish == "NO" => false,
                    _ => {
                        is_all && *role == Role::Library
                            || !is_none && kind == Some(TargetKind::Shared)
                    }
                };
            let keeps_first =
                is_forward || is_all && target.is_new(179) && kind == Some(TargetKind::Static);
            *role != Role::Object
                && (!is_once || at == if keeps_first { first[node] } else { last[node] })
        };
        let objects =
            (0..ordered.entries.len()).filter(|node| ordered.entries[*node].role == Role::Object);
        Ok(objects
            .chain(ordered.line.iter().enumerate().filter(stays).map(|(_, node)| *node))
            .collect())
    }
}
