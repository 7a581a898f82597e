//! Sorting a target's sources into groups that share a command.

use std::collections::BTreeMap;

use super::flags::{self, Flags};
use super::nvcc;
use super::usage::{self, Piece, Slot, Usages};
use super::web::{Node, Web};
use crate::error::Result;
use crate::from_manifest::generated::Headers;
use crate::languages::{CompiledBy, Language, is_object};
use crate::manifest::targets::TargetKind;
use crate::project::{Compiles, GENERATED_FOLDER};

/// Takes the targets of one machine in the order of building.
pub struct Sorter<'w, 'a> {
    web: &'w Web<'a>,
    headers: &'w Headers<'w>,
    flags: Flags<'a>,
    usages: Usages,
    /// For each target: whether its objects end up in a shared library.
    is_in_shared: Vec<bool>,
}

#[derive(Default)]
pub struct Sorted {
    pub compiles: Vec<Compiles>,
    pub given_objects: Vec<String>,
}

/// What the sources of a group have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sort {
    language: Language,
    is_generated: bool,
    /// The `per-file` tables that apply.
    rules: Vec<usize>,
}

impl Sorted {
    pub fn is_empty(&self) -> bool {
        self.compiles.is_empty() && self.given_objects.is_empty()
    }
}

impl<'w, 'a> Sorter<'w, 'a> {
    pub fn new(web: &'w Web<'a>, headers: &'w Headers) -> Sorter<'w, 'a> {
        let mut is_in_shared: Vec<bool> = web.nodes.iter().map(Node::is_shared).collect();
        for (at, node) in web.nodes.iter().enumerate().rev() {
            if is_in_shared[at] {
                node.uses().for_each(|used| is_in_shared[used] = true);
            }
        }
        let flags = Flags::new(web.context.options, web.toolchain);
        Sorter { web, headers, flags, usages: Usages::default(), is_in_shared }
    }

    pub fn sort(&mut self, at: usize) -> Result<Sorted> {
        let web = self.web;
        let (context, node, target) = (web.context, &web.nodes[at], web.nodes[at].target);
        let inherited = self.usages.add(node);
        let mut after = self.headers.wait_for(&target.needs, node.feeds_headers);
        let devices = node.device_libraries.iter();
        let mut given_objects: Vec<String> = devices.flat_map(|it| it.host_objects()).collect();
        let mut groups: BTreeMap<Sort, Vec<String>> = BTreeMap::new();
        for source in node.sources() {
            let made = context.in_build(source.as_str());
            let Some(language) = target.language_of(source.as_str()) else {
                if is_object(source.as_str()) {
                    given_objects.push(context.input(source));
                } else {
                    after.extend(made.map(String::from));
                }
                continue;
            };
            let sort = Sort {
                language,
                is_generated: made.is_some(),
                rules: target.rules_for(source.as_str()).to_vec(),
            };
            groups.entry(sort).or_default().push(made.unwrap_or(source.as_str()).to_owned());
        }

        let mut compiles = Vec::with_capacity(groups.len());
        for (sort, sources) in groups {
            let mut group = Compiles {
                source_dir: target.name.folder().to_owned(),
                sources,
                object_dir: web.placed(&["obj/", target.name.as_str()].concat()),
                after: after.clone(),
                ..Compiles::new(sort.language)
            };
            if sort.is_generated {
                group.object_dir.extend(["/", GENERATED_FOLDER]);
                group.source_dir = context.build.to_string();
            }
            self.fill_command(&mut group, at, &sort, &inherited)?;
            compiles.push(group);
        }
        Ok(Sorted { compiles, given_objects })
    }

    pub fn bytes_passed_on(&self, at: usize) -> usize {
        size_of_val(self.usages.passed_on[at].as_slice())
    }

    fn fill_command(
        &mut self,
        group: &mut Compiles,
        at: usize,
        sort: &Sort,
        inherited: &[u32],
    ) -> Result<()> {
        let (context, node, language) = (self.web.context, &self.web.nodes[at], sort.language);
        let (target, row) = (node.target, language.row());
        let rules = || sort.rules.iter().map(|at| &target.per_file[*at]);
        let mut private: Vec<Piece> = usage::pieces(&target.private).collect();
        let words = target.settings.asm_flags.clone();
        private.push(Piece { slot: Slot::Only(Language::Assembly), words });
        let of_rules: Vec<Piece> = rules().flat_map(|rule| usage::pieces(&rule.usage)).collect();
        let inherited = || inherited.iter().map(|number| self.usages.get(*number));
        let words = |slot: Slot| {
            let pieces = private.iter().chain(inherited()).chain(&of_rules);
            pieces.filter(move |piece| piece.slot == slot).flat_map(|piece| &piece.words).cloned()
        };
        let common = self.flags.common(language);
        let is_pic = flags::is_pic(context.options, target, self.is_in_shared[at]);

        let mut flags = Vec::new();
        if let Some(plugin) = target.plugin.as_ref().filter(|_| node.is_dlopen) {
            flags.push("-DOFFCONF_DLOPEN=1".to_owned());
            flags.extend(plugin.dlopen_includes.iter().map(|dir| format!("-I{}", dir.path())));
        }
        flags.extend(words(Slot::Preprocessor));
        flags.extend_from_slice(&node.plugin_macros);
        let tables = node.device_libraries.iter().filter_map(|library| library.header_folder());
        flags.extend(tables.map(|folder| format!("-I{}", context.build.join(folder))));
        flags.extend(self.headers.includes(target.home.as_str()));
        flags.extend(node.vendor.iter().flat_map(|library| library.include_args()));
        flags.extend_from_slice(&common.flags);
        flags.extend(common.standard(target, language));
        if is_pic && row.compiled_by == CompiledBy::HostCompiler {
            flags.push(
                if target.kind == TargetKind::Executable { "-fPIE" } else { "-fPIC" }.to_owned(),
            );
        }
        if flags::is_strict(context.options, target) {
            flags.push("-Werror".to_owned());
        }
        flags.extend(words(Slot::Flags).chain(words(Slot::Only(language))));
        if rules().any(|rule| rule.language.is_some()) {
            flags.push(row.force_flag.to_owned());
        }
        match row.compiled_by {
            CompiledBy::HostCompiler => {
                flags.splice(..0, common.program.iter().cloned());
                (group.command, group.tools) = (flags, common.tools.clone());
            }
            CompiledBy::Nvcc => nvcc::fill_command(context, target, &flags, is_pic, group)?,
            CompiledBy::DeviceClang | CompiledBy::Fortran => {
                let (name, title) = (&target.name, row.title);
                let error = name.error(format!("`{}` has {title} sources", name.value));
                return Err(error.help("build them in a device library"));
            }
        }
        let header = node.vendor.and_then(|library| library.header.as_ref());
        group.tools.extend(words(Slot::Stamped).chain(header.map(ToString::to_string)));
        Ok(())
    }
}
