//! The libraries that a target links, and those that it hands on to its users.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Generator;
use super::memo::Memo;
use crate::project::genex::{Evaluation, Purpose, Scope, Usage, marker};
use crate::project::model::{Entry, Model, TargetId, TargetKind};
use crate::{Error, Place, Result, Value, bail, list};

#[derive(Debug, Clone)]
pub struct LinkItem {
    /// For a target, its own name and never an alias.
    pub text: Value,
    pub target: Option<TargetId>,
    /// From `$<LINK_LIBRARY>`, or empty.
    pub feature: Value,
    /// The target whose object this is, as from `$<TARGET_OBJECTS>`.
    pub object_of: Option<TargetId>,
    pub place: Place,
}

/// Each has an answer for compiling, and one for linking.
pub struct Known {
    direct: [Memo<[LinkItem]>; 2],
    reached: [Memo<[TargetId]>; 2],
    /// Those that are the same for every user.
    interfaces: Vec<[OnceCell<Rc<[LinkItem]>>; 2]>,
    has_injections: bool,
}

const INJECTED: &str = "INTERFACE_LINK_LIBRARIES_DIRECT";
const EXCLUDED: &str = "INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE";

impl Known {
    pub fn new(model: &Model) -> Known {
        let subject = "the list of libraries";
        let injects = |id| [INJECTED, EXCLUDED].iter().any(|it| model[id].properties.has(it));
        Known {
            direct: std::array::from_fn(|_| Memo::new(model, subject)),
            reached: std::array::from_fn(|_| Memo::new(model, subject)),
            interfaces: model.target_ids().map(|_| Default::default()).collect(),
            has_injections: model.target_ids().any(injects),
        }
    }
}

impl LinkItem {
    pub fn plain(text: Value, place: Place) -> LinkItem {
        LinkItem { text, target: None, feature: Value::EMPTY, object_of: None, place }
    }
}

/// The direct libraries of a target, as its libraries change them.
#[derive(Default)]
struct Injection {
    items: Vec<LinkItem>,
    injected: FxHashSet<Value>,
    excluded: FxHashSet<Value>,
    followed: FxHashSet<TargetId>,
}

