//! Building with Ninja, until the record shows that the result is current.

use std::io::Write;
use std::time::Duration;

use camino::Utf8PathBuf;
use offconf_probes::Host;
use offconf_probes::host::{Environment, Stamp, attend};

use crate::build_dir::freshness::{Cause, Freshness, Goal, Ninja};
use crate::build_dir::{BuildDir, Configured, Lock};
use crate::error::{Error, Result, say};
use crate::write::environment::notes;

/// A file that changes during every round is no reason to build for ever.
const MOST_ROUNDS: usize = 3;

impl Configured {
    /// Makes `goal` safe to use for as long as the lock is held. It is built first if `build` is
    /// set and this node can build; what is stale after that is refused.
    pub fn prepare(&mut self, goal: &Goal, build: bool) -> Result<Lock> {
        if build && self.can_build() {
            self.build(goal, &[])?;
        }
        let lock = self.dir.share_outputs()?;
        self.reload_if_replaced()?;
        match self.staleness(goal) {
            Some(stale) => Err(stale.into()),
            None => Ok(lock),
        }
    }

    /// Brings the configuration up to date and builds, with these further arguments for Ninja.
    pub fn build(&mut self, goal: &Goal, ninja_args: &[String]) -> Result<()> {
        let _lock = self.dir.lock_outputs()?;
        self.reload_if_replaced()?;
        self.require_same_tools()?;
        self.refresh()?;
        let mut freshness = Freshness::load(&self.dir);
        freshness.update(self, &[], Ninja::Idle)?;
        freshness.require_free_outputs(&self.dir)?;
        let targets = match goal {
            Goal::Targets(targets) => targets.as_slice(),
            Goal::Suites => &[],
        };
        let words = [ninja_args, targets].concat();
        let is_plain = |word: &String| ["all", "-v"].contains(&&**word) || word.starts_with("-j");
        if words.iter().all(is_plain) && freshness.has_nothing_to_do(&self.dir) {
            let _ = writeln!(std::io::stdout(), "offconf: no work to do.");
        } else if !self.run_rounds(&mut freshness, &words)? {
            return Err(Error::new("the build failed"));
        }
        match goal {
            Goal::Targets(_) => Ok(()),
            Goal::Suites => self.build_the_rest(&mut freshness, ninja_args),
        }
    }

    /// Any test may run any output. One that does not build fails only the tests that do.
    fn build_the_rest(&mut self, freshness: &mut Freshness, ninja_args: &[String]) -> Result<()> {
        // With a source dated in the future, Ninja makes a library again that `all` rests on too.
        let words = [ninja_args, &["-k0", "all"].map(String::from), freshness.unbuilt()].concat();
        if freshness.unbuilt().is_empty() || self.run_rounds(freshness, &words)? {
            return Ok(());
        }
        let missing = freshness.unbuilt().join(", ");
        say(format_args!("warning: the tests must do without what could not be built: {missing}"));
        freshness.remove_unbuilt(&self.dir)?;
        freshness.update(self, &[], Ninja::Idle).map(drop)
    }

    /// Runs Ninja, and again if an input changed while it ran. Says whether it succeeded.
    fn run_rounds(&mut self, freshness: &mut Freshness, words: &[String]) -> Result<bool> {
        for round in 1..=MOST_ROUNDS {
            let has_succeeded = self.run_ninja(words)?;
            if !Freshness::has_news(&self.dir) {
                return Ok(has_succeeded);
            }
            self.reload_if_replaced()?;
            let cause = freshness.update(self, words, Ninja::Idle)?;
            let Some(cause) = cause.filter(|cause| has_succeeded && cause.may_escape_ninja())
            else {
                return Ok(has_succeeded);
            };
            if round == MOST_ROUNDS {
                say(format_args!("warning: the build is stale already: {cause}"));
            } else {
                say(format_args!("note: building again, as {cause}"));
                self.wait_out_the_second(&cause);
            }
        }
        Ok(true)
    }

    /// Where times are whole seconds, a command must begin in a later one than its input changed in.
    fn wait_out_the_second(&self, cause: &Cause) {
        if let Cause::Changed(file) = cause
            && Stamp::at(&self.dir.path.join(file)).is_some_and(|stamp| stamp.has_whole_seconds())
        {
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    /// Has Ninja print the targets that nothing else needs.
    pub fn list_targets(&mut self) -> Result<()> {
        self.refresh()?;
        self.run_ninja(&["-t", "targets"].map(String::from)).map(drop)
    }

    fn run_ninja(&self, words: &[String]) -> Result<bool> {
        let ninja = self.ninja()?;
        // The `clean` target starts Ninja by its name, and an editor's own is on no PATH.
        let mut environment = Environment::current();
        if let (None, Some(folder)) =
            (Host::new(environment.clone()).which("ninja"), ninja.parent())
        {
            let path = environment.get("PATH").map(|path| path + ":").unwrap_or_default();
            environment.set("PATH", Some(&(path + folder.as_str())));
        }
        let job = duct::cmd(ninja.as_std_path(), words)
            .dir(&self.dir.path)
            .env(Lock::INHERITED, &self.dir.path)
            .full_env(environment.iter());
        Ok(attend(&job).map_err(|error| Error::io("run", &ninja, error))? == 0)
    }

    /// The last step of a Ninja build. Under `offconf build` it leaves the work to that.
    pub fn record_build(dir: BuildDir) -> Result<()> {
        let done = dir.path.join(notes::RECORDED);
        if !Lock::is_inherited(&dir) {
            let configured = Configured::load(dir)?;
            // The Ninja file of a moved tree still builds from the old one.
            if configured.saved.build == configured.dir.path
                && let Some(cause) =
                    Freshness::load(&configured.dir).update(&configured, &[], Ninja::Running)?
            {
                say(format_args!("warning: the build is stale, as {cause}; build again"));
            }
        }
        std::fs::write(&done, "").map_err(|error| Error::io("write", &done, error))
    }

    /// The chosen Ninja, or else the one on PATH now or at configure time.
    pub fn ninja(&self) -> Result<Utf8PathBuf> {
        let chosen = self.saved.choices.values.get("ninja").map(|choice| &choice.value);
        let names = match chosen.filter(|name| !name.is_empty()) {
            Some(name) => vec![name.as_str()],
            None => vec!["ninja", "ninja-build"],
        };
        let mut hosts =
            [Environment::current(), self.saved.environment()].map(Host::new).into_iter();
        hosts.find_map(|host| names.iter().find_map(|name| host.which(name))).ok_or_else(|| {
            Error::new(format!("`{}` was not found", names[0]))
                .help("install Ninja 1.10 or later, or configure with -Dninja=PROGRAM")
        })
    }
}
