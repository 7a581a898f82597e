//! The presets of `CMakePresets.json` and `CMakeUserPresets.json`.

mod file;
mod flags;
mod lineage;
mod listing;
mod macros;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use offconf_probes::Host;
use offconf_probes::host::Environment;

pub use self::file::Kind;
use self::file::{CacheValue, Declared, File};
use self::lineage::Lineage;
use self::macros::Scope;
use crate::error::{Error, Result};
use crate::lexical;

const FILES: [&str; 2] = ["CMakeUserPresets.json", "CMakePresets.json"];
const MOST_FILES: usize = 256;

pub struct Presets {
    host: Host,
    source: Utf8PathBuf,
    /// By [`Kind`].
    declared: [IndexMap<String, Declared>; 5],
}

/// A preset with all that it inherits, and no macros left.
#[derive(Clone)]
pub struct Preset {
    pub name: String,
    pub generator: Option<String>,
    pub build: Option<Utf8PathBuf>,
    pub variables: BTreeMap<String, String>,
    /// The cache types of those variables that have one.
    pub types: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
    /// What its other fields stand for on the command line of its kind.
    pub flags: Vec<String>,
    /// The same for those that go after `--`.
    pub trailing: Vec<String>,
}

/// A request's `Debug` text is stored, so the environment goes in as a digest.
impl fmt::Debug for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let environment = blake3::hash(format!("{:?}", self.environment).as_bytes());
        let Preset { name, variables, types, flags, .. } = self;
        write!(f, "{name} {variables:?} {types:?} {flags:?} {environment}")
    }
}

impl Presets {
    /// Those of the source folder, or else those of `file` alone.
    pub fn read(folder: &Utf8Path, file: Option<&Utf8Path>) -> Result<Presets> {
        let host = Host::new(Environment::current());
        let source = folder.canonicalize_utf8();
        let source = source.map_err(|error| Error::io("open the source folder", folder, error))?;
        let mut paths: Vec<_> = FILES.iter().map(|name| source.join(name)).collect();
        paths.retain(|path| host.metadata(path).is_some());
        if let Some(file) = file {
            paths = vec![file.canonicalize_utf8().map_err(|error| Error::io("read", file, error))?];
        }
        if paths.is_empty() {
            return Err(Error::new(format!("there is no {} in {source}", FILES[1])));
        }
        let mut presets = Presets { host, source, declared: Default::default() };
        let mut seen = BTreeSet::new();
        paths.iter().try_for_each(|path| presets.add(path, &mut seen))?;
        Ok(presets)
    }

    /// A configure, build or test preset. The last two have the folder of their configure preset.
    pub fn get(&self, kind: Kind, name: &str) -> Result<Preset> {
        let declared = self.find(kind, name)?;
        let Lineage { mut presets, condition, .. } = Lineage::of(declared, self.of(kind))?;
        let (mut build, mut borrowed) = (None, Declared::default());
        if kind != Kind::Configure {
            let parent = self.configure_preset_of(&presets)?;
            build = self.get(Kind::Configure, &parent.name)?.build;
            let inherits = presets.iter().find_map(|it| it.inherit_configure_environment);
            for ancestor in Lineage::of(parent, self.of(Kind::Configure))?.presets.iter().rev() {
                borrowed.generator = ancestor.generator.clone().or(borrowed.generator);
                if inherits != Some(false) {
                    borrowed.environment.extend(ancestor.environment.clone());
                }
            }
        }
        presets.push(&borrowed);
        let scope = &mut Scope::new(&self.host, &self.source, &presets);
        if !scope.holds(condition)? {
            return Err(declared.error("is disabled here by its condition"));
        }
        let preset = self.expand(kind, &presets, scope)?;
        Ok(Preset { build: preset.build.or(build), ..preset })
    }

    /// The kind and the name of each preset that a workflow runs.
    pub fn workflow(&self, name: &str) -> Result<Vec<(Kind, &str)>> {
        let workflow = self.find(Kind::Workflow, name)?;
        let mut steps: Vec<(Kind, &str)> = Vec::new();
        for step in &workflow.steps {
            let allowed: &[Kind] = match steps[..] {
                [] => &[Kind::Configure],
                _ => &[Kind::Build, Kind::Test, Kind::Package],
            };
            let Some(&kind) = allowed.iter().find(|kind| kind.name() == step.kind) else {
                let error = workflow.error(&format!("cannot have a `{}` step there", step.kind));
                return Err(error.help("it starts with `configure`; `build` and `test` may follow"));
            };
            let preset = self.find(kind, &step.name)?;
            if let Some((_, first)) = steps.first()
                && self.configure_preset_of(&Lineage::of(preset, self.of(kind))?.presets)?.name
                    != *first
            {
                let problem = format!("starts with `{first}`, which `{}` is not for", step.name);
                return Err(workflow.error(&problem));
            }
            steps.push((kind, &step.name));
        }
        if steps.is_empty() { Err(workflow.error("has no steps")) } else { Ok(steps) }
    }

