//! What `install` copies: the list that it reads, and a second link where the rpath must differ.

mod list;
mod package;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::list::{DEVELOPMENT, Entry, Item, List, RUNTIME};
use super::host::{self, Built};
use super::layout::{self, Layout};
use super::{Content, Context, Graph, Job, generated, rpath};
use crate::error::{Error, Result};
use crate::manifest::Text;
use crate::manifest::install::Placement;
use crate::manifest::targets::Kind;

struct Lister<'a> {
    context: Context<'a>,
    layout: &'a Layout<'a>,
    /// Where each built target goes.
    folders: &'a [Utf8PathBuf],
    entries: Vec<Entry>,
}

pub fn add(context: Context, built: &[Built], graph: &mut Graph) -> Result<()> {
    let layout = &Layout::new(context);
    let installed = choose(context, built)?;
    let folders: Vec<_> = built.iter().map(|one| layout.of_target(one.target)).collect();
    let mut lister = Lister { context, layout, folders: &folders, entries: Vec::new() };
    for (at, one) in built.iter().enumerate().filter(|(at, _)| installed[*at]) {
        lister.file_of(one, &folders[at], built, graph);
        lister.headers_of(one);
    }
    lister.device_libraries();
    lister.further_files(graph);

    let list = List {
        format: List::FORMAT,
        prefix: context.options.path("staging-prefix").unwrap_or_else(|| layout.prefix.clone()),
        strip: strip_names(context),
        entries: lister.entries,
        package: package::describe(context, layout, built, &installed),
    };
    let json = serde_json::to_vec(&list).map_err(|error| Error::io("write", List::PATH, error))?;
    graph.files.insert(List::PATH.to_owned(), Content::Bytes(json));
    for (name, flag) in [("install", None), ("install/strip", Some("--strip"))] {
        let args = ["install", "-B", ".", "--no-build"].into_iter().chain(flag);
        let args = args.map(String::from).collect();
        graph.jobs.push(Job { name: name.to_owned(), args, runs_anywhere: false });
    }
    Ok(())
}

/// Whether each target is installed: by its own key, by default, or because another needs it.
fn choose(context: Context, built: &[Built]) -> Result<Vec<bool>> {
    let manifest = context.manifest;
    let tools: Vec<_> = manifest.build_tools().map(|tool| tool.name.as_str()).collect();
    let is_chosen = |one: &Built| {
        let target = one.target;
        let is_product = target.by_default && !tools.contains(&target.name.as_str());
        let by_default = is_product && target.kind != Kind::Object && !manifest.install.only_named;
        target.install.wanted.unwrap_or(by_default)
    };
    let mut installed: Vec<_> = built.iter().map(is_chosen).collect();
    let mut problems = Error::default();
    // For each target, an installed one whose users must link it. Users come last in `built`.
    let mut linked_with: Vec<Option<&Text>> = vec![None; built.len()];
    let mut loaded_by = linked_with.clone();
    for (at, one) in built.iter().enumerate().rev() {
        let name = &one.target.name;
        match (linked_with[at].or(loaded_by[at]), one.target.install.wanted) {
            (Some(user), Some(false)) if one.file.is_some() => {
                let (user, needed) = (&user.value, &name.value);
                let error = name.error(format!("`{user}` is installed and needs `{needed}`"));
                problems.add(error.help("take `install = false` off this one, or give it to both"));
            }
            (Some(_), None) => installed[at] = true,
            _ => {}
        }
        if installed[at] {
            one.shared.iter().for_each(|used| loaded_by[*used] = Some(name));
        }
        let is_offered = installed[at] && package::is_exported(one);
        if !matches!(one.target.kind, Kind::Shared | Kind::Executable)
            && let Some(user) = linked_with[at].or(is_offered.then_some(name))
        {
            one.uses().for_each(|used| linked_with[used] = Some(user));
        }
    }
    problems.or(installed)
}

