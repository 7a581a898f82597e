//! What goes into one archive or link, and in which order.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::node::{DeviceCode, Node};
use super::web::{Web, reach};
use crate::facts::dependencies::Dependency;
use crate::facts::needs::Model;
use crate::languages::Languages;
use crate::manifest::targets::TargetKind;
use crate::project::{LinkItem, OutsideLibrary};

pub struct Parts<'w, 'a> {
    web: &'w Web<'a>,
    /// Each target whose code or flags it gets, users first.
    members: Vec<Member<'w, 'a>>,
    /// The targets whose objects it holds.
    pub held: Vec<usize>,
    pub libraries: Vec<usize>,
}

struct Member<'w, 'a> {
    node: &'w Node<'a>,
    /// False for a shared library other than the one being linked, which keeps its private links
    /// to itself.
    is_embedded: bool,
}

impl<'w, 'a> Parts<'w, 'a> {
    pub fn of(web: &'w Web<'a>, at: usize) -> Parts<'w, 'a> {
        Parts::gather(web, Some(at), &web.nodes[at].uses().collect_vec())
    }

    pub fn of_roots(web: &'w Web<'a>, roots: &[usize]) -> Parts<'w, 'a> {
        Parts::gather(web, None, roots)
    }

    fn gather(web: &'w Web<'a>, own: Option<usize>, uses: &[usize]) -> Parts<'w, 'a> {
        let nodes = &web.nodes;
        let is_shared = |at: usize| nodes[at].is_shared();
        let passed_on = |at: usize| {
            let private = if is_shared(at) { &[] } else { nodes[at].private_uses.as_slice() };
            nodes[at].public_uses.iter().chain(private).copied()
        };
        let reached = reach(uses, passed_on);
        // What lies behind a shared library was kept whole when that was linked.
        let inside = reach(uses, |at| nodes[at].uses().filter(move |_| !is_shared(at)));
        let holders = own.into_iter().chain(inside.into_iter().filter(|at| !is_shared(*at)));
        let wholes = holders.flat_map(|at| &nodes[at].whole_archives).copied();
        let wholes =
            wholes.filter(|at| nodes[*at].target.kind == TargetKind::Static).unique().collect_vec();
        let behind_wholes = wholes.iter().flat_map(|at| nodes[*at].uses());
        let mut held = Vec::from_iter(own);
        held.extend(web.loose(uses.iter().copied().chain(behind_wholes)));
        held.extend(&wholes);

        let wholes = BTreeSet::from_iter(wholes);
        let is_library = |at: &usize| nodes[*at].target.artifact.is_some() && !wholes.contains(at);
        let member =
            |at: usize| Member { node: &nodes[at], is_embedded: Some(at) == own || !is_shared(at) };
        Parts {
            web,
            members: own.iter().chain(&reached).copied().map(member).collect(),
            held,
            libraries: reached.into_iter().filter(is_library).collect(),
        }
    }

    /// The targets whose objects may end up in the file.
    pub fn embedded(&self) -> impl Iterator<Item = &'w Node<'a>> {
        self.members.iter().filter(|member| member.is_embedded).map(|member| member.node)
    }

    /// Those of its objects, and those whose runtimes the archives of its dependencies call.
    pub fn languages(&self) -> Languages {
        let of_node = |node: &Node| {
            let usages = node.dependencies.iter().flat_map(|linked| linked.found.usages.values());
            node.languages.and(usages.filter_map(|usage| usage.linked_as).collect())
        };
        self.embedded().map(of_node).fold(Languages::default(), Languages::and)
    }

    pub fn device_code(&self) -> DeviceCode {
        self.embedded()
            .map(|node| node.device_code.get())
            .fold(DeviceCode::default(), DeviceCode::and)
    }

    /// What a dependency puts before the compiler that links.
    pub fn link_launcher(&self) -> Vec<String> {
        let mut usages = self.dependencies().flat_map(|found| found.link_usages(self.languages()));
        let with_launcher = usages.find(|usage| !usage.link_launcher.is_empty());
        with_launcher.map(|usage| usage.link_launcher.clone()).unwrap_or_default()
    }

    /// Each once, after those that may use it.
    fn dependencies(&self) -> impl Iterator<Item = &'a Dependency> {
        let all = self.members.iter().flat_map(|Member { node, is_embedded }| {
            node.dependencies.iter().filter(move |linked| *is_embedded || linked.is_public)
        });
        // Beside clang's runtime, gcc's would answer some of the program's calls.
        let is_second_runtime = |found: &&Dependency| {
            found.is_openmp && self.embedded().any(|node| node.offload() == Some(Model::OpenMp))
        };
        let last_first = all
            .rev()
            .map(|it| it.found)
            .filter(|found| !is_second_runtime(found))
            .unique_by(|found| std::ptr::from_ref(*found));
        last_first.collect_vec().into_iter().rev()
    }

    pub fn items(&self) -> Vec<LinkItem> {
        let web = self.web;
        let mut items = self.held.iter().map(|at| LinkItem::Objects(web.id(*at))).collect_vec();
        items.extend(self.libraries.iter().map(|at| LinkItem::Library(web.id(*at))));

        // Of lists that are alike the last stays, as an archive must follow all that use it.
        let lists = self.members.iter().rev().map(|Member { node, is_embedded }| {
            if *is_embedded { &node.link_args } else { &node.public_link_args }
        });
        let lists = lists.filter(|list| !list.is_empty()).unique().collect_vec();
        items.extend(lists.into_iter().rev().flatten().cloned().map(LinkItem::Word));

        items.extend(self.embedded().filter_map(|node| node.vendor).map(|vendor| {
            let (path, run_folder) = (vendor.path.clone(), vendor.run_dir.clone());
            LinkItem::Outside(OutsideLibrary { path, run_folder, is_stub: vendor.stub })
        }));
        for found in self.dependencies() {
            let mut files = found.libraries.clone();
            for usage in found.link_usages(self.languages()) {
                items.extend(usage.link_flags.iter().cloned().map(LinkItem::Word));
                let folders = usage.run_folders.iter().filter(|it| web.platform.needs_rpath(it));
                items.extend(folders.cloned().map(LinkItem::RunFolder));
                files.extend_from_slice(&usage.libraries);
            }
            for file in files.iter().unique() {
                let mut library = web.platform.library(file);
                library.is_stub |= found.loads_driver;
                // A CMake package has said which folders the loader needs.
                library
                    .run_folder
                    .take_if(|_| !found.usages.is_empty() && !found.has_library_for_each);
                items.push(LinkItem::Outside(library));
            }
        }
        items
    }
}
