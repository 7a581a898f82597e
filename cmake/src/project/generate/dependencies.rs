//! Which targets are built before which.
//!
//! A target waits for a group that holds its own dependencies and their groups, so the size of the
//! whole grows with the number of edges.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Generator;
use super::components::components;
use super::custom::Traced;
use crate::project::generated::{Generated, Group};
use crate::project::genex::Usage;
use crate::project::model::{TargetId, TargetKind};
use crate::{Error, Result};

/// Each has an item for every target.
pub struct Order {
    dependencies: Vec<Vec<TargetId>>,
    traced: Vec<Traced>,
    /// Whether anything must exist before its sources are compiled.
    delays_compiles: Vec<bool>,
}

#[derive(Default)]
struct Edges {
    /// From links, which may form cycles among static libraries.
    weak: BTreeSet<usize>,
    strong: BTreeSet<usize>,
}

impl Order {
    pub fn traced(&self, id: TargetId) -> &Traced {
        &self.traced[id.0]
    }

    /// The targets that are built right before this one.
    pub fn of(&self, id: TargetId) -> &[TargetId] {
        &self.dependencies[id.0]
    }

    pub fn before_compiling(&self, generator: &Generator, id: TargetId) -> Vec<String> {
        let name = || format!("cmake_object_order_depends_target_{}", generator.model[id].name);
        Vec::from_iter(self.delays_compiles[id.0].then(name))
    }

    /// All that the target depends on, however far away.
    pub fn before_linking(&self, generator: &Generator, id: TargetId) -> Vec<String> {
        let name = || format!("cmake_target_order_depends_{}", generator.model[id].name);
        Vec::from_iter((!self.of(id).is_empty()).then(name))
    }

    /// What each one of these targets depends on, which a command that they share may wait for.
    pub fn before_all_of(&self, generator: &Generator, users: &[TargetId]) -> Result<Vec<String>> {
        if let [only] = users {
            return Ok(self.before_linking(generator, *only));
        }
        let all = users.iter().map(|user| self.reached(*user));
        let common = all.reduce(|one, other| &one & &other).unwrap_or_default();
        common.into_iter().map(|id| generator.output_of(id)).collect()
    }

    fn reached(&self, id: TargetId) -> BTreeSet<TargetId> {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![id]);
        while let Some(next) = waiting.pop() {
            waiting.extend(self.dependencies[next.0].iter().filter(|it| reached.insert(**it)));
        }
        reached
    }
}

