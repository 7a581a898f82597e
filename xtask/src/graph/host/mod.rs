//! Compiling and linking libraries, executables and plugins.

mod compile;
mod flags;
mod link;
mod usage;

use std::collections::{HashMap, HashSet};

use camino::Utf8PathBuf;
use offconf_probes::libraries::Library;

use self::flags::Flags;
pub use self::link::{archive_step, for_user, link_step};
use self::usage::Usages;
use super::device::Embedded;
use super::generated::Headers;
use super::{Context, Graph, nvcc};
use crate::decide::plugins::Linkage;
use crate::error::{Error, Result};
use crate::facts::dependencies::Dependency;
use crate::facts::toolchain::Toolchain;
use crate::manifest::Text;
use crate::manifest::paths::BUILD_MACHINE;
use crate::manifest::targets::{Kind, Target};

/// What was made of a target. Paths are relative to the build directory, and indices are into the
/// list of all that was built, where each library comes before its users.
pub struct Built<'a> {
    pub target: &'a Target,
    /// Its library or program.
    pub file: Option<String>,
    pub soname: Option<String>,
    /// Each symlink to that file, with the link's text.
    pub links: Vec<(String, String)>,
    /// Its own, and those of the device libraries that it links.
    pub objects: Vec<String>,
    /// The compiler flags that it gives its users, with those of its public dependencies.
    pub usage: Vec<String>,
    pub public_uses: Vec<usize>,
    /// Its whole archives are among them.
    pub private_uses: Vec<usize>,
    pub whole_archives: Vec<usize>,
    /// The vendor library that it links.
    pub vendor: Option<&'a Library>,
    /// Its outside libraries and flags, which whatever its objects end up in is linked with.
    pub link_args: Vec<String>,
    /// Those that a shared library passes on.
    pub public_link_args: Vec<String>,
    /// The project's shared libraries on its link line.
    pub shared: Vec<usize>,
    /// The folders of the other shared libraries there: never a stub's or the system's.
    pub outside: Vec<Utf8PathBuf>,
    /// What it is linked with in the build directory.
    pub rpath: Vec<String>,
    pub has_cxx: bool,
    pub has_cuda: bool,
    toolchain: &'a Toolchain,
    /// Each with whether it is public.
    dependencies: Vec<(&'a Dependency, bool)>,
    /// Compiler flags that come with its links, such as whether a plugin was built.
    link_usage: Vec<String>,
    cuda: nvcc::Link,
    /// Where the linker finds all that this shared library needs.
    needed_folders: Vec<String>,
    /// It needs a library that this machine has only a stub of.
    rests_on_stub: bool,
}

/// The machine that a set of targets is built for.
struct Machine<'a> {
    toolchain: &'a Toolchain,
    /// Starts the path of each output.
    prefix: String,
}

/// Also gives the file to run for each executable that a generator names.
pub fn add<'a>(
    context: Context<'a>,
    embedded: &[Embedded],
    graph: &mut Graph,
) -> Result<(Vec<Built<'a>>, HashMap<&'a str, String>)> {
    let Context { manifest, decisions, facts, .. } = context;
    let is_built = |target: &Target| {
        target.plugin.is_none()
            || decisions.plugins.get(target.name.as_str()).is_some_and(|p| p.build)
    };
    let machine = Machine { toolchain: &facts.toolchain, prefix: String::new() };
    let built = build(context, &machine, &is_built, embedded, graph)?;
    for one in &built {
        let outputs = one.file.as_ref().map_or_else(|| one.objects.clone(), |f| vec![f.clone()]);
        graph.defaults.extend(outputs.iter().filter(|_| one.target.by_default).cloned());
        graph.alias(one.target.name.as_str(), outputs);
    }

    let position = |tool: &Target| built.iter().position(|one| std::ptr::eq(one.target, tool));
    let tools: Vec<usize> = manifest.build_tools().filter_map(position).collect();
    let files = |all: &[Built<'a>]| {
        let programs = all.iter().filter(|one| one.target.kind == Kind::Executable);
        programs.filter_map(|one| Some((one.target.name.as_str(), one.file.clone()?))).collect()
    };
    if tools.is_empty() || !facts.toolchain.target.cross {
        let programs = files(&built);
        return Ok((built, programs));
    }
    let needed: Vec<&Built> = closure(&built, &tools).into_iter().map(|at| &built[at]).collect();
    needed.iter().try_for_each(|one| refuse_foreign_libraries(one))?;
    let names: HashSet<&str> = needed.iter().map(|one| one.target.name.as_str()).collect();
    let toolchain = facts.toolchain.build_machine()?;
    let machine = Machine { toolchain, prefix: format!("{BUILD_MACHINE}/") };
    let native = build(context, &machine, &|t| names.contains(t.name.as_str()), &[], graph)?;
    Ok((built, files(&native)))
}

