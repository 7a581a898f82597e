//! The order of the libraries on a link line.
//!
//! What the target names comes first, as it was given. Each library is then followed, somewhere,
//! by all that it needs. Static libraries that need each other are named more than once.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use crate::project::generate::components::components;
use crate::project::generate::{Generator, LinkItem};
use crate::project::genex::{Usage, marker};
use crate::project::model::{TargetId, TargetKind};
use crate::{Error, Result, Value, list, numbers};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Library,
    Flag,
    Object,
    /// A shared library that is not linked, though the linker and the loader must find it.
    Indirect,
    Group,
}

pub struct Entry {
    pub item: LinkItem,
    pub role: Role,
    /// Those of a group.
    pub members: Vec<usize>,
}

pub struct Ordered {
    pub entries: Vec<Entry>,
    /// Positions in `entries`, with every repeat.
    pub line: Vec<usize>,
}

struct Graph<'g, 'a> {
    generator: &'g Generator<'a>,
    head: TargetId,
    entries: Vec<Entry>,
    edges: Vec<Vec<usize>>,
    of_target: FxHashMap<TargetId, usize>,
    of_text: FxHashMap<Value, usize>,
    /// For a library of unknown needs, what came after it in every list that has it.
    followers: FxHashMap<usize, BTreeSet<usize>>,
    /// Targets whose libraries are yet to be added.
    waiting: VecDeque<usize>,
}

/// A component that the line still lacks.
struct Pending {
    unseen: BTreeSet<usize>,
    rounds: i64,
}

impl Generator<'_> {
    /// `LINK_INTERFACE_MULTIPLICITY` of a static library, for the build type.
    pub fn multiplicity(&self, id: TargetId) -> Option<Value> {
        let target = Some(&self.model[id]).filter(|it| it.kind == TargetKind::Static)?;
        if target.is_imported() {
            return self.imported(id, "IMPORTED_LINK_INTERFACE_MULTIPLICITY");
        }
        let names = self.with_build_type(target.directory, "LINK_INTERFACE_MULTIPLICITY");
        names.iter().rev().find_map(|name| target.properties.get(name))
    }

    pub(super) fn order_libraries(&self, head: TargetId) -> Result<Ordered> {
        let mut graph = Graph {
            generator: self,
            head,
            entries: Vec::new(),
            edges: Vec::new(),
            of_target: FxHashMap::default(),
            of_text: FxHashMap::default(),
            followers: FxHashMap::default(),
            waiting: VecDeque::new(),
        };
        let mut direct = graph.add_list(&self.direct_libraries(head, Usage::Link)?)?;
        let languages = self.linked_languages(head)?;
        let runtimes = languages.iter().filter_map(|language| self.runtime_of(head, language));
        direct.extend(graph.add_list(&runtimes.collect::<Vec<_>>())?);
        let mut indirect = VecDeque::new();
        while let Some(node) = graph.waiting.pop_front() {
            let Some(id) = graph.entries[node].item.target else { continue };
            graph.edges[node] = graph.add_list(&self.link_interface(id, head, Usage::Link)?)?;
            indirect
                .extend(self.shared_dependencies(id, head)?.into_iter().map(|item| (node, item)));
        }
        graph.add_indirect(indirect)?;
        for (node, followers) in std::mem::take(&mut graph.followers) {
            graph.edges[node].extend(followers);
        }
        graph.merge_groups(&mut direct);
        for edges in &mut graph.edges {
            edges.sort_unstable();
            edges.dedup();
        }
        let strategy = self.model[head].properties.filled("LINK_LIBRARIES_STRATEGY");
        let line = graph.line(&direct, strategy.is_some_and(|it| it == "REORDER_FREELY"));
        Ok(Ordered { entries: graph.entries, line })
    }
}

impl Graph<'_, '_> {
    /// The nodes of a list of libraries.
    fn add_list(&mut self, items: &[LinkItem]) -> Result<Vec<usize>> {
        let (mut nodes, mut items) = (Vec::with_capacity(items.len()), items.iter());
        while let Some(item) = items.next() {
            if item.target.is_none() && item.text.starts_with(marker::GROUP.as_bytes()) {
                let members: Vec<_> =
                    items.by_ref().take_while(|it| it.text != marker::GROUP_END).collect();
                let mut key = item.clone();
                members.iter().for_each(|member| key.text.push(&[b";", &member.text[..]].concat()));
                let (group, _) = self.node(&key, Role::Group);
                self.entries[group].item.text = item.text.clone();
                self.entries[group].members =
                    members.iter().map(|it| self.add(it)).collect::<Result<_>>()?;
                nodes.push(group);
            } else if item.text != self.generator.model[self.head].name {
                nodes.push(self.add(item)?);
            }
        }
        self.note_followers(&nodes);
        Ok(nodes)
    }

    fn add(&mut self, item: &LinkItem) -> Result<usize> {
        let role = match &item.text[..] {
            _ if item.target.is_some() => Role::Library,
            _ if item.object_of.is_some() => Role::Object,
            [b'-', next, ..] if *next != b'l' => Role::Flag,
            text if text.starts_with(b"LINKER:") => Role::Flag,
            _ => Role::Library,
        };
        let (node, is_new) = self.node(item, role);
        let known = &mut self.entries[node].item.feature;
        if is_new && item.target.is_some() {
            self.waiting.push_back(node);
        } else if known.is_empty() {
            *known = item.feature.clone();
        } else if !item.feature.is_empty() && *known != item.feature {
            let (library, feature) = (&item.text, &item.feature);
            if self.generator.feature_override(self.head, library).is_none() {
                let error = Error::new(format!(
                    "`{library}` is linked both with {known} and with {feature}"
                ));
                return Err(self
                    .generator
                    .at(error.help("choose one with LINK_LIBRARY_OVERRIDE"), item.place));
            }
        }
        Ok(node)
    }

