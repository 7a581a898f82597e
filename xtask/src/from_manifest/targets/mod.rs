//! Libraries, executables and plugins.

mod compilers;
mod device_link;
mod exported;
mod flags;
mod fortran;
mod gpu;
mod link;
mod node;
mod parts;
mod rpath;
mod runtimes;
mod seeds;
mod sources;
mod usage;
mod web;

use std::collections::HashMap;

use itertools::Itertools;

pub use self::exported::ForUsers;
pub use self::node::Node;
use self::parts::Parts;
pub use self::rpath::for_install as install_rpath;
use self::sources::Sorter;
pub use self::web::Web;
use super::context::named;
use super::generated::Headers;
use super::layout::Layout;
use crate::error::{Error, Result};
use crate::manifest::Text;
use crate::manifest::targets::TargetKind;
use crate::project::{Compiles, LinkItem, Product, Rpath, Target};

/// Flags and links grow with the square of a chain's length, and may take this much memory.
const MOST_BYTES: usize = 400 << 20;

/// What a program outside the graph, such as a test, gets by linking some names.
pub struct SuiteLinks {
    pub compile_flags: Vec<String>,
    pub items: Vec<LinkItem>,
    pub rpath: Rpath,
}

impl<'a> Web<'a> {
    /// One target for each node, in their order.
    pub fn resolve(&self, headers: &Headers, layout: &Layout) -> Result<Vec<Target>> {
        let (mut targets, mut problems) = (Vec::with_capacity(self.nodes.len()), Error::default());
        let mut bytes = 0;
        let mut sorter = Sorter::new(self, headers);
        for (at, node) in self.nodes.iter().enumerate() {
            let sources = problems.keep(sorter.sort(at)).unwrap_or_default();
            let is_for_target = !self.is_for_build_machine();
            // A compiler that is missing would be reported again for each link.
            let mut product = None;
            if problems.is_empty() {
                product =
                    problems.keep(link::product(self, layout, at, sources.is_empty())).flatten();
            }
            bytes += sorter.bytes_passed_on(at) + size(&sources.compiles, product.as_ref());
            if bytes > MOST_BYTES {
                let name = &node.target.name;
                let message =
                    format!("the flags and links up to `{}` take over 400 MiB", name.value);
                return Err(name.error(message).help(
                    "each library of a long chain passes on all before it; use `private-links`",
                ));
            }
            targets.push(Target {
                name: is_for_target.then(|| named(&node.target.name)),
                product,
                compiles: sources.compiles,
                given_objects: sources.given_objects,
                by_default: node.target.by_default && is_for_target,
            });
        }
        problems.or(targets)
    }

    /// The file of each executable, by its name.
    pub fn programs(&self, targets: &[Target]) -> HashMap<&'a str, String> {
        let nodes = self.nodes.iter().enumerate();
        let programs = nodes.filter(|(_, node)| node.target.kind == TargetKind::Executable);
        programs
            .filter_map(|(at, node)| {
                Some((node.target.name.as_str(), targets[self.id(at)].file()?.to_owned()))
            })
            .collect()
    }

    pub fn for_suite(&self, names: &[Text], headers: &Headers, targets: &[Target]) -> SuiteLinks {
        let context = self.context;
        let roots: Vec<usize> = names.iter().filter_map(|name| self.find(name.as_str())).collect();
        let found = names.iter().filter_map(|name| context.facts.dependencies.get(name.as_str()));
        let public = web::reach(&roots, |at| self.nodes[at].public_uses.iter().copied());
        let mut compile_flags = public.iter().flat_map(|at| self.nodes[*at].usage()).collect_vec();
        compile_flags.extend(headers.includes(""));
        compile_flags.extend(found.clone().flat_map(|dependency| dependency.compile_flags.clone()));

        let parts = Parts::of_roots(self, &roots);
        let mut items = parts.items();
        let words = found.flat_map(|dependency| dependency.link_flags.clone());
        items.extend(words.map(LinkItem::Word));
        items.extend(self.runtime_items(parts.languages().runtimes()));
        let own = items.iter().filter_map(|item| targets[item.library()?].shared_folder());
        let own = own.map(|folder| context.build.join(folder));
        let outside = items.iter().filter_map(|item| item.run_folder().cloned());
        let rpath = self.platform.rpath(&own.chain(outside).map(String::from).collect_vec());
        SuiteLinks { compile_flags, items, rpath }
    }
}

/// About the memory that a target's commands take, here and in the graph.
fn size(compiles: &[Compiles], product: Option<&Product>) -> usize {
    const OF_A_WORD: usize = 48;
    const OF_A_LINK_ITEM: usize = 160;
    let words = compiles.iter().flat_map(|group| &group.command);
    let items = product.map_or(0, |product| product.items.len());
    words.map(|word| OF_A_WORD + word.len()).sum::<usize>() + OF_A_LINK_ITEM * items
}
