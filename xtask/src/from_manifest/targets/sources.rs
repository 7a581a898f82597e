//! Sorting a target's sources into groups that share a command.

use std::collections::BTreeMap;
use std::rc::Rc;

use offconf_probes::Verdict;
use offconf_probes::compiler::gpu::keep_on_host;

use super::compilers::Driver;
use super::gpu::{self, GpuFlags};
use super::node::Node;
use super::usage::{self, Piece, Slot, Usages};
use super::web::Web;
use super::{flags, fortran};
use crate::error::Result;
use crate::facts::needs::Model;
use crate::from_manifest::generated::Headers;
use crate::languages::{CompiledBy, Language, is_object};
use crate::manifest::targets::TargetKind;
use crate::options::opt;
use crate::project::{Compiles, GENERATED_FOLDER};

/// Takes the targets of one machine in the order of building.
pub struct Sorter<'w, 'a> {
    web: &'w Web<'a>,
    headers: &'w Headers<'w>,
    /// Each that was asked for so far.
    drivers: Vec<(Language, Option<Model>, Rc<Driver>)>,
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
        Sorter { web, headers, drivers: Vec::new(), usages: Usages::default(), is_in_shared }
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
            self.fill_command(&mut group, at, &sort, &inherited).map_err(|reason| {
                let (name, title) = (&target.name, sort.language.row().title);
                name.error(format!("`{}` has {title} sources, but {reason}", name.value))
            })?;
            compiles.push(group);
        }
        Ok(Sorted { compiles, given_objects })
    }

    pub fn bytes_passed_on(&self, at: usize) -> usize {
        size_of_val(self.usages.passed_on[at].as_slice())
    }

    fn driver(&mut self, language: Language, offload: Option<Model>) -> Verdict<Rc<Driver>> {
        if let Some((.., known)) =
            self.drivers.iter().find(|it| (it.0, it.1) == (language, offload))
        {
            return Ok(known.clone());
        }
        let driver = Rc::new(self.web.driver(language, offload)?);
        self.drivers.push((language, offload, driver.clone()));
        Ok(driver)
    }

    fn fill_command(
        &mut self,
        group: &mut Compiles,
        at: usize,
        sort: &Sort,
        inherited: &[u32],
    ) -> Verdict<()> {
        let (web, language) = (self.web, sort.language);
        let (options, node) = (web.context.options, &web.nodes[at]);
        let (target, compiled_by) = (node.target, language.row().compiled_by);
        let driver = self.driver(language, target.settings.offload)?;
        let rules = || sort.rules.iter().map(|at| &target.per_file[*at]);
        let private =
            usage::own_pieces(&target.private, language, target.settings.flags_of(language));
        let of_rules =
            rules().flat_map(|it| usage::own_pieces(&it.usage, Language::Cuda, &it.cuda_flags));
        let of_rules: Vec<Piece> = of_rules.collect();
        let inherited = || inherited.iter().map(|number| self.usages.get(*number));
        let words = |slot: Slot| {
            let pieces = private.iter().chain(inherited()).chain(&of_rules);
            pieces.filter(move |piece| piece.slot == slot).flat_map(|piece| &piece.words)
        };

        let mut flags = Vec::new();
        if compiled_by == CompiledBy::Fortran {
            let (modules, for_modules) = fortran::modules(web, at)?;
            (group.modules, flags) = (Some(modules), for_modules);
        }
        flags.extend(node.dlopen_flags());
        flags.extend(words(Slot::Preprocessor).cloned());
        flags.extend(self.found_headers(node, language));
        flags.extend_from_slice(&driver.flags);
        flags.extend_from_slice(web.offload_flags(language, target.settings.offload)?);
        let standard = flags::standard(options, target, language, words(Slot::Standard(language)));
        if let Some(year) = standard.as_ref().filter(|_| compiled_by == CompiledBy::HostCompiler) {
            flags.push(flags::standard_flag(options, web.toolchain, target, language, year));
        }
        if flags::is_pic(options, target, self.is_in_shared[at]) {
            let is_program = target.kind == TargetKind::Executable;
            flags.push(if is_program { "-fPIE" } else { "-fPIC" }.to_owned());
        }
        if flags::is_strict(options, target) {
            flags.push("-Werror".to_owned());
        }
        flags.extend(words(Slot::Flags).chain(words(Slot::Only(language))).cloned());

        let mut own = Vec::from_iter(words(Slot::Verbatim(language)).cloned());
        if rules().any(|rule| rule.language.is_some()) || language == Language::Hip {
            own.extend(web.force_flags(language)?);
        }
        if compiled_by == CompiledBy::Fortran {
            fortran::without_system_folders(&mut flags);
        }
        let mut command = options.get(opt::of_language(language).launcher);
        command.extend(words(Slot::Launcher(language)).cloned());
        match compiled_by {
            CompiledBy::HostCompiler | CompiledBy::Fortran => {
                command.extend(driver.program.iter().cloned().chain(flags).chain(own));
                if !web.offload_flags(language, target.settings.offload)?.is_empty() {
                    keep_on_host(&mut command);
                }
            }
            CompiledBy::Nvcc | CompiledBy::DeviceClang => {
                let flags = GpuFlags { common: &flags, own, cxx_standard: standard.as_deref() };
                let (rest, code) = gpu::command(web, target, language, flags)?;
                command.extend(rest);
                node.device_code.set(node.device_code.get().and(code));
            }
        }
        let header = node.vendor.and_then(|library| library.header.as_ref());
        (group.command, group.tools) = (command, driver.compile_tools.clone());
        group.tools.extend(words(Slot::Stamped).cloned().chain(header.map(ToString::to_string)));
        Ok(())
    }

    /// The macros and folders that follow from what was decided, generated and found.
    fn found_headers(&self, node: &Node, language: Language) -> Vec<String> {
        let (web, mut flags) = (self.web, node.plugin_macros.clone());
        let tables = node.device_libraries.iter().filter_map(|library| library.header_folder());
        flags.extend(tables.map(|folder| format!("-I{}", web.context.build.join(folder))));
        flags.extend(self.headers.includes(node.target.home.as_str()));
        flags.extend(node.vendor_headers.iter().flat_map(|library| library.include_args()));
        if matches!(language, Language::C | Language::Cxx) {
            // The host code beside a kernel calls the same runtime.
            for gpu in
                [Language::Cuda, Language::Hip].into_iter().filter(|it| node.languages.has(*it))
            {
                flags.extend(web.gpu(gpu).into_iter().flat_map(|it| it.include_flags.clone()));
            }
        }
        flags
    }
}
