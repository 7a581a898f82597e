//! Archiving and linking.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Built, flags, reach};
use crate::graph::{Command, Context, Graph, Step, generated, nvcc, rpath};
use crate::manifest::Text;
use crate::manifest::sources::Language;
use crate::manifest::targets::Kind;

/// Folders that every loader searches, beside the target's multiarch ones.
const SYSTEM_FOLDERS: &[&str] = &["/lib", "/lib64", "/usr/lib", "/usr/lib64"];

/// What goes into one link.
struct Parts<'b, 'a> {
    all: &'b [Built<'a>],
    /// Each target whose code or flags it gets, users first. The flag is false for a shared library
    /// other than the one being linked, which keeps its private links to itself.
    members: Vec<(&'b Built<'a>, bool)>,
    objects: Vec<String>,
    libraries: Vec<usize>,
}

/// Adds the step that makes the file of `all[at]`, if it has one.
pub fn add(context: Context, all: &mut [Built], at: usize, graph: &mut Graph) {
    let Some(file) = all[at].file.clone() else { return };
    let mut step = if all[at].target.kind == Kind::Static {
        let held = loose(all, &all[at].uses().collect::<Vec<_>>());
        archive_step(all[at].toolchain.ar.as_str(), &file, objects(Some(&all[at]), &held, all))
    } else {
        prepare(context, all, at, &file, graph);
        link_step(context, &all[at], all, &file, &all[at].rpath)
    };
    for (link, text) in &all[at].links {
        step.commands.push(Command::new(["ln", "-sfn", text, link]));
        step.outputs.push(link.clone());
    }
    // What has no source of its own to wait with must wait here.
    if all[at].objects.is_empty() {
        step.depends.extend(generated::outputs(&all[at].target.needs));
    }
    graph.steps.push(step);
}

/// Links the shared library or program `one` as `output`.
pub fn link_step(
    context: Context,
    one: &Built,
    all: &[Built],
    output: &str,
    rpath: &[String],
) -> Step {
    let (target, parts) = (one.target, Parts::of(one, all));
    let is_cxx = parts.embedded().any(|part| part.has_cxx || part.has_cuda);
    let language = if is_cxx { Language::Cxx } else { Language::C };
    let mut step = Step {
        action: "Linking",
        outputs: vec![output.to_owned()],
        tools: one.toolchain.link_tools(language),
        ..Step::default()
    };
    let mut words = flags::linker(context.options, one.toolchain, language, target);
    if let Some(soname) = &one.soname {
        words.extend(["-shared".to_owned()].into_iter().chain(for_linker("-soname", soname)));
        words.extend(target.settings.no_undefined.then(|| "-Wl,-z,defs".to_owned()));
    }
    if let Some(script) = &target.version_script {
        let script = generated::input(context, script);
        words.extend(for_linker("--version-script", &script));
        step.depends.push(script);
    }
    let link_inputs = parts.embedded().flat_map(|part| &part.target.link_inputs);
    step.depends.extend(link_inputs.map(|file| generated::input(context, file)));
    let mut command = Command::new(words).args(["-o", output]).inputs().args(parts.args());
    command = command.args(&one.cuda.args);
    if !rpath.is_empty() {
        command = command.args(for_linker("-rpath", &rpath.join(":")));
    }
    step.commands.push(command);
    let files = parts.outside_files().chain(&one.cuda.libraries);
    step.tools.extend(files.map(ToString::to_string));
    step.inputs = parts.inputs(&one.cuda.objects);
    step
}

/// The compiler flags and the link arguments of a program outside the graph, such as a test, that
/// links `names`. Paths are absolute.
pub fn for_user(context: Context, all: &[Built], names: &[Text]) -> (Vec<String>, Vec<String>) {
    let position = |name: &Text| all.iter().position(|one| one.target.name.value == name.value);
    let roots: Vec<usize> = names.iter().filter_map(position).collect();
    let found = names.iter().filter_map(|name| context.facts.dependencies.get(name.as_str()));
    let public = reach(&roots, |at| all[at].public_uses.iter().copied());
    let mut compile: Vec<String> = public.iter().flat_map(|at| all[*at].usage.clone()).collect();
    compile.extend(generated::includes(context, ""));
    compile.extend(found.clone().flat_map(|dependency| dependency.compile_flags.clone()));

    let parts = Parts::gather(None, &roots, all);
    let absolute = |path: &str| context.build.join(path).into_string();
    let mut link: Vec<String> = parts.inputs(&[]).iter().map(|path| absolute(path)).collect();
    link.extend(parts.args());
    link.extend(found.flat_map(|dependency| dependency.link_flags.clone()));
    if parts.embedded().any(|part| part.has_cuda) {
        link.extend(nvcc::runtime_args(context));
    }
    if parts.embedded().any(|part| part.has_cxx || part.has_cuda) {
        link.extend(["-lstdc++", "-lm"].map(String::from));
    }
    let own = parts.shared().map(|at| absolute(folder_of(&all[at])));
    let outside = parts.outside(context, &[]).into_iter().map(String::from);
    let folders = distinct(own.chain(outside));
    link.extend(folders.iter().flat_map(|folder| for_linker("-rpath", folder)));
    (compile, link)
}