impl Generator<'_> {
    /// Whether the build has anything of its name.
    pub fn is_built(&self, id: TargetId) -> bool {
        let target = &self.model[id];
        let has_sources = target.properties.has("SOURCES") || !target.file_sets.is_empty();
        !target.is_imported() && (target.kind != TargetKind::Interface || has_sources)
    }

    /// The file or the group that stands for a target.
    pub fn output_of(&self, id: TargetId) -> Result<String> {
        let target = &self.model[id];
        if self.has_file(id) {
            let artifact = self.artifact(id)?;
            return Ok(self.relative(&artifact.path(&artifact.name)));
        }
        Ok(self.relative(
            &[&self.cx.directory(target.directory).binary_dir[..], b"/", &target.name].concat(),
        ))
    }

    pub fn order_targets(&self) -> Result<Order> {
        let (mut traced, mut edges) = (Vec::new(), Vec::new());
        let is_built: Vec<bool> = self.model.target_ids().map(|id| self.is_built(id)).collect();
        for id in self.model.target_ids() {
            let at = |error| self.at(error, self.model[id].place);
            traced.push(if is_built[id.0] {
                self.trace(id).map_err(at)?
            } else {
                Traced::default()
            });
            edges.push(if is_built[id.0] {
                self.edges(id, &traced[id.0], &is_built).map_err(at)?
            } else {
                Edges::default()
            });
        }
        let all: Vec<Vec<usize>> =
            edges.iter().map(|it| it.weak.union(&it.strong).copied().collect()).collect();
        let cycles = components(&all);
        let strong: Vec<Vec<usize>> =
            edges.iter().map(|it| it.strong.iter().copied().collect()).collect();
        let strong_cycles = components(&strong);
        let forbids = self.cx.global_properties.get("GLOBAL_DEPENDS_NO_CYCLES");
        let allows = !forbids.is_some_and(|it| crate::value::is_on(it));
        let is_static =
            |member: &usize| allows && self.model.targets[*member].kind == TargetKind::Static;
        let weak_faults = cycles.members.iter().filter(|members| !members.iter().all(is_static));
        if let Some(members) = weak_faults.chain(&strong_cycles.members).find(|it| it.len() > 1) {
            return Err(self.cycle_error(members));
        }

        let mut order = Order {
            dependencies: vec![Vec::new(); all.len()],
            traced,
            delays_compiles: vec![false; all.len()],
        };
        for members in &cycles.members {
            // The libraries of a cycle wait for all that any of them needs outside it.
            let outside =
                members.iter().flat_map(|it| &all[*it]).filter(|it| !members.contains(it));
            let outside: BTreeSet<usize> =
                outside.flat_map(|it| &cycles.members[cycles.of_node[*it]]).copied().collect();
            let delays = members.iter().any(|it| !order.traced[*it].commands.is_empty())
                || outside
                    .iter()
                    .any(|it| order.delays_compiles[*it] || !self.is_library(TargetId(*it)));
            for member in members {
                order.dependencies[*member] =
                    outside.union(&edges[*member].strong).copied().map(TargetId).collect();
                order.delays_compiles[*member] = delays;
            }
        }
        Ok(order)
    }

    /// What the step that makes the target's file waits for.
    pub(super) fn before_making(&self, id: TargetId, order: &Order) -> Result<Vec<String>> {
        let (target, mut after) = (&self.model[id], order.before_compiling(self, id));
        if target.kind != TargetKind::Static || !target.properties.is_on("OPTIMIZE_DEPENDENCIES") {
            after.splice(..0, order.before_linking(self, id));
            return Ok(after);
        }
        // An archive links nothing, so it needs only those libraries that do more than compile.
        let named = self.named_dependencies(id)?;
        for used in order.reached(id) {
            let events = &self.model[used].events;
            let has_effects = [&events.pre_build, &events.pre_link, &events.post_build]
                .iter()
                .any(|commands| !commands.is_empty())
                || !order.traced(used).commands.is_empty();
            if has_effects || named.contains(&used) || !self.is_library(used) {
                after.push(self.output_of(used)?);
            }
        }
        Ok(after)
    }

    fn cycle_error(&self, members: &[usize]) -> Error {
        let names: Vec<_> =
            members.iter().map(|it| format!("`{}`", self.model.targets[*it].name)).collect();
        let error = Error::new(format!("the targets {} depend on each other", names.join(", ")));
        self.at(
            error.help("only static libraries may, and only by linking"),
            self.model.targets[members[0]].place,
        )
    }

    fn is_library(&self, id: TargetId) -> bool {
        self.model[id].compiles() && self.model[id].kind != TargetKind::Executable
    }

    fn edges(&self, id: TargetId, traced: &Traced, is_built: &[bool]) -> Result<Edges> {
        let (target, mut edges) = (&self.model[id], Edges::default());
        let mut ordered = self.named_dependencies(id)?;
        ordered.extend(traced.needed.iter().chain(&self.sources(id)?.needed));
        let reused = target.properties.get("PRECOMPILE_HEADERS_REUSE_FROM");
        ordered.extend(reused.and_then(|name| self.model.find(target.directory, &name)));

        let (mut seen, mut linked) = (FxHashSet::default(), Vec::new());
        let ends = |item: &super::LinkItem| item.target.or(item.object_of);
        for usage in [Usage::Link, Usage::Compile] {
            linked.extend(self.direct_libraries(id, usage)?.iter().filter_map(ends));
        }
        while let Some(used) = linked.pop() {
            if !seen.insert(used) {
                continue;
            }
            if is_built[used.0] {
                edges.weak.insert(used.0);
            } else {
                ordered.push(used);
            }
            // What it links itself is built before its file anyway.
            let covers = is_built[used.0] && self.model[used].kind != TargetKind::Object;
            let own = self.direct_libraries(used, Usage::Link)?;
            let own: FxHashSet<_> = own.iter().filter_map(ends).filter(|_| covers).collect();
            linked.extend(
                self.link_interface(used, id, Usage::Link)?
                    .iter()
                    .filter_map(ends)
                    .filter(|it| !own.contains(it)),
            );
        }
        seen.clear();
        while let Some(used) = ordered.pop() {
            if is_built[used.0] {
                edges.strong.insert(used.0);
            } else if seen.insert(used) {
                ordered.extend(self.named_dependencies(used)?);
            }
        }
        edges.weak.remove(&id.0);
        edges.strong.remove(&id.0);
        Ok(edges)
    }

    /// Those of `add_dependencies`.
    pub(super) fn named_dependencies(&self, id: TargetId) -> Result<Vec<TargetId>> {
        let target = &self.model[id];
        let find = |entry: &crate::project::model::Entry| {
            let found = [entry.directory, target.directory]
                .into_iter()
                .find_map(|it| self.model.find(it, &entry.value));
            found.ok_or_else(|| {
                self.at(self.model.no_such_target(entry.directory, &entry.value), entry.place)
            })
        };
        target.dependencies.iter().map(find).collect()
    }

    /// Adds the groups that a target's steps wait for.
    pub(super) fn add_ordering(
        &self,
        id: TargetId,
        order: &Order,
        generated: &mut Generated,
    ) -> Result<()> {
        let (dependencies, place) = (&order.dependencies[id.0], self.model[id].place);
        if let Some(name) = order.before_linking(self, id).pop() {
            let mut members = Vec::new();
            for used in dependencies {
                members.push(self.output_of(*used)?);
                // Objects need none of the libraries that their target links.
                if self.model[*used].kind != TargetKind::Object {
                    members.extend(order.before_linking(self, *used));
                }
            }
            generated.groups.push(Group { name, place, members });
        }
        if let Some(name) =
            order.before_compiling(self, id).pop().filter(|_| self.model[id].compiles())
        {
            let mut members = self.outputs_of_commands(order.traced(id))?;
            for used in dependencies {
                // Sources need the generated headers of a library, and not the library.
                if self.is_library(*used) {
                    members.extend(order.before_compiling(self, *used));
                } else {
                    members.push(self.output_of(*used)?);
                }
            }
            generated.groups.push(Group { name, place, members });
        }
        Ok(())
    }
}
