//! Choosing the shared libraries that travel in a bundle.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::devices::Platform;
use offconf_probes::libraries::{Loader, elf};
use offconf_probes::{Host, Target, cuda};

use super::description::Loading;
use crate::error::{Error, Result};

// Each list holds the starts of library names.

/// These must match the node's own loader.
const GLIBC: &str = "ld-linux ld64.so libc.so libm.so libmvec.so libdl.so libpthread.so librt.so \
    libutil.so libresolv.so libanl.so libnsl.so.1 libnss_";
/// These must match the node's own `mpiexec`, and load further parts from where they were installed.
const MPI: &str = "libmpi libopen-pal libopen-rte libpmi";
/// The node's driver, shell or Python may need its own newer copy of these, so ours are spares.
const SPARES: &str = "libstdc++.so libgcc_s.so libOpenCL.so libze_loader.so libz.so libzstd.so \
    liblzma.so libtinfo.so libffi.so libelf.so libnuma.so";
/// Runtimes, each with what it opens by name from its own folder.
const COMPANIONS: &[(&str, &str)] = &[
    ("libomptarget.so", "libomptarget.rtl."),
    ("libsycl.so", "libur_loader.so libur_adapter_ libpi_"),
];

pub struct Libraries<'a> {
    host: &'a Host,
    cpu: &'a str,
    loader: Loader<'a>,
    /// Searched first, as when the tests run.
    folders: &'a [Utf8PathBuf],
    /// The files that are in the bundle anyway.
    packed: BTreeSet<Utf8PathBuf>,
    /// The libraries that a replay leads the loader to: those that tests make, by name, and any
    /// of the project's that they link by its whole path.
    made: &'a BTreeSet<String>,
    examined: BTreeSet<Vec<Vec<String>>>,
    /// By path inside the bundle.
    pub chosen: BTreeMap<String, Utf8PathBuf>,
    /// Links to those, under their names without a version.
    pub aliases: BTreeMap<String, Utf8PathBuf>,
    /// The folders in which those were found.
    pub emptied: BTreeSet<Utf8PathBuf>,
    /// Needed, and not on this machine.
    pub missing: BTreeSet<String>,
    pub loading: Loading,
}

