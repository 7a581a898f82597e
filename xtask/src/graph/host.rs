//! Compiling and linking libraries, executables and plugins.

use std::collections::{BTreeMap, HashMap, HashSet};

use offconf_probes::libraries::Library;

use super::{Command, Compiles, Context, Graph, Step};
use crate::decide::plugins::Linkage;
use crate::error::Result;
use crate::manifest::Text;
use crate::manifest::sources::Language;
use crate::manifest::targets::{Kind, Target};

/// What was made of a target.
pub struct Built<'a> {
    pub target: &'a Target,
    /// Its library or program, relative to the build directory.
    pub file: Option<String>,
    pub objects: Vec<String>,
    /// The compiler flags that its users need.
    pub usage: Vec<String>,
    /// The vendor library that it links.
    pub vendor: Option<&'a Library>,
    /// All that it links, directly or not, as indices. Users come before what they use.
    pub closure: Vec<usize>,
    pub has_cxx: bool,
}

pub fn add<'a>(context: Context<'a>, graph: &mut Graph) -> Result<Vec<Built<'a>>> {
    let skipped = |target: &Target| {
        context.decisions.plugins.get(target.name.as_str()).is_some_and(|p| !p.build)
    };
    let targets: Vec<_> =
        context.manifest.targets.iter().filter(|target| !skipped(target)).collect();
    let index: HashMap<_, _> =
        targets.iter().enumerate().map(|(i, t)| (t.name.as_str(), i)).collect();
    let mut built: Vec<_> = targets.iter().map(|target| describe(context, target)).collect();
    for at in 0..built.len() {
        let mut closure = Vec::new();
        visit(&targets, &index, at, &mut HashSet::new(), &mut closure);
        closure.pop();
        closure.reverse();
        built[at].closure = closure;
        compile(context, &mut built, at, graph);
    }
    built.iter().for_each(|one| link(context, one, &built, graph));
    Ok(built)
}

fn visit(
    targets: &[&Target],
    index: &HashMap<&str, usize>,
    at: usize,
    seen: &mut HashSet<usize>,
    order: &mut Vec<usize>,
) {
    if seen.insert(at) {
        for next in targets[at].links.iter().rev().filter_map(|link| index.get(link.as_str())) {
            visit(targets, index, *next, seen, order);
        }
        order.push(at);
    }
}

fn describe<'a>(context: Context<'a>, target: &'a Target) -> Built<'a> {
    let name = target.name.as_str();
    let linked =
        context.decisions.plugins.get(name).filter(|plugin| plugin.linkage == Some(Linkage::Link));
    // A plugin called `cuda` must not become a second libcuda.so.
    let stem = match target.plugin {
        Some(_) => format!("{}_{name}", context.manifest.name),
        None => name.to_owned(),
    };
    Built {
        target,
        file: match target.kind {
            Kind::Static => Some(format!("lib/lib{stem}.a")),
            Kind::Shared => Some(format!("lib/lib{stem}.so")),
            Kind::Executable => Some(format!("bin/{name}")),
            Kind::Object | Kind::Interface => None,
        },
        objects: Vec::new(),
        usage: target.public.args().collect(),
        vendor: linked.and_then(|plugin| context.facts.gpu.libraries.get(plugin.backend)?.found()),
        closure: Vec::new(),
        has_cxx: false,
    }
}

