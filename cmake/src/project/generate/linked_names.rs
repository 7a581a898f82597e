//! Names among the libraries that should be targets, and targets that are deprecated.

use bstr::ByteSlice;

use super::{Generator, LinkItem, Usage};
use crate::project::genex::marker;
use crate::project::model::TargetId;
use crate::{Category, Interpreter, Result};

/// Warns where a deprecated target is linked, which may be before it is defined.
pub(super) fn warn_of_deprecated(cx: &mut Interpreter) -> Result<()> {
    let model = cx.model();
    if !model.target_ids().any(|id| model[id].properties.has("DEPRECATION")) {
        return Ok(());
    }
    let mut warnings = indexmap::IndexSet::new();
    Generator::of(cx)?.for_each_linked(|user, item| {
        if let Some(reason) = item.target.and_then(|id| model[id].properties.filled("DEPRECATION"))
        {
            let (user, used) = (&model[user], &item.text);
            let text = format!("\"{}\" links \"{used}\", which is deprecated: {reason}", user.name);
            warnings.insert((user.directory, item.place, text));
        }
        Ok(())
    })?;
    for (directory, place, text) in warnings {
        cx.diagnose_in_ended(directory, place, Category::Author, &text)?;
    }
    Ok(())
}

impl Generator<'_> {
    /// Also for what is never linked, as an archive or an interface is not.
    pub(super) fn check_linked_names(&self) -> Result<()> {
        self.for_each_linked(|user, item| self.check_name(user, item, false))?;
        for id in self.model.target_ids() {
            if !self.model[id].properties.is_on("LINK_LIBRARIES_ONLY_TARGETS") {
                continue;
            }
            let direct = self.direct_libraries(id, Usage::Link)?;
            let interface = self.link_interface(id, id, Usage::Link)?;
            for item in direct.iter().chain(interface.iter()) {
                self.check_name(id, item, true)?;
            }
        }
        Ok(())
    }

    /// Refuses a name that is no target's, if it has `::` or only targets are wanted.
    pub(super) fn check_name(
        &self,
        user: TargetId,
        item: &LinkItem,
        wants_targets: bool,
    ) -> Result<()> {
        let (user, text) = (&self.model[user], &item.text);
        if item.target.is_some() || !(wants_targets || text.contains_str("::")) {
            return Ok(());
        }
        let others = ["-", "$", "`", "LINKER:", marker::GROUP];
        if text.contains(&b'/') || others.iter().any(|it| text.starts_with(it.as_bytes())) {
            return Ok(());
        }
        let help = if text.contains_str("::") {
            format!("`{}` links it: is a `find_package` missing?", user.name)
        } else {
            format!("`{}` links it, and has LINK_LIBRARIES_ONLY_TARGETS", user.name)
        };
        Err(self.at(self.model.no_such_target(user.directory, text).help(help), item.place))
    }

    /// Visits what compiled targets link, and once each what that hands on, with who names it.
    fn for_each_linked(
        &self,
        mut visit: impl FnMut(TargetId, &LinkItem) -> Result<()>,
    ) -> Result<()> {
        let mut is_seen = vec![false; self.model.targets.len()];
        for head in self.model.target_ids().filter(|id| self.model[*id].compiles()) {
            let mut waiting = vec![(head, self.direct_libraries(head, Usage::Link)?)];
            while let Some((user, items)) = waiting.pop() {
                for item in items.iter() {
                    visit(user, item)?;
                    if let Some(id) = item.target
                        && !std::mem::replace(&mut is_seen[id.0], true)
                    {
                        waiting.push((id, self.link_interface(id, head, Usage::Link)?));
                    }
                }
            }
        }
        Ok(())
    }
}
