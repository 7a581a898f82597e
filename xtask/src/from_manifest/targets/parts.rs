//! What goes into one archive or link, and in which order.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::web::{Node, Web, reach};
use crate::languages::Runtime;
use crate::manifest::targets::TargetKind;
use crate::project::{LinkItem, OutsideLibrary};

pub struct Parts<'w, 'a> {
    web: &'w Web<'a>,
    /// Each target whose code or flags it gets, users first.
    members: Vec<Member<'w, 'a>>,
    /// The targets whose objects it holds.
    held: Vec<usize>,
    pub libraries: Vec<usize>,
}

struct Member<'w, 'a> {
    node: &'w Node<'a>,
    /// False for a shared library other than the one being linked, which keeps its private links
    /// to itself.
    is_embedded: bool,
}

/// The objects of an archive: its own, and those of the object libraries that it links.
pub fn of_archive(web: &Web, at: usize) -> Vec<LinkItem> {
    let held = loose(web, web.nodes[at].uses());
    [at].into_iter().chain(held).map(|at| LinkItem::Objects(web.id(at))).collect()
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
        held.extend(loose(web, uses.iter().copied().chain(behind_wholes)));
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

    pub fn runtimes(&self) -> BTreeSet<Runtime> {
        self.embedded().flat_map(|node| &node.runtimes).copied().collect()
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
        for Member { node, is_embedded } in &self.members {
            let linked = node.dependencies.iter().filter(|it| *is_embedded || it.is_public);
            let files = linked.flat_map(|linked| &linked.found.libraries);
            items.extend(files.map(|file| LinkItem::Outside(web.platform.library(file))));
        }
        items
    }
}

/// The object and interface libraries among `uses`, with those that they link in turn. Their
/// objects go into the first file above them, and no further.
fn loose(web: &Web, uses: impl Iterator<Item = usize>) -> Vec<usize> {
    let is_loose = |at: &usize| web.nodes[*at].target.artifact.is_none();
    reach(&uses.filter(is_loose).collect_vec(), |at| web.nodes[at].uses().filter(is_loose))
}