    fn of(&self, kind: Kind) -> &IndexMap<String, Declared> {
        &self.declared[kind as usize]
    }

    fn shown(&self, kind: Kind) -> impl Iterator<Item = &Declared> {
        self.of(kind).values().filter(|preset| !preset.hidden)
    }

    fn find(&self, kind: Kind, name: &str) -> Result<&Declared> {
        let Some(declared) = self.of(kind).get(name) else {
            let error = Error::usage(format!("there is no {} preset `{name}`", kind.name()));
            return Err(error.suggest(name, self.shown(kind).map(|preset| preset.name.as_str())));
        };
        if declared.hidden {
            return Err(declared.error("is hidden: it is only there to inherit from"));
        }
        Ok(declared)
    }

    fn configure_preset_of(&self, lineage: &[&Declared]) -> Result<&Declared> {
        match lineage.iter().find_map(|preset| preset.configure_preset.as_ref()) {
            Some(name) => self.find(Kind::Configure, name),
            None => Err(lineage[0].error("names no `configurePreset`")),
        }
    }

    /// Adds the presets of a file and of those it includes, each file once.
    fn add(&mut self, path: &Utf8Path, seen: &mut BTreeSet<Utf8PathBuf>) -> Result<()> {
        if !seen.insert(self.host.resolve(path).unwrap_or_else(|| path.to_owned())) {
            return Ok(());
        }
        if seen.len() > MOST_FILES {
            return Err(Error::new(format!("the presets include more than {MOST_FILES} files")));
        }
        let mut file = File::read(&self.host, path)?;
        for (kind, known) in Kind::ALL.into_iter().zip(&mut self.declared) {
            for preset in file.presets(kind).drain(..) {
                if let Some(twin) = known.get(&preset.name) {
                    return Err(preset.error(&format!("is also defined in {}", twin.file)));
                }
                known.insert(preset.name.clone(), preset);
            }
        }
        for include in file.include {
            let holder = Declared { file: path.to_owned(), ..Declared::default() };
            let include = Scope::new(&self.host, &self.source, &[&holder]).expand(&include)?;
            self.add(&path.parent().unwrap_or(path).join(include), seen)?;
        }
        Ok(())
    }

    fn expand(&self, kind: Kind, lineage: &[&Declared], scope: &mut Scope) -> Result<Preset> {
        let (mut cache, mut own_variables) = (BTreeMap::new(), BTreeMap::new());
        for preset in lineage.iter().rev() {
            cache.extend(&preset.cache_variables);
            own_variables.extend(&preset.environment);
        }
        let (mut variables, mut types) = (BTreeMap::new(), BTreeMap::new());
        for (name, value) in cache {
            if let Some(CacheValue { text, kind }) = value {
                variables.insert(name.clone(), scope.expand(text)?);
                types.extend(kind.clone().map(|kind| (name.clone(), kind)));
            }
        }
        let given = |text: &&String| !text.is_empty();
        if let Some(folder) = scope.field(|it| it.install_dir.as_ref()).filter(given) {
            let folder = lexical::tidy(&self.source.join(scope.expand(folder)?));
            variables.insert("CMAKE_INSTALL_PREFIX".to_owned(), folder.into_string());
        }
        if let Some(file) = scope.field(|it| it.toolchain_file.as_ref()).filter(given) {
            variables.insert("CMAKE_TOOLCHAIN_FILE".to_owned(), scope.expand(file)?);
        }
        let mut environment = BTreeMap::new();
        for (name, text) in own_variables {
            if let Some(text) = text {
                environment.insert(name.clone(), scope.own_variable(name, text)?);
            }
        }
        let build = scope.field(|it| it.binary_dir.as_ref()).map(|text| scope.expand(text));
        let (flags, trailing) = flags::of(kind, scope)?;
        Ok(Preset {
            name: lineage[0].name.clone(),
            generator: scope.field(|it| it.generator.clone()),
            build: build.transpose()?.map(|folder| lexical::tidy(&self.source.join(folder))),
            variables,
            types,
            environment,
            flags,
            trailing,
        })
    }
}
