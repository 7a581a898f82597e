//! Manifests read against a machine that answers from a table, and notes what it is asked.

mod limits;
mod mistakes;
mod on_demand;

use std::cell::RefCell;

use camino::Utf8Path;
use itertools::Itertools;
use offconf_probes::Host;
use offconf_probes::host::Environment;

use super::targets::Target;
use super::values::{Value, Values};
use super::{Decided, Machine, Manifest, ManifestFiles, OptionValues};
use crate::error::Result;
use crate::facts::needs::{Check, Dependency};
use crate::languages::Language;

/// It lacks each check, dependency and plugin whose name starts with `no`, and has all the rest.
#[derive(Default)]
struct FakeMachine {
    asked: RefCell<Vec<String>>,
}

struct Project {
    folder: tempfile::TempDir,
    machine: FakeMachine,
}

impl Machine for FakeMachine {
    fn compiler(&self, _: Language) -> Result<Values> {
        self.asked.borrow_mut().push("compiler".to_owned());
        Ok(Values::of("target.cpu", Value::text(Some("x86_64"))))
    }

    fn dependencies(&self, wanted: &[Dependency]) -> Result<Values> {
        Ok(self.answer("dependencies.", wanted.iter().map(|it| it.name.as_str()).collect()))
    }

    fn checks(&self, batch: &[Check]) -> Result<Values> {
        Ok(self.answer("", batch.iter().map(|it| it.name.as_str()).collect()))
    }

    fn decide(&self, manifest: &Manifest) -> Result<Decided> {
        let mut decided = Decided::default();
        for (name, _, target) in manifest.plugins().into_iter().filter(|it| !it.0.starts_with("no"))
        {
            let mut values = Values::of(format!("plugins.{name}"), Value::Flag(true));
            let file = target.and_then(|target| Some(&target.artifact.as_ref()?.file.value));
            values.set(format!("plugins.{name}.file"), Value::text(file));
            decided.plugins.insert(name.to_owned(), values);
        }
        let has_cuda = manifest.sources().any(|source| source.value.ends_with(".cu"));
        decided.gpu_tools.set("cuda.found", Value::Flag(has_cuda));
        decided.device_code.set("built.archs", Value::list(["sm_80"].iter().filter(|_| has_cuda)));
        Ok(decided)
    }

    fn look_ahead(&self, _: Manifest) {}
}

impl FakeMachine {
    fn answer(&self, family: &str, names: Vec<&str>) -> Values {
        self.asked.borrow_mut().push(names.join(" "));
        let mut values = Values::default();
        for name in names {
            values.set(format!("{family}{name}"), Value::Flag(!name.starts_with("no")));
        }
        values
    }
}

impl Project {
    /// It has `a.c`, `b.c` and `k.cu`, and these files.
    fn with(files: &[(&str, &str)]) -> Project {
        let project =
            Project { folder: tempfile::tempdir().unwrap(), machine: FakeMachine::default() };
        for (name, content) in [("a.c", ""), ("b.c", ""), ("k.cu", "")].iter().chain(files) {
            project.write(name, content);
        }
        project
    }

    fn path(&self) -> &Utf8Path {
        Utf8Path::from_path(self.folder.path()).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Its `[project]` table takes the first lines of `manifest`.
    fn read(&self, manifest: &str) -> Result<Manifest, String> {
        self.write("offload.toml", format!("[project]\nname = 'demo'\n{manifest}"));
        let host = Host::new(Environment::current());
        let mut options = OptionValues::default();
        options.values.set("options.build-type", Value::text(Some("Release")));
        options.values.set_choices("options.build-type", ["Debug", "Release"]);
        let read = || {
            let files = ManifestFiles::open(&host, &host, self.path(), &self.path().join("build"))?;
            files.declarations()?;
            let manifest = files.read(&options, &self.machine)?;
            files.missing_sources(&manifest).or(manifest)
        };
        read().map_err(|error| error.to_string())
    }

    #[track_caller]
    fn refuses(&self, manifest: &str, part: &str) {
        let said = self.read(manifest).err().unwrap_or_default();
        let start = &manifest[..manifest.floor_char_boundary(300)];
        assert!(said.contains(part), "{start}\nshould say {part}, but:\n{said}");
    }

    /// What a string with references comes to, in a manifest with these sections.
    #[track_caller]
    fn value(&self, manifest: &str, text: &str) -> String {
        let manifest = format!("{manifest}\n[templates]\nout.text = '{text}'");
        let read = self.read(&manifest).unwrap_or_else(|said| panic!("{said}"));
        String::from_utf8_lossy(&read.templates[0].content).into_owned()
    }
}

#[track_caller]
fn target<'a>(manifest: &'a Manifest, name: &str) -> &'a Target {
    manifest.targets.iter().find(|target| target.name.value == name).unwrap()
}

/// A line for each number below `count`.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).join("\n") + "\n"
}