impl Lister<'_> {
    /// A target's library or program, with the links to it.
    fn file_of(&mut self, one: &Built, folder: &Utf8Path, all: &[Built], graph: &mut Graph) {
        let Some(file) = &one.file else { return };
        let target = one.target;
        graph.defaults.extend((!target.by_default).then(|| file.clone()));
        let (component, item) = match target.kind {
            Kind::Static => (DEVELOPMENT, plain(file)),
            _ => (RUNTIME, Item::Binary { from: self.relink(one, all, file, graph).into() }),
        };
        self.add(&target.install, component, folder.join(name_of(file)), item);
        for (link, text) in &one.links {
            // A plugin is opened by that name.
            let is_for_linker = target.plugin.is_none() && link_name(one) == Some(name_of(link));
            let component = if is_for_linker { DEVELOPMENT } else { component };
            let item = Item::Link { text: text.clone() };
            self.add(&target.install, component, folder.join(name_of(link)), item);
        }
    }

    /// The file that has the right rpath. Patching one would leave traces of the build's in it.
    fn relink(&self, one: &Built, all: &[Built], file: &str, graph: &mut Graph) -> String {
        let Lister { context, layout, folders, .. } = *self;
        let mut own: Vec<_> = one.shared.iter().map(|at| folders[*at].as_str()).collect();
        own.dedup();
        let rpath = rpath::for_install(context, layout, one.target, &own, &one.outside);
        if rpath == one.rpath {
            return file.to_owned();
        }
        let output = format!(".offconf/for-install/{file}");
        graph.steps.push(host::link_step(context, one, all, &output, &rpath));
        graph.defaults.push(output.clone());
        output
    }

    fn headers_of(&mut self, one: &Built) {
        let (target, to) = (one.target, self.layout.resolve("{includedir}"));
        let named = target.install.headers.as_ref();
        let is_usual = |folder: &Utf8PathBuf| {
            let is_public = target.kind != Kind::Executable && target.plugin.is_none();
            is_public && folder.ends_with("include") && layout::is_ours(self.context, folder)
        };
        let folders: Vec<_> = match named {
            Some(folders) => folders.iter().map(Text::path).collect(),
            None => target.public.includes.iter().map(Text::path).filter(is_usual).collect(),
        };
        for from in folders {
            let item = Item::Headers { from, optional: named.is_none() };
            self.add(&target.install, DEVELOPMENT, to.clone(), item);
        }
    }

    fn device_libraries(&mut self) {
        let Context { manifest, decisions, .. } = self.context;
        for library in &manifest.device_libraries {
            let placement = &library.install;
            if !placement.wanted.unwrap_or(!manifest.install.only_named) {
                continue;
            }
            let folder = self.layout.resolve(placement.to.as_deref().unwrap_or("{libdir}"));
            let decided = decisions.device_libraries[library.name.as_str()].values();
            let forms = decided.flat_map(|steps| steps.files.values()).map(|file| (RUNTIME, file));
            let archive = library.archive();
            for (component, file) in forms.chain(archive.iter().map(|file| (DEVELOPMENT, file))) {
                self.add(placement, component, folder.join(name_of(file)), plain(file));
            }
        }
    }

    fn further_files(&mut self, graph: &mut Graph) {
        let Lister { context, layout, .. } = *self;
        let includedir = layout.resolve("{includedir}");
        let mut add = |component: &Option<String>, to: Utf8PathBuf, item| {
            let usual = if to.starts_with(&includedir) { DEVELOPMENT } else { RUNTIME };
            let component = component.as_deref().unwrap_or(usual).to_owned();
            self.entries.push(Entry { to, component, item });
        };
        for files in &context.manifest.install.files {
            let folder = layout.resolve(&files.to);
            for file in &files.from {
                let from = generated::input(context, file);
                let to = folder.join(files.rename.as_deref().unwrap_or(name_of(&from)));
                graph.defaults.extend((!from.starts_with('/')).then(|| from.clone()));
                let item = Item::File { from: from.into(), executable: files.executable };
                add(&files.component, to, item);
            }
        }
        for folder in &context.manifest.install.folders {
            let (matching, excluding) = (folder.matching.clone(), folder.excluding.clone());
            let item = Item::Folder { from: folder.from.path(), matching, excluding };
            add(&folder.component, layout.resolve(&folder.to), item);
        }
    }

    fn add(&mut self, placement: &Placement, usual: &str, to: Utf8PathBuf, item: Item) {
        let component = placement.component.as_deref().unwrap_or(usual).to_owned();
        self.entries.push(Entry { to, component, item });
    }
}

fn plain(file: &str) -> Item {
    Item::File { from: file.into(), executable: Some(false) }
}

fn name_of(path: &str) -> &str {
    Utf8Path::new(path).file_name().unwrap_or(path)
}

/// The unnumbered name of a shared library whose soname has a number.
fn link_name<'a>(one: &'a Built) -> Option<&'a str> {
    one.soname.as_ref().filter(|soname| !soname.ends_with(".so"))?;
    one.links.iter().map(|(link, _)| name_of(link)).find(|name| name.ends_with(".so"))
}

/// They are looked for only when they are wanted, so that `configure` need not.
fn strip_names(context: Context) -> Vec<String> {
    if let Some(named) = context.options.text("strip") {
        return vec![named.to_owned()];
    }
    let toolchain = &context.facts.toolchain;
    let of_ar = name_of(toolchain.ar.as_str()).rsplit_once("ar");
    let of_ar = of_ar.map(|(start, end)| toolchain.ar.with_file_name(format!("{start}strip{end}")));
    let of_gnu = match toolchain.target.cross {
        true => format!("{}-strip", toolchain.target.triple.multiarch()),
        false => "strip".to_owned(),
    };
    // In a cross build the archiver may be this machine's, as any will do for archiving.
    let mut names = vec![of_gnu, "llvm-strip".to_owned()];
    let place =
        if toolchain.target.cross && toolchain.ar.ends_with("ar") { names.len() } else { 0 };
    names.splice(place..place, of_ar.map(String::from));
    names
}