/// The old archive goes first, or it would keep members that are gone.
pub fn archive_step(ar: &str, file: &str, objects: Vec<String>) -> Step {
    Step {
        action: "Archiving",
        commands: vec![Command::new(["rm", "-f", file]), Command::new([ar, "qcsD", file]).inputs()],
        inputs: objects,
        outputs: vec![file.to_owned()],
        tools: vec![ar.to_owned()],
        ..Step::default()
    }
}

/// Works out all that a link needs beyond its parts, and adds the device link if there is one.
fn prepare(context: Context, all: &mut [Built], at: usize, file: &str, graph: &mut Graph) {
    let (one, parts) = (&all[at], Parts::of(&all[at], all));
    let mut cuda = nvcc::Link::default();
    if parts.embedded().any(|part| part.has_cuda) {
        let is_separable = |part: &Built| part.has_cuda && nvcc::is_separable(context, part.target);
        let mut inputs = parts.inputs(&[]);
        inputs.retain(|input| parts.shared().all(|at| all[at].file.as_ref() != Some(input)));
        let separable = parts.embedded().any(is_separable);
        cuda = nvcc::link(context, one.target.name.as_str(), &inputs, separable, graph);
    }
    let (shared, outside): (Vec<_>, _) =
        (parts.shared().collect(), parts.outside(context, &cuda.libraries));
    let own = distinct(shared.iter().map(|at| folder_of(&all[*at])));
    let rpath = rpath::for_build(context, one.target, file, &own, &outside);
    let needed_folders = distinct(
        (own.iter().map(|folder| context.build.join(folder).into_string()))
            .chain(outside.iter().map(ToString::to_string))
            .chain(parts.needed_folders().into_iter().cloned()),
    );
    let rests_on_stub = shared.iter().any(|at| all[*at].rests_on_stub)
        || parts.embedded().any(|part| part.vendor.is_some_and(|library| library.stub));
    let one = &mut all[at];
    (one.cuda, one.shared, one.outside, one.rpath) = (cuda, shared, outside, rpath);
    (one.needed_folders, one.rests_on_stub) = (needed_folders, rests_on_stub);
}