impl Generator<'_> {
    /// What the target itself links.
    pub fn direct_libraries(&self, id: TargetId, usage: Usage) -> Result<Rc<[LinkItem]>> {
        self.libraries.direct[usage as usize].get(self.model, id, || {
            let target = &self.model[id];
            let (entries, mut items) = (target.properties.entries("LINK_LIBRARIES"), Vec::new());
            for entry in entries {
                let is_for_both = !target.is_new(131) && entry.value.starts_with(b"$<LINK_ONLY:");
                let mut within =
                    self.for_libraries(id, id, if is_for_both { Usage::Link } else { usage });
                items.extend(self.link_items(&mut within, id, std::slice::from_ref(entry))?);
            }
            // Under the old rule a target may name itself through an alias.
            let names_itself = |entry: &Entry| list::contains(&entry.value, &target.name);
            if let Some(own) = items.iter().find(|item| item.target == Some(id)) {
                if target.is_new(108) || entries.iter().any(names_itself) {
                    let error = Error::new(format!("`{}` links itself", own.text));
                    return Err(self.at(error, own.place));
                }
                items.retain(|item| item.target != Some(id));
            }
            if self.libraries.has_injections { self.inject(id, items, usage) } else { Ok(items) }
        })
    }

    /// What the target gives to `head`, which uses it.
    pub fn link_interface(
        &self,
        id: TargetId,
        head: TargetId,
        usage: Usage,
    ) -> Result<Rc<[LinkItem]>> {
        let known = &self.libraries.interfaces[id.0][usage as usize];
        if let Some(items) = known.get() {
            return Ok(items.clone());
        }
        let (target, mut within) = (&self.model[id], self.for_libraries(id, head, usage));
        let items: Rc<[LinkItem]> =
            if target.kind == TargetKind::Executable && !target.is_linkable() {
                Rc::default()
            } else if target.properties.has("INTERFACE_LINK_LIBRARIES") || !target.is_imported() {
                let entries = target.properties.entries("INTERFACE_LINK_LIBRARIES");
                self.link_items(&mut within, id, entries)?.into()
            } else {
                self.imported_items(&mut within, id, "IMPORTED_LINK_INTERFACE_LIBRARIES")?.into()
            };
        if !within.depends_on_head {
            known.get_or_init(|| items.clone());
        }
        Ok(items)
    }

    /// The shared libraries that a shared library needs, and does not hand on.
    pub fn shared_dependencies(&self, id: TargetId, head: TargetId) -> Result<Vec<LinkItem>> {
        let target = &self.model[id];
        if target.is_imported() && target.kind != TargetKind::Interface {
            let mut within = self.for_libraries(id, head, Usage::Link);
            return self.imported_items(&mut within, id, "IMPORTED_LINK_DEPENDENT_LIBRARIES");
        }
        if !matches!(target.kind, TargetKind::Shared | TargetKind::Static) {
            return Ok(Vec::new());
        }
        let is_shared = |item: &&LinkItem| {
            item.target.is_some_and(|it| self.model[it].kind == TargetKind::Shared)
        };
        let direct = self.direct_libraries(id, Usage::Link)?;
        let mut shared: Vec<LinkItem> = direct.iter().filter(is_shared).cloned().collect();
        if !shared.is_empty() {
            let public = self.link_interface(id, head, Usage::Link)?;
            let mut seen: FxHashSet<_> = public.iter().map(|item| item.target).collect();
            shared.retain(|item| seen.insert(item.target));
        }
        Ok(shared)
    }

    /// Every target whose requirements reach this one, each before those that it hands on.
    pub(super) fn used_targets(&self, id: TargetId, usage: Usage) -> Result<Rc<[TargetId]>> {
        self.libraries.reached[usage as usize].get(self.model, id, || {
            let direct = self.direct_libraries(id, usage)?;
            self.follow_interfaces(direct.iter().filter_map(|it| it.target).collect(), id, usage)
        })
    }

    /// These targets and all that they hand on, depth first.
    pub(super) fn follow_interfaces(
        &self,
        mut waiting: Vec<TargetId>,
        head: TargetId,
        usage: Usage,
    ) -> Result<Vec<TargetId>> {
        waiting.reverse();
        let (mut reached, mut is_seen) = (Vec::new(), vec![false; self.model.targets.len()]);
        while let Some(id) = waiting.pop() {
            if !std::mem::replace(&mut is_seen[id.0], true) {
                reached.push(id);
                let interface = self.link_interface(id, head, usage)?;
                let further = interface.iter().rev().filter_map(|item| item.target);
                waiting.extend(further.filter(|next| !is_seen[next.0]));
            }
        }
        Ok(reached)
    }

    fn for_libraries(&self, owner: TargetId, head: TargetId, usage: Usage) -> Evaluation<'_> {
        let purpose = Purpose::Libraries(usage);
        self.evaluation(Scope { owner: Some(owner), purpose, ..self.scope(head) })
    }

    fn imported_items(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        name: &str,
    ) -> Result<Vec<LinkItem>> {
        let Some(value) = self.imported(id, name) else { return Ok(Vec::new()) };
        let (place, directory) = (self.model[id].place, self.model[id].directory);
        self.link_items(within, id, &[Entry { value, place, directory }])
    }

    fn link_items(
        &self,
        within: &mut Evaluation,
        owner: TargetId,
        entries: &[Entry],
    ) -> Result<Vec<LinkItem>> {
        let (mut items, mut feature) = (Vec::new(), Value::EMPTY);
        for entry in entries {
            within.needed.clear();
            for text in list::values(&self.entry(within, entry)?) {
                if let Some(name) = text.strip_prefix(marker::LIBRARY.as_bytes()) {
                    feature = name.strip_suffix(b">").unwrap_or(name).into();
                } else if text == marker::LIBRARY_END {
                    feature = Value::EMPTY;
                } else {
                    let item = self.link_item(within, owner, entry, text);
                    let item = item.map_err(|error| self.at(error, entry.place))?;
                    items.push(LinkItem { feature: feature.clone(), ..item });
                }
            }
        }
        Ok(items)
    }

    fn link_item(
        &self,
        within: &Evaluation,
        owner: TargetId,
        entry: &Entry,
        text: Value,
    ) -> Result<LinkItem> {
        if text.trim_ascii().len() != text.len() {
            bail!("the library `{text}` of `{}` has space around it", self.model[owner].name);
        }
        let find = |directory| self.model.find(directory, &text);
        let found = find(entry.directory).or_else(|| find(self.model[owner].directory));
        // A library of the system may have the name of one of the project's programs.
        let is_library = |id: &TargetId| {
            self.model[*id].kind != TargetKind::Executable || self.model[*id].is_linkable()
        };
        let target = found.filter(is_library);
        let mut object_of = None;
        if target.is_none() && text.starts_with(b"/") && text.ends_with(b".o") {
            for id in &within.needed {
                object_of = object_of.or(self.objects(*id)?.contains(&text).then_some(*id));
            }
        }
        let text = target.map_or(text.clone(), |id| self.model[id].name.clone());
        Ok(LinkItem { target, object_of, ..LinkItem::plain(text, entry.place) })
    }

    fn inject(&self, head: TargetId, own: Vec<LinkItem>, usage: Usage) -> Result<Vec<LinkItem>> {
        // What the target names itself keeps its place.
        let injected = own.iter().map(|item| item.text.clone()).collect();
        let mut all = Injection { injected, ..Injection::default() };
        for item in own {
            self.follow_injections(&item, head, usage, &mut all)?;
            all.items.push(item);
        }
        all.items.retain(|item| !all.excluded.contains(&item.text) && item.target != Some(head));
        Ok(all.items)
    }

    fn follow_injections(
        &self,
        item: &LinkItem,
        head: TargetId,
        usage: Usage,
        all: &mut Injection,
    ) -> Result<()> {
        let Some(id) = item.target.filter(|id| all.followed.insert(*id)) else { return Ok(()) };
        let mut within = self.for_libraries(id, head, usage);
        let properties = &self.model[id].properties;
        let follow = |item: &LinkItem, all: &mut Injection| {
            stacker::maybe_grow(128 << 10, 2 << 20, || {
                self.follow_injections(item, head, usage, all)
            })
        };
        for item in self.link_items(&mut within, id, properties.entries(INJECTED))? {
            follow(&item, all)?;
            if all.injected.insert(item.text.clone()) {
                all.items.push(item);
            }
        }
        let excluded = self.link_items(&mut within, id, properties.entries(EXCLUDED))?;
        all.excluded.extend(excluded.into_iter().map(|item| item.text));
        self.link_interface(id, head, usage)?.iter().try_for_each(|item| follow(item, all))
    }
}