    /// The item's node, and whether it is new.
    fn node(&mut self, item: &LinkItem, role: Role) -> (usize, bool) {
        let next = self.entries.len();
        let node = match item.target {
            Some(id) => *self.of_target.entry(id).or_insert(next),
            None => *self.of_text.entry(item.text.clone()).or_insert(next),
        };
        if node == next {
            self.entries.push(Entry { item: item.clone(), role, members: Vec::new() });
            self.edges.push(Vec::new());
        }
        (node, node == next)
    }

    fn note_followers(&mut self, nodes: &[usize]) {
        let is_unknown = |node: &usize| {
            self.entries[*node].role == Role::Library && self.entries[*node].item.target.is_none()
        };
        let unknown: Vec<usize> = nodes.iter().copied().filter(is_unknown).collect();
        for (at, node) in unknown.iter().enumerate() {
            if unknown[..at].contains(node) {
                continue;
            }
            let later = &unknown[at + 1..];
            let all = || later.iter().copied().filter(|it| it != node).collect();
            self.followers.entry(*node).or_insert_with(all).retain(|it| later.contains(it));
        }
    }

    fn add_indirect(&mut self, mut waiting: VecDeque<(usize, LinkItem)>) -> Result<()> {
        while let Some((user, item)) = waiting.pop_front() {
            let (node, is_new) = self.node(&item, Role::Indirect);
            self.edges[user].push(node);
            if let Some(id) = item.target.filter(|_| is_new) {
                let public = self.generator.link_interface(id, self.head, Usage::Link)?;
                let private = self.generator.shared_dependencies(id, self.head)?;
                waiting.extend(public.iter().cloned().chain(private).map(|item| (node, item)));
            }
        }
        Ok(())
    }

    /// A group stands for its members wherever they are needed.
    fn merge_groups(&mut self, direct: &mut [usize]) {
        let mut group_of = FxHashMap::default();
        for (group, entry) in self.entries.iter().enumerate() {
            for member in &entry.members {
                group_of.entry(*member).or_insert(group);
                let needs = self.edges[*member].iter().filter(|it| !entry.members.contains(it));
                let needs: Vec<usize> = needs.copied().collect();
                self.edges[group].extend(needs);
            }
        }
        if !group_of.is_empty() {
            for node in self.edges.iter_mut().flatten().chain(direct) {
                *node = group_of.get(node).copied().unwrap_or(*node);
            }
        }
    }

    fn line(&self, direct: &[usize], may_reorder: bool) -> Vec<usize> {
        let found = components(&self.edges);
        let needs_of = |(component, members): (usize, &Vec<usize>)| {
            let needs =
                members.iter().flat_map(|node| &self.edges[*node]).map(|it| found.of_node[*it]);
            needs.filter(|other| *other != component).collect::<Vec<_>>()
        };
        let needs: Vec<_> = found.members.iter().enumerate().map(needs_of).collect();
        let rank = ranks(&needs);
        let pending_for = |component: usize| {
            let members = &found.members[component];
            let rounds = match members.len() {
                1 => 1,
                _ => members.iter().map(|node| self.multiplicity(*node)).fold(2, i64::max),
            };
            (rank[component], Pending { unseen: members.iter().copied().collect(), rounds })
        };
        let (mut line, mut pending) = (Vec::new(), BTreeMap::new());
        let mut given = direct.iter().copied();
        if may_reorder {
            pending.extend(given.by_ref().map(|node| pending_for(found.of_node[node])));
        }
        let next =
            |pending: &BTreeMap<usize, Pending>| pending.values().next()?.unseen.first().copied();
        while let Some(node) = given.next().or_else(|| next(&pending)) {
            line.push(node);
            let component = found.of_node[node];
            let mut state =
                pending.remove(&rank[component]).unwrap_or_else(|| pending_for(component).1);
            state.unseen.remove(&node);
            if state.unseen.is_empty() {
                state.rounds -= 1;
                if state.rounds == 0 {
                    pending.extend(needs[component].iter().map(|it| pending_for(*it)));
                    continue;
                }
                state.unseen.extend(&found.members[component]);
            }
            pending.insert(rank[component], state);
        }
        line
    }

    /// How often the libraries of its cycle are named.
    fn multiplicity(&self, node: usize) -> i64 {
        let Some(id) = self.entries[node].item.target else { return 0 };
        let count = list::split(&self.generator.multiplicity(id).unwrap_or_default());
        count
            .first()
            .and_then(|it| numbers::leading_integer(it))
            .map_or(0, |(count, _)| count.min(100))
    }
}

/// A rank for each component, lower than those of its needs, that keeps the given order where the
/// needs allow it.
fn ranks(needs: &[Vec<usize>]) -> Vec<usize> {
    let (mut rank, mut is_seen) = (vec![0; needs.len()], vec![false; needs.len()]);
    let (mut next, mut path) = (needs.len(), Vec::new());
    for root in (0..needs.len()).rev() {
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push((root, needs[root].len()));
        }
        while let Some((component, left)) = path.pop() {
            if left == 0 {
                next -= 1;
                rank[component] = next;
                continue;
            }
            path.push((component, left - 1));
            let need = needs[component][left - 1];
            if !std::mem::replace(&mut is_seen[need], true) {
                path.push((need, needs[need].len()));
            }
        }
    }
    rank
}