impl<'a> Libraries<'a> {
    pub fn new(
        host: &'a Host,
        target: &'a Target,
        folders: &'a [Utf8PathBuf],
        packed: impl Iterator<Item = &'a Utf8PathBuf>,
        made: &'a BTreeSet<String>,
    ) -> Libraries<'a> {
        Libraries {
            host,
            cpu: target.triple.cpu(),
            loader: Loader::new(host, target),
            folders,
            packed: packed.filter_map(|path| host.resolve(path)).collect(),
            made,
            examined: BTreeSet::new(),
            missing: BTreeSet::new(),
            chosen: BTreeMap::new(),
            aliases: BTreeMap::new(),
            emptied: BTreeSet::new(),
            loading: Loading::default(),
        }
    }

    /// Adds what the file at `path` needs, if it is a binary for the target. The node is checked
    /// for it too, if it has a `name` in the bundle.
    pub fn add_for(&mut self, path: &Utf8Path, name: Option<&Utf8Path>) -> Result<()> {
        let Ok(binary) = elf::read(self.host, path) else { return Ok(()) };
        let is_for_target = elf::check_cpu(&binary.cpu, self.cpu).is_ok();
        if !is_for_target || binary.needed.is_empty() {
            return Ok(());
        }
        self.loading.loader = self.loading.loader.take().or(binary.interpreter);
        // Most tests of a suite need just the same.
        let kind =
            vec![binary.needed.clone(), binary.versions_needed, binary.rpath, binary.runpath];
        if name.is_some() && !self.examined.insert(kind) {
            return Ok(());
        }
        self.loading.samples.extend(name.map(Utf8Path::to_owned));

        let found = self.loader.closure(path, self.folders).found;
        let (mut pending, mut seen) = (binary.needed, BTreeSet::new());
        while let Some(name) = pending.pop() {
            if starts_with_any(&name, GLIBC) || !seen.insert(name.clone()) {
                continue;
            }
            match found.get(&name) {
                None if self.made.contains(&name) => self.leave_out(name, ""),
                _ if name.contains('/') && self.made.contains(&name) => self.leave_out(name, ""),
                file if is_driver(&name, file) => self.leave_out(name, "it comes with the driver"),
                _ if starts_with_any(&name, MPI) && !self.is_packed(found.get(&name)) => {
                    self.leave_out(name, "it comes with the node's MPI");
                }
                file if name.contains('/') && self.is_packed(file) => self.leave_out(name, ""),
                _ if name.contains('/') => self.leave_out(name, "it was linked by its whole path"),
                None => {
                    self.missing.insert(name.clone());
                    self.leave_out(name, "the build node did not have it either");
                }
                Some(path) => {
                    pending.extend(elf::read(self.host, path).unwrap_or_default().needed);
                    self.choose(&name, path)?;
                }
            }
        }
        Ok(())
    }

    fn is_packed(&self, path: Option<&Utf8PathBuf>) -> bool {
        path.and_then(|path| self.host.resolve(path))
            .is_some_and(|file| self.packed.contains(&file))
    }

    fn leave_out(&mut self, name: String, remark: &str) {
        self.loading.optional.insert(name, remark.to_owned());
    }

    fn choose(&mut self, name: &str, path: &Utf8Path) -> Result<()> {
        let file = self.host.resolve(path).unwrap_or_else(|| path.to_owned());
        if self.packed.contains(&file) {
            // The loader finds the others only through a test's own search path.
            if !self.folders.iter().any(|folder| path.starts_with(folder)) {
                self.leave_out(name.to_owned(), "");
            }
            return Ok(());
        }
        self.emptied.extend(path.parent().map(Utf8Path::to_owned));
        let is_spare = starts_with_any(name, SPARES);
        let place =
            if is_spare { format!("lib/spare/{name}/{name}") } else { format!("lib/{name}") };
        match self.chosen.get(&place) {
            None => drop(self.chosen.insert(place, file.clone())),
            Some(other) if *other == file || is_spare => return Ok(()),
            Some(other) => {
                let message =
                    format!("the tests need two libraries called {name}: {other}, {file}");
                return Err(Error::new(message).help("bundle their suites one at a time"));
            }
        }
        // libomptarget opens `libomp.so`, and must not find a second copy on the node.
        let plain = name.split_inclusive(".so").next().unwrap_or(name);
        let is_alias = self.host.resolve(&path.with_file_name(plain)).as_ref() == Some(&file);
        if is_alias && plain != name && !is_spare {
            self.aliases.insert(format!("lib/{plain}"), name.into());
        }
        let runtimes = COMPANIONS.iter().filter(|(runtime, _)| name.starts_with(runtime));
        for ((_, starts), folder) in runtimes.zip(file.parent()) {
            for name in self.host.list(folder).iter().filter(|name| starts_with_any(name, starts)) {
                self.choose(name, &folder.join(name))?;
                self.add_for(&folder.join(name), None)?;
            }
        }
        Ok(())
    }
}

/// A toolkit's stub, as of cuBLAS, stands for a library that the node must have. The folder's name
/// tells, since a stub of libcuda is often copied in among real libraries.
fn is_driver(name: &str, path: Option<&Utf8PathBuf>) -> bool {
    let is_stub = |path: &Utf8PathBuf| path.parent().is_some_and(cuda::is_named_stubs);
    let mut drivers = Platform::ALL.iter().flat_map(|platform| platform.driver_libraries());
    drivers.any(|start| name.starts_with(start)) || path.is_some_and(is_stub)
}

fn starts_with_any(name: &str, starts: &str) -> bool {
    starts.split(' ').any(|start| name.starts_with(start))
}