/// `roots` and all that they link, directly or not. Users come before what they use.
pub fn closure(all: &[Built], roots: &[usize]) -> Vec<usize> {
    reach(roots, |at| all[at].uses())
}

/// `roots` and all that `next` leads to from them. Each comes before what it leads to, and
/// otherwise in the order given.
fn reach<I: DoubleEndedIterator<Item = usize>>(
    roots: &[usize],
    next: impl Fn(usize) -> I,
) -> Vec<usize> {
    // A library comes before its users, so nothing beyond the last root is reached.
    let mut seen = vec![false; roots.iter().max().map_or(0, |last| last + 1)];
    let mut is_new = |at: usize| !std::mem::replace(&mut seen[at], true);
    let mut order = Vec::new();
    for root in roots.iter().copied().rev() {
        let mut path = Vec::from_iter(is_new(root).then(|| (root, next(root))));
        while let Some((at, rest)) = path.last_mut() {
            match rest.rfind(|to| is_new(*to)) {
                Some(to) => path.push((to, next(to))),
                None => {
                    order.push(*at);
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    order
}

fn build<'a>(
    context: Context<'a>,
    machine: &Machine<'a>,
    is_wanted: &dyn Fn(&Target) -> bool,
    embedded: &[Embedded],
    graph: &mut Graph,
) -> Result<Vec<Built<'a>>> {
    let manifest = context.manifest;
    let order = manifest.wiring.order.iter().map(|at| (*at, &manifest.targets[*at]));
    let (positions, targets): (Vec<_>, Vec<_>) = order.filter(|(_, t)| is_wanted(t)).unzip();
    let index: HashMap<&str, usize> = targets.iter().map(|t| t.name.as_str()).zip(0..).collect();
    let mut problems = Error::default();
    let mut all = Vec::with_capacity(targets.len());
    for target in targets {
        let mut one = Built::new(context, machine, target);
        problems.keep(one.connect(context, &index, embedded));
        all.push(one);
    }

    let mut is_in_shared: Vec<bool> = all.iter().map(|b| b.target.kind == Kind::Shared).collect();
    for (at, one) in all.iter().enumerate().rev() {
        if is_in_shared[at] {
            one.uses().for_each(|used| is_in_shared[used] = true);
        }
    }
    let mut compiler = compile::Compiler {
        context,
        prefix: &machine.prefix,
        flags: Flags::new(context, machine.toolchain),
        usages: Usages::default(),
        headers: Headers::of(context),
    };
    for at in 0..all.len() {
        let feeds_headers = manifest.wiring.feeds_headers[positions[at]];
        problems.keep(compiler.add(&mut all[at], is_in_shared[at], feeds_headers, graph));
        link::add(context, &mut all, at, graph);
    }
    problems.or(all)
}

impl<'a> Built<'a> {
    /// What it links directly.
    pub fn uses(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.public_uses.iter().chain(&self.private_uses).copied()
    }

    fn new(context: Context<'a>, machine: &Machine<'a>, target: &'a Target) -> Built<'a> {
        let artifact = target.artifact.as_ref();
        let placed = |path: &Text| [&machine.prefix, path.as_str()].concat();
        let links = artifact.iter().flat_map(|artifact| &artifact.links);
        let vendor =
            target.plugin.as_ref().filter(|_| linkage(context, target) == Some(Linkage::Link));
        let vendor = vendor.and_then(|p| context.facts.gpu.libraries.get(p.backend.name)?.found());
        Built {
            target,
            file: artifact.map(|artifact| placed(&artifact.file)),
            soname: artifact.and_then(|artifact| artifact.soname.clone()),
            links: links.map(|(link, text)| (placed(link), text.clone())).collect(),
            objects: Vec::new(),
            usage: target.public.args().collect(),
            public_uses: Vec::new(),
            private_uses: Vec::new(),
            whole_archives: Vec::new(),
            vendor,
            link_args: vendor.iter().map(|library| library.path.to_string()).collect(),
            public_link_args: Vec::new(),
            shared: Vec::new(),
            outside: Vec::new(),
            rpath: Vec::new(),
            has_cxx: false,
            has_cuda: false,
            toolchain: machine.toolchain,
            dependencies: Vec::new(),
            link_usage: Vec::new(),
            cuda: nvcc::Link::default(),
            needed_folders: Vec::new(),
            rests_on_stub: false,
        }
    }

    /// Follows the names that it links. One that was not built or not found is dropped.
    fn connect(
        &mut self,
        context: Context<'a>,
        index: &HashMap<&str, usize>,
        embedded: &[Embedded],
    ) -> Result<()> {
        let Context { manifest, facts, .. } = context;
        let target = self.target;
        let public = target.links.iter().map(|link| (link, true));
        let private = target.whole_archives.iter().chain(&target.private_links);
        for (link, is_public) in public.chain(private.map(|link| (link, false))) {
            let name = link.as_str();
            let used = index.get(name).copied();
            if manifest.outline.has("plugins", name) {
                let word = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
                self.link_usage
                    .push(format!("-DOFFCONF_PLUGIN_{word}={}", u8::from(used.is_some())));
            }
            if let Some(used) = used {
                if is_public { &mut self.public_uses } else { &mut self.private_uses }.push(used);
            } else if let Some(dependency) = facts.dependencies.get(name).filter(|d| d.found) {
                self.dependencies.push((dependency, is_public));
                self.link_args.extend_from_slice(&dependency.link_flags);
                if is_public {
                    self.usage.extend_from_slice(&dependency.compile_flags);
                    self.public_link_args.extend_from_slice(&dependency.link_flags);
                }
            } else if let Some(device) = embedded.iter().find(|device| device.name == name) {
                self.objects.extend_from_slice(&device.objects);
                self.link_usage.extend_from_slice(&device.usage);
            } else if manifest
                .device_libraries
                .iter()
                .any(|d| d.name.value == name && d.embed.is_empty())
            {
                let error =
                    link.error(format!("host code cannot link the device library `{name}`"));
                return Err(error.help("give it `embed`, or name it in `needs` to build it first"));
            }
        }
        let wholes = target.whole_archives.iter();
        self.whole_archives = wholes.filter_map(|name| index.get(name.as_str()).copied()).collect();
        self.link_args.extend(target.public_link_flags.iter().chain(&target.link_flags).cloned());
        self.public_link_args.extend_from_slice(&target.public_link_flags);
        Ok(())
    }
}

fn linkage(context: Context, target: &Target) -> Option<Linkage> {
    target.plugin.as_ref()?;
    context.decisions.plugins.get(target.name.as_str())?.linkage
}

/// Dependencies are looked for once, for the target.
fn refuse_foreign_libraries(one: &Built) -> Result<()> {
    if one.vendor.is_none() && one.dependencies.iter().all(|(d, _)| d.libraries.is_empty()) {
        return Ok(());
    }
    let name = &one.target.name;
    let message = format!(
        "a generator runs `{}` on this machine, but it links a library of the cross build's target",
        name.value
    );
    Err(name.error(message).help("under `target.cross`, let the generator run a found `program`"))
}