fn compile(context: Context, built: &mut [Built], at: usize, graph: &mut Graph) {
    let Built { target, vendor, .. } = built[at];
    let toolchain = &context.facts.toolchain;
    let mut sources: Vec<&Text> = target.sources.iter().collect();
    let mut flags: Vec<String> =
        build_type_flags(context).iter().map(ToString::to_string).collect();
    flags.extend((target.kind != Kind::Executable).then(|| "-fPIC".to_owned()));
    flags.extend(target.private.args());
    flags.extend([at].iter().chain(&built[at].closure).flat_map(|used| built[*used].usage.clone()));
    let decision = context.decisions.plugins.get(target.name.as_str());
    if let Some(plugin) = &target.plugin
        && decision.is_some_and(|decision| decision.linkage == Some(Linkage::Dlopen))
    {
        sources.extend(plugin.dlopen_sources.iter().flatten());
        flags.push("-DOFFCONF_DLOPEN=1".to_owned());
        flags.extend(plugin.dlopen_includes.iter().map(|folder| format!("-I{}", folder.path())));
    }
    for folder in vendor.iter().flat_map(|library| &library.include_dirs) {
        if !toolchain.target.include_dirs.contains(folder) {
            flags.extend(["-isystem".to_owned(), folder.to_string()]);
        }
    }

    let mut by_language: BTreeMap<Language, Vec<String>> = BTreeMap::new();
    for source in sources {
        if let Some(language) = Language::of(source.as_str()) {
            by_language.entry(language).or_default().push(source.value.clone());
        }
    }
    built[at].has_cxx = by_language.contains_key(&Language::Cxx);
    for (language, sources) in by_language {
        let group = Compiles {
            command: [toolchain.command(language, context.options), flags.clone()].concat(),
            source_dir: target.name.place.file.folder().to_string(),
            sources,
            object_dir: format!("obj/{}", target.name.value),
            suffix: ".o",
            after: Vec::new(),
            tools: compiler_files(context, language),
        };
        built[at].objects.extend(group.objects());
        graph.compiles.push(group);
    }
}

fn link(context: Context, one: &Built, built: &[Built], graph: &mut Graph) {
    let Some(file) = &one.file else { return graph.defaults.extend(one.objects.clone()) };
    let toolchain = &context.facts.toolchain;
    let used = || one.closure.iter().map(|at| &built[*at]);
    let mut step =
        Step { inputs: one.objects.clone(), outputs: vec![file.clone()], ..Step::default() };
    step.inputs.extend(
        used()
            .filter(|used| used.target.kind == Kind::Object)
            .flat_map(|used| used.objects.clone()),
    );
    if one.target.kind == Kind::Static {
        step.action = "Archiving";
        let archive = Command::new([toolchain.ar.as_str(), "qcsD", file]).inputs();
        step.commands = vec![Command::new(["rm", "-f", file]), archive];
        step.tools = vec![toolchain.ar.to_string()];
    } else {
        let language = if one.has_cxx || used().any(|used| used.has_cxx) {
            Language::Cxx
        } else {
            Language::C
        };
        let mut command = Command::new(toolchain.command(language, context.options));
        if one.target.kind == Kind::Shared {
            command = command.args(["-shared".to_owned(), format!("-Wl,-soname,{}", &file[4..])]);
        }
        step.action = "Linking";
        step.depends = used().filter_map(|used| used.file.clone()).collect();
        step.tools = compiler_files(context, language);
        command = command
            .args(context.options.words("ldflags"))
            .inputs()
            .args(["-o", file])
            .args(&step.depends);
        let embedded = used().filter(|used| used.target.kind != Kind::Shared);
        for library in embedded.chain([one]).filter_map(|part| part.vendor) {
            command = command.args([&library.path]);
            step.tools.push(library.path.to_string());
        }
        step.commands =
            vec![command.args(&one.target.link_flags).args(["-Wl,-rpath,$ORIGIN/../lib"])];
    }
    graph.aliases.insert(one.target.name.value.clone(), vec![file.clone()]);
    graph.defaults.push(file.clone());
    graph.steps.push(step);
}

fn compiler_files(context: Context, language: Language) -> Vec<String> {
    let compiler = context.facts.toolchain.compiler(language);
    [&compiler.path].into_iter().chain(&compiler.backend).map(ToString::to_string).collect()
}

fn build_type_flags(context: Context) -> &'static [&'static str] {
    match context.options.text("build-type") {
        Some("Release") => &["-O3", "-DNDEBUG"],
        Some("Debug") => &["-g"],
        Some("RelWithDebInfo") => &["-O2", "-g", "-DNDEBUG"],
        Some("MinSizeRel") => &["-Os", "-DNDEBUG"],
        _ => &[],
    }
}
