//! Sorting a target's sources into groups that share a command.

use std::collections::BTreeMap;

use super::flags::{self, Flags};
use super::usage::{self, Slot, Usages};
use super::{Built, linkage};
use crate::decide::plugins::Linkage;
use crate::error::Result;
use crate::graph::generated::{self, Headers};
use crate::graph::{Compiles, Context, Graph, nvcc};
use crate::manifest::Text;
use crate::manifest::sources::{Language, is_object};
use crate::manifest::targets::Kind;

/// Takes the targets of one machine in the order of building.
pub struct Compiler<'a> {
    pub context: Context<'a>,
    pub prefix: &'a str,
    pub flags: Flags<'a>,
    pub usages: Usages,
    pub headers: Headers<'a>,
}

/// What the sources of a group have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sort {
    language: Language,
    is_generated: bool,
    /// The `per-file` tables that apply.
    rules: Vec<usize>,
}

impl Compiler<'_> {
    pub fn add(
        &mut self,
        one: &mut Built,
        is_in_shared: bool,
        feeds_headers: bool,
        graph: &mut Graph,
    ) -> Result<()> {
        let (context, target) = (self.context, one.target);
        let inherited = self.usages.add(one);
        let is_dlopen = linkage(context, target) == Some(Linkage::Dlopen);
        let mut after = self.headers.wait_for(&target.needs, feeds_headers);
        let mut groups: BTreeMap<Sort, Vec<String>> = BTreeMap::new();
        for source in sources(one, is_dlopen) {
            let made = generated::relative(context, source.as_str());
            let Some(language) = target.language_of(source.as_str()) else {
                if is_object(source.as_str()) {
                    one.objects.push(generated::input(context, source));
                } else {
                    after.extend(made.map(String::from));
                }
                continue;
            };
            let rules = target.per_file.iter().enumerate();
            let rules = rules.filter(|(_, rule)| rule.is_for(source.as_str())).map(|(at, _)| at);
            let sort = Sort { language, is_generated: made.is_some(), rules: rules.collect() };
            groups.entry(sort).or_default().push(made.unwrap_or(source.as_str()).to_owned());
        }

        let is_pic = flags::is_pic(context.options, target, is_in_shared);
        for (sort, sources) in groups {
            one.has_cxx |= sort.language == Language::Cxx;
            one.has_cuda |= sort.language == Language::Cuda;
            let mut group = self.group(one, &sort, &inherited, is_pic, is_dlopen)?;
            group.object_dir = [self.prefix, "obj/", target.name.as_str()].concat();
            group.source_dir = target.name.folder().to_owned();
            if sort.is_generated {
                group.object_dir += "/.generated";
                group.source_dir = context.build.to_string();
            }
            let group = Compiles { sources, after: after.clone(), ..group };
            one.objects.extend(group.objects());
            graph.compiles.push(group);
        }
        Ok(())
    }

    /// The command of a group, without its sources.
    fn group(
        &mut self,
        one: &Built,
        sort: &Sort,
        inherited: &[u32],
        is_pic: bool,
        is_dlopen: bool,
    ) -> Result<Compiles> {
        let (context, target, language) = (self.context, one.target, sort.language);
        let rules = || sort.rules.iter().map(|at| &target.per_file[*at]);
        let private: Vec<_> = usage::pieces(&target.private).collect();
        let of_rules: Vec<_> = rules().flat_map(|rule| usage::pieces(&rule.usage)).collect();
        let inherited = || inherited.iter().map(|number| self.usages.get(*number));
        let words = |wanted: Slot| {
            let pieces = private.iter().chain(inherited()).chain(&of_rules);
            pieces.filter(move |(slot, _)| *slot == wanted).flat_map(|(_, words)| words).cloned()
        };
        let common = self.flags.common(language);

        let mut command =
            if language == Language::Cuda { Vec::new() } else { common.program.clone() };
        if let Some(plugin) = target.plugin.as_ref().filter(|_| is_dlopen) {
            command.push("-DOFFCONF_DLOPEN=1".to_owned());
            command.extend(plugin.dlopen_includes.iter().map(|dir| format!("-I{}", dir.path())));
        }
        command.extend(words(Slot::Preprocessor));
        command.extend_from_slice(&one.link_usage);
        command.extend(self.headers.includes(target.home.as_str()));
        command.extend(one.vendor.iter().flat_map(|library| library.include_args()));
        command.extend_from_slice(&common.flags);
        command.extend(common.standard(target, language));
        if language != Language::Cuda {
            let flag = if target.kind == Kind::Executable { "-fPIE" } else { "-fPIC" };
            command.extend(is_pic.then(|| flag.to_owned()));
        }
        command.extend(flags::is_strict(context.options, target).then(|| "-Werror".to_owned()));
        command.extend(words(Slot::Flags).chain(words(Slot::Only(language))));
        match (language, rules().any(|rule| rule.language.is_some())) {
            (Language::Assembly, _) => command.extend_from_slice(&target.settings.asm_flags),
            (Language::C, true) => command.push("-xc".to_owned()),
            (Language::Cxx, true) => command.push("-xc++".to_owned()),
            _ => {}
        }
        let mut group = match language {
            Language::Cuda => nvcc::compiles(context, target, Vec::new(), &command, is_pic)?,
            _ => Compiles {
                command,
                suffix: ".o",
                tools: common.tools.clone(),
                ..Compiles::default()
            },
        };
        let header = one.vendor.and_then(|library| library.header.as_ref());
        group.tools.extend(words(Slot::Stamped).chain(header.map(ToString::to_string)));
        Ok(group)
    }
}

/// A glob may well match a source of the dlopen form too, which is then in that form alone.
fn sources<'a>(one: &Built<'a>, is_dlopen: bool) -> impl Iterator<Item = &'a Text> + use<'a> {
    let plugin = one.target.plugin.as_ref();
    let extra = plugin.and_then(|plugin| plugin.dlopen_sources.as_deref()).unwrap_or_default();
    let is_common = move |source: &&Text| extra.iter().all(|other| other.value != source.value);
    one.target.sources.iter().filter(is_common).chain(extra.iter().filter(move |_| is_dlopen))
}
