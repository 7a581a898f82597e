//! Includes, defines and flags. The File API gives all that each source gets. What a library passes
//! on becomes its public usage if every user was seen to get it, and the rest stays private.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};

use super::Importer;
use super::conditions::When;
use super::dependencies::Outside;
use super::expressions::{self, Purpose};
use super::flags;
use super::links::reach;
use super::node::{Argument, Compiled, Linked, Node, Scope, Slot};
use super::seen::Line;
use super::seen::file_api::Group;
use crate::languages::Language;
use crate::lexical;

/// Flags that offconf adds by itself where they are needed.
const IMPLIED: &[&str] = &[
    "-fPIC",
    "-fPIE",
    "-x c",
    "-x c++",
    "-x cu",
    "-rdc=true",
    "-Xcompiler=-fPIC",
    "-Xcompiler=-fPIE",
    "-forward-unknown-to-host-compiler",
];
const NVCC_ARCHITECTURES: &[&str] = &["--generate-code", "-gencode", "-arch="];

impl Importer<'_> {
    /// Fills in `compiled` and `public` of each target.
    pub(super) fn usage(&mut self, nodes: &mut [Node]) {
        self.uses_toolkit = self.has_cuda_sources()
            || self.carriers.contains_key("cuda")
            || nodes.iter().any(|node| node.backend == Some("cuda"));
        for at in 0..nodes.len() {
            for group in &nodes[at].api.compile_groups {
                self.compiled(nodes, at, group);
            }
        }
        let mut users = vec![Vec::new(); nodes.len()];
        for user in 0..nodes.len() {
            used_by(nodes, user).into_iter().for_each(|used| users[used].push(user));
        }
        for at in 0..nodes.len() {
            nodes[at].public = self.public(nodes, at, &users[at]);
        }
        for at in 0..nodes.len() {
            let givers = [at].into_iter().chain(used_by(nodes, at));
            let inherited: Vec<_> = givers.flat_map(|giver| nodes[giver].public.clone()).collect();
            for compiled in &mut nodes[at].compiled {
                let folders =
                    compiled.settings.iter().filter(|setting| setting.slot == Slot::Include);
                let keeps_order = order_matters(folders.map(|folder| folder.raw[0].as_ref()));
                let stays = |setting: &Argument| keeps_order && setting.slot == Slot::Include;
                compiled.settings.retain(|setting| stays(setting) || !inherited.contains(setting));
            }
        }
    }

    fn compiled(&mut self, nodes: &mut [Node], at: usize, group: &Group) {
        let (seen, api) = (self.seen, nodes[at].api);
        let language = match group.language.as_str() {
            "C" => Language::C,
            "CXX" => Language::Cxx,
            "CUDA" => Language::Cuda,
            "ASM" | "ASM-ATT" => Language::Assembly,
            other => {
                return self.omit(&nodes[at].lines, format!("the {other} sources of {}", api.name));
            }
        };
        let includes = group
            .includes
            .iter()
            .map(|item| (Slot::Include, vec![item.text.clone()], item.is_system, item.backtrace));
        let defines = group
            .defines
            .iter()
            .map(|item| (Slot::Define, vec![item.text.clone()], false, item.backtrace));
        let flags = flags::of_group(seen, group);
        // A macro that is first undefined has to stay behind that flag.
        let undefines = flags.iter().any(|(words, _)| words[0].starts_with("-U"));
        let flags = flags.into_iter().map(|(words, backtrace)| {
            let joined = words.concat();
            if let Some(define) = joined.strip_prefix("-D").filter(|_| !undefines) {
                return (Slot::Define, vec![define.to_owned()], false, backtrace);
            }
            match joined.strip_prefix("-I").or(joined.strip_prefix("-isystem")) {
                Some(folder) => (
                    Slot::Include,
                    vec![seen.folders.build.join(folder).into()],
                    joined.starts_with("-i"),
                    backtrace,
                ),
                None => (Slot::Flag, words, false, backtrace),
            }
        });
        let mut settings = Vec::new();
        for (slot, raw, is_system, backtrace) in includes.chain(defines).chain(flags) {
            let mut lines = api.backtrace_graph.lines(backtrace, &seen.folders.source);
            let mut when = &self.when(&lines) - &nodes[at].when;
            lines.extend(nodes[at].lines.clone());
            let spelt = raw.join(" ");
            let outside =
                (slot == Slot::Include).then(|| self.headers(spelt.as_ref(), &lines)).flatten();
            let dependency = match outside {
                Some(Outside::Vendor(backend)) if nodes[at].backend == Some(backend) => continue,
                Some(Outside::Vendor("cuda")) if self.uses_toolkit => {
                    let words = vec!["${cuda.includedir}".to_owned()];
                    settings.push(Argument {
                        slot,
                        words,
                        when: ["cuda.found".to_owned()].into(),
                        is_system,
                        raw,
                    });
                    continue;
                }
                Some(Outside::Nothing) => continue,
                Some(Outside::Vendor(backend)) => Some(self.vendor_headers(backend)),
                Some(Outside::Dependency(name)) => Some(name),
                Some(Outside::Below(name, below)) => {
                    let words = vec![super::dependencies::below(&name, &below)];
                    settings.push(Argument {
                        slot,
                        words,
                        when: when.clone(),
                        is_system,
                        raw: raw.clone(),
                    });
                    Some(name)
                }
                None => None,
            };
            if let Some(linked) = dependency.map(Linked::Dependency) {
                if !reach(nodes, at, |_, scope| scope == Scope::Public).contains(&&linked) {
                    nodes[at].link(linked, Scope::Private);
                }
            } else if slot == Slot::Flag && IMPLIED.contains(&spelt.as_str()) {
                nodes[at].is_pic |= spelt.contains("-fPI");
            } else if NVCC_ARCHITECTURES.iter().any(|flag| spelt.starts_with(flag)) {
                self.omit(&nodes[at].lines, "the CUDA architectures: they are chosen with -Darch");
            } else {
                when.extend(self.checked_flags.get(&spelt).filter(|_| slot == Slot::Flag).cloned());
                let setting = Argument { when, is_system, ..self.setting(slot, raw, &lines) };
                if slot == Slot::Flag || !settings.contains(&setting) {
                    settings.push(setting);
                }
            }
        }
        // Assembly that CMake hands to the C compiler is still assembly.
        let is_assembly =
            |index: &usize| Language::of(&api.sources[*index].text) == Some(Language::Assembly);
        let (assembly, others) = group.source_indexes.iter().copied().partition(is_assembly);
        for (language, sources) in [(language, others), (Language::Assembly, assembly)] {
            if !Vec::is_empty(&sources) {
                nodes[at].compiled.push(Compiled { language, sources, settings: settings.clone() });
            }
        }
    }

    fn setting(&mut self, slot: Slot, raw: Vec<String>, lines: &[Line]) -> Argument {
        let raw = match slot {
            Slot::Include => vec![lexical::tidy(raw[0].as_ref()).into()],
            _ => raw,
        };
        let words = match slot {
            Slot::Include => {
                self.header_folders.insert(raw[0].as_str().into());
                vec![self.path(raw[0].as_ref(), lines)]
            }
            Slot::Define => vec![self.define(&raw[0], lines)],
            Slot::Flag => raw.iter().map(|word| self.text(word, lines)).collect(),
        };
        Argument { slot, words, when: When::new(), is_system: false, raw }
    }

    /// `MAX=${MAX}` keeps its reference to the option or check.
    fn define(&mut self, define: &str, lines: &[Line]) -> String {
        let referred = define.split_once('=').and_then(|(name, value)| {
            let bare = value.trim_matches('"');
            let is_written = |option: &String| {
                lines.first().is_some_and(|line| self.written.refers_to(line, option))
            };
            let is_plain = !bare.is_empty()
                && (bare.parse::<u64>().is_ok() || crate::cmake::truth(bare).is_none());
            let (option, _) = self
                .live
                .iter()
                .find(|(option, now)| is_plain && *now == bare && is_written(option))?;
            Some(format!("{name}={}", value.replace(bare, &format!("${{{option}}}"))))
        });
        referred.unwrap_or_else(|| self.text(define, lines))
    }

    fn public(&mut self, nodes: &[Node], at: usize, users: &[usize]) -> Vec<Argument> {
        let (node, trace) = (&nodes[at], &self.seen.trace);
        let properties = [
            (Slot::Include, "INTERFACE_INCLUDE_DIRECTORIES"),
            (Slot::Define, "INTERFACE_COMPILE_DEFINITIONS"),
            (Slot::Flag, "INTERFACE_COMPILE_OPTIONS"),
        ];
        let mut public = Vec::new();
        for (slot, property) in properties {
            for item in
                expressions::items(trace.property(node.cmake_name, property), Purpose::Compile)
            {
                if slot == Slot::Include && self.headers(item.as_ref(), &node.lines).is_some() {
                    continue;
                }
                let (slot, raw) = match (item.strip_prefix("SHELL:"), item.strip_prefix("-D")) {
                    (Some(words), _) => (slot, shlex::split(words).unwrap_or_default()),
                    (_, Some(define)) => (Slot::Define, vec![define.to_owned()]),
                    _ => (slot, vec![item]),
                };
                let claim = self.setting(slot, raw, &node.lines);
                // A public setting is the library's own too, which is harmless only for a folder.
                let takers = users.iter().chain((slot != Slot::Include).then_some(&at));
                let mut groups = takers.flat_map(|taker| &nodes[*taker].compiled);
                if groups.all(|group| group.settings.contains(&claim)) && !public.contains(&claim) {
                    let own = node
                        .compiled
                        .iter()
                        .flat_map(|group| &group.settings)
                        .find(|own| **own == claim);
                    let mut got = users
                        .iter()
                        .flat_map(|user| &nodes[*user].compiled)
                        .flat_map(|group| &group.settings);
                    let is_system = got.any(|setting| *setting == claim && setting.is_system);
                    public.push(Argument { is_system, ..own.cloned().unwrap_or(claim) });
                }
            }
        }
        public
    }
}

/// The targets whose public usage a target gets.
fn used_by(nodes: &[Node], user: usize) -> BTreeSet<usize> {
    let reached = reach(nodes, user, |_, scope| scope == Scope::Public).into_iter();
    reached
        .filter_map(|linked| if let Linked::Target(at) = linked { Some(*at) } else { None })
        .collect()
}

/// Whether two of the folders hold a header of the same name.
fn order_matters<'a>(folders: impl Iterator<Item = &'a Utf8Path>) -> bool {
    let mut owners: BTreeMap<String, Utf8PathBuf> = BTreeMap::new();
    folders.into_iter().any(|folder| {
        let names = folder
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name().to_owned());
        let mut headers = names.filter(|name| crate::languages::is_header(name));
        headers
            .any(|name| owners.insert(name, folder.to_owned()).is_some_and(|other| other != folder))
    })
}
