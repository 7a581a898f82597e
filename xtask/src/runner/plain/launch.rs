//! The command that a test has on this node, or what keeps it from starting.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_cmake::process::environment::Changes;
use offconf_probes::host::Environment;
use offconf_probes::libraries::elf;
use offconf_probes::{Host, Triple};
use rustc_hash::FxHashMap;

use super::child::Job;
use super::test::Test;

pub struct Launcher {
    host: Host,
    /// The node may keep the system's programs in other places than the build node does.
    is_away: bool,
    on_path: FxHashMap<String, Option<Utf8PathBuf>>,
}

/// The file that the first word of a test's command means: in its folders, or else on PATH.
pub fn locate(test: &Test) -> Option<Utf8PathBuf> {
    Launcher::new(false).locate(test, test.command.first()?)
}

impl Launcher {
    pub fn new(is_away: bool) -> Launcher {
        Launcher { host: Host::new(Environment::current()), is_away, on_path: FxHashMap::default() }
    }

    pub fn job(&mut self, test: &Test, mut variables: Changes) -> Result<Job, String> {
        require_files(test)?;
        let mut words = test.command.clone();
        self.drop_emulator(test, &mut words);
        if test.may_use_srun
            && self.host.var("SLURM_JOB_ID").is_some()
            && self.which("srun").is_some()
        {
            words[0] = "srun".to_owned();
            // Tests share the allocation, which may have fewer processors than one has ranks.
            variables.put(b"SLURM_OVERLAP=1");
            variables.put(b"SLURM_OVERCOMMIT=1");
        }
        let Some(first) = words.first_mut() else { return Err("it has no command".to_owned()) };
        match self.locate(test, first) {
            Some(program) => *first = program.into_string(),
            None => return Err(format!("its program {first} was not found")),
        }
        let mut job = Job::of(test, words, variables)?;
        if !test.needs.library_dirs.is_empty() {
            let folders = test.needs.library_dirs.iter().join(":");
            let given = |_: &[u8]| Some(std::env::var_os("LD_LIBRARY_PATH")?.into_encoded_bytes());
            let change = format!("LD_LIBRARY_PATH=path_list_prepend:{folders}");
            job.variables.modify(change.as_bytes(), given)?;
        }
        Ok(job)
    }

    /// A node that has the program's own CPU needs none.
    fn drop_emulator(&self, test: &Test, words: &mut Vec<String>) {
        let length = test.emulator.len();
        let is_emulated = |window: &[String]| length > 0 && window[..length] == test.emulator;
        let Some(at) = words.windows(length + 1).position(is_emulated) else { return };
        let cpu = elf::read_cpu(&self.host, Utf8Path::new(&words[at + length]));
        if cpu.is_some_and(|cpu| elf::check_cpu(&cpu, Triple::native().cpu()).is_ok()) {
            words.drain(at..at + length);
        }
    }

    fn locate(&mut self, test: &Test, word: &str) -> Option<Utf8PathBuf> {
        let mut near = [&test.folder, &test.home].into_iter().map(|folder| folder.join(word));
        if let Some(path) = near.find(|path| path.is_file()) {
            return Some(path);
        }
        match word.rsplit_once('/') {
            None => self.which(word),
            Some(("/bin" | "/usr/bin" | "/usr/local/bin", name)) if self.is_away => {
                self.which(name)
            }
            Some(_) => None,
        }
    }

    fn which(&mut self, name: &str) -> Option<Utf8PathBuf> {
        if !self.on_path.contains_key(name) {
            self.on_path.insert(name.to_owned(), self.host.which(name));
        }
        self.on_path[name].clone()
    }
}

fn require_files(test: &Test) -> Result<(), String> {
    if let Some(refusal) = &test.needs.refusal {
        return Err(refusal.clone());
    }
    if let Some(path) = test.needs.paths.iter().find(|path| !path.exists()) {
        return Err(format!("it needs {path}, which is neither in the bundle nor on this node"));
    }
    if !test.folder.is_dir() {
        return Err(format!("its working folder {} is missing", test.folder));
    }
    match test.required_files.iter().find(|file| !test.folder.join(file).exists()) {
        Some(file) => Err(format!("it requires {file}, which is missing")),
        None => Ok(()),
    }
}