impl<'b, 'a> Parts<'b, 'a> {
    fn of(one: &'b Built<'a>, all: &'b [Built<'a>]) -> Parts<'b, 'a> {
        Parts::gather(Some(one), &one.uses().collect::<Vec<_>>(), all)
    }

    fn gather(own: Option<&'b Built<'a>>, uses: &[usize], all: &'b [Built<'a>]) -> Parts<'b, 'a> {
        let is_shared = |at: usize| all[at].target.kind == Kind::Shared;
        let passed_on = |at: usize| {
            let private = if is_shared(at) { &[] } else { all[at].private_uses.as_slice() };
            all[at].public_uses.iter().chain(private).copied()
        };
        let reached = reach(uses, passed_on);
        // What lies behind a shared library was kept whole when that was linked.
        let inside = reach(uses, |at| all[at].uses().filter(move |_| !is_shared(at)));
        let holders = inside.iter().filter(|at| !is_shared(**at)).map(|at| &all[*at]);
        let wholes = own.into_iter().chain(holders).flat_map(|holder| &holder.whole_archives);
        let wholes = distinct(wholes.copied().filter(|at| all[*at].target.kind == Kind::Static));
        let behind_wholes = wholes.iter().flat_map(|at| all[*at].uses());
        let mut held = loose(all, &uses.iter().copied().chain(behind_wholes).collect::<Vec<_>>());
        held.extend(&wholes);

        let wholes: HashSet<usize> = wholes.into_iter().collect();
        let libraries =
            reached.iter().filter(|at| all[**at].file.is_some() && !wholes.contains(at));
        let others = reached.iter().map(|at| (&all[*at], !is_shared(*at)));
        Parts {
            all,
            members: own.map(|own| (own, true)).into_iter().chain(others).collect(),
            objects: objects(own, &held, all),
            libraries: libraries.copied().collect(),
        }
    }

    /// The targets whose objects may end up in the file.
    fn embedded(&self) -> impl Iterator<Item = &'b Built<'a>> {
        self.members.iter().filter(|(_, is_embedded)| *is_embedded).map(|(part, _)| *part)
    }

    fn shared(&self) -> impl Iterator<Item = usize> {
        self.libraries.iter().copied().filter(|at| self.all[*at].target.kind == Kind::Shared)
    }

    fn inputs(&self, more_objects: &[String]) -> Vec<String> {
        let libraries = self.libraries.iter().filter_map(|at| self.all[*at].file.as_ref());
        self.objects.iter().chain(more_objects).chain(libraries).cloned().collect()
    }

    /// What follows the inputs. Of lists that are alike the last stays, as an archive must follow
    /// all that use it.
    fn args(&self) -> Vec<String> {
        let lists = self.members.iter().rev().map(|(part, is_embedded)| match is_embedded {
            true => &part.link_args,
            false => &part.public_link_args,
        });
        let mut args: Vec<String> = distinct(lists.filter(|list| !list.is_empty()))
            .into_iter()
            .rev()
            .flatten()
            .cloned()
            .collect();
        let folders = self.needed_folders();
        args.extend(folders.iter().flat_map(|folder| for_linker("-rpath-link", folder)));
        if self.shared().any(|at| self.all[at].rests_on_stub) {
            args.push("-Wl,--allow-shlib-undefined".to_owned());
        }
        args
    }

    fn needed_folders(&self) -> Vec<&'b String> {
        distinct(self.shared().flat_map(|at| &self.all[at].needed_folders))
    }

    fn dependency_files(&self) -> impl Iterator<Item = &'a Utf8PathBuf> {
        self.members.iter().flat_map(|(part, is_embedded)| {
            let linked = part.dependencies.iter().filter(|(_, public)| *is_embedded || *public);
            linked.flat_map(|(dependency, _)| &dependency.libraries)
        })
    }

    fn outside_files(&self) -> impl Iterator<Item = &'a Utf8PathBuf> {
        let vendors = self.embedded().filter_map(|part| part.vendor).map(|library| &library.path);
        vendors.chain(self.dependency_files())
    }

    /// The folders that the loader must be told of, for libraries from outside the project.
    fn outside(&self, context: Context, more: &[Utf8PathBuf]) -> Vec<Utf8PathBuf> {
        let vendors = self.embedded().filter_map(|part| part.vendor?.run_dir.clone());
        let files = self.dependency_files().map(|file| file.as_path());
        let files = files.chain(more.iter().map(|file| file.as_path()));
        distinct(vendors.chain(files.filter_map(|file| run_folder(context, file))))
    }
}

/// The folder of a shared library, unless the loader looks there anyway or must never look there.
fn run_folder(context: Context, file: &Utf8Path) -> Option<Utf8PathBuf> {
    let (folder, name) = (file.parent()?, file.file_name()?);
    let target = &context.facts.toolchain.target;
    let is_shared = name.ends_with(".so") || name.contains(".so.");
    let is_stub = folder.ends_with("stubs") || name.starts_with("libcuda.so");
    let plain = folder.parent().filter(|_| folder.ends_with(target.triple.multiarch()));
    let is_system = SYSTEM_FOLDERS.contains(&plain.unwrap_or(folder).as_str())
        || target.sysroot.as_ref().is_some_and(|sysroot| folder.starts_with(sysroot))
        || target.cross && target.library_dirs.iter().any(|known| known == folder);
    (is_shared && !is_stub && !is_system).then(|| folder.to_owned())
}

/// The object and interface libraries among `uses`, with those that they link in turn. Their
/// objects go into the first file above them, and no further.
fn loose(all: &[Built], uses: &[usize]) -> Vec<usize> {
    let is_loose = |at: &usize| all[*at].file.is_none();
    let roots: Vec<usize> = uses.iter().copied().filter(is_loose).collect();
    reach(&roots, |at| all[at].uses().filter(is_loose))
}

fn objects(own: Option<&Built>, held: &[usize], all: &[Built]) -> Vec<String> {
    let objects = own.into_iter().chain(held.iter().map(|at| &all[*at])).flat_map(|b| &b.objects);
    // Two of them may link the same device library.
    if held.is_empty() { objects.cloned().collect() } else { distinct(objects.cloned()) }
}

fn folder_of<'b>(one: &'b Built) -> &'b str {
    one.file.as_deref().and_then(|file| file.rsplit_once('/')).map_or("", |(folder, _)| folder)
}

/// `-Wl,` would split a value at its commas.
fn for_linker(flag: &str, value: &str) -> Vec<String> {
    match value.contains(',') {
        true => ["-Xlinker", flag, "-Xlinker", value].map(String::from).into(),
        false => vec![format!("-Wl,{flag},{value}")],
    }
}

fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let (mut seen, mut kept) = (HashSet::new(), Vec::new());
    for item in items {
        // Most repeats follow each other, and those need no hashing.
        if kept.last() != Some(&item) && seen.insert(item.clone()) {
            kept.push(item);
        }
    }
    kept
}
