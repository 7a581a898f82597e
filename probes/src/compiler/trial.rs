//! Compiling one small source to show that a command works, and remembering how it ended.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};

use super::nvcc::for_host;
use super::{diagnostics, identify, names};
use crate::cuda::{FALLBACK_HEADER, TREE_FOLDER, Toolkit};
use crate::host::{Command, Output};
use crate::{Error, Host, Result, Verdict};

#[derive(Debug, Clone, Copy, Default)]
pub struct Trial<'a> {
    /// The compiler and its flags. The source and `-o` are added.
    pub command: &'a [String],
    /// The source's suffix, which says what language it is.
    pub suffix: &'a str,
    pub source: &'a str,
    /// The programs and files that the outcome rests on, apart from headers.
    pub tools: &'a [String],
    /// The toolkit that a clang's `--cuda-path` stands for. What the build directory will hold of
    /// it is made beside the source, since a trial comes before that directory is written.
    pub toolkit: Option<&'a Toolkit>,
    pub is_nvcc: bool,
}

impl Trial<'_> {
    /// The error is all that the compiler said.
    pub fn run(self, host: &Host) -> Result<Verdict<()>> {
        let Trial { command, suffix, source, toolkit, .. } = self;
        let folders = toolkit.map(Toolkit::clang_folders);
        let jobs = self.jobs_of_scripts(host)?;
        host.remember(&format!("trial {command:?} {suffix} {source} {folders:?} {jobs}"), |host| {
            let scratch = host.scratch()?;
            // Fortran has no headers to list, and flang no such flag.
            let flag = if suffix == "f90" { "-w".to_owned() } else { self.for_preprocessor("-H") };
            let output = self.compile(host, scratch.path(), &flag)?;
            self.watch(host, scratch.path(), &output.stderr);
            if output.succeeded() {
                return Ok(Ok(()));
            }
            if let Some(header) = output.stderr.lines().find_map(diagnostics::missing_header) {
                self.watch_for(host, header)?;
            }
            // A crash may be this compiler's way to refuse, or the machine's doing.
            if output.stderr.lines().any(diagnostics::is_breakdown) {
                host.mark_volatile();
            }
            let said = diagnostics::messages(&output.stderr).chain(output.stdout.lines());
            Ok(Err(said.collect::<Vec<_>>().join("\n")))
        })
    }

    /// A script may read anything, so the jobs that it would run stand for it. Listing them takes
    /// far less time than running them. It is 0 if no script has a part.
    fn jobs_of_scripts(self, host: &Host) -> Result<u64> {
        let programs = self.command[..=names::position(self.command)].iter().chain(self.tools);
        if !programs.into_iter().any(|it| it.starts_with('/') && host.is_script(it.as_ref())) {
            return Ok(0);
        }
        host.mark_volatile();
        let scratch = host.scratch()?;
        let dry_run = if self.is_nvcc { "--dryrun" } else { "-###" };
        let output = self.compile(host, scratch.path(), dry_run)?;
        let folder = scratch.path().to_string_lossy();
        let is_fleeting = |word: &&str| {
            word.contains(&*folder) || word.contains("tmpxft_") || word.contains("-cuid=")
        };
        let mut hasher = DefaultHasher::new();
        let words = output.stderr.split_whitespace().filter(|word| !is_fleeting(word));
        words.for_each(|word| word.hash(&mut hasher));
        Ok(hasher.finish())
    }

    fn for_preprocessor(self, flag: &str) -> String {
        if self.is_nvcc { for_host(flag) } else { flag.to_owned() }
    }

    fn compile(self, host: &Host, scratch: &Path, flag: &str) -> Result<Output> {
        let (folder, name) = (scratch.to_string_lossy(), format!("trial.{}", self.suffix));
        self.write_files(scratch, &name).map_err(|error| Error::Scratch {
            path: folder.as_ref().into(),
            reason: error.to_string(),
        })?;
        let has_tree = self.toolkit.is_some_and(|toolkit| !toolkit.suits_clang);
        let args = self.command[1..].iter().map(|word| {
            match has_tree && word.starts_with("--cuda-path=") && word.ends_with(TREE_FOLDER) {
                true => format!("--cuda-path={folder}/{TREE_FOLDER}"),
                false => word.clone(),
            }
        });
        let command = Command::new(&self.command[0]).args(args).args([flag, &name, "-o", "trial"]);
        let command = command.folder(scratch).steady();
        // nvcc hands the names of its temporary files to a shell, and they show by their start.
        host.run(&if self.is_nvcc { command } else { command.var("TMPDIR", &folder) })
    }

    fn write_files(self, scratch: &Path, name: &str) -> io::Result<()> {
        fs::write(scratch.join(name), self.source)?;
        let Some(toolkit) = self.toolkit else { return Ok(()) };
        let header = scratch.join(FALLBACK_HEADER);
        fs::create_dir_all(header.parent().unwrap_or(scratch))?;
        fs::write(header, "")?;
        toolkit.make_tree(&scratch.join(TREE_FOLDER))
    }

    /// Puts on the trail what was read. A header that is installed later changes one of the folders.
    fn watch(self, host: &Host, scratch: &Path, stderr: &str) {
        identify::watch_named_files(host, self.command.iter().chain(self.tools));
        let named: BTreeSet<_> = stderr.lines().filter_map(diagnostics::included).collect();
        let real = named.iter().filter_map(|header| scratch.join(header).canonicalize().ok());
        let lasting = real.filter(|header| !header.starts_with(scratch));
        let headers: Vec<_> = lasting.flat_map(Utf8PathBuf::try_from).collect();
        let folders: BTreeSet<&Utf8Path> = headers.iter().filter_map(|it| it.parent()).collect();
        for header in &headers {
            host.metadata(header);
        }
        for folder in folders {
            host.stamp_folder(folder);
        }
    }

    /// Puts on the trail each place where a header was looked for in vain.
    fn watch_for(self, host: &Host, header: &str) -> Result<()> {
        let scratch = host.scratch()?;
        let said = self.compile(host, scratch.path(), &self.for_preprocessor("-v"))?.stderr;
        let absent = said.lines().filter(|line| line.starts_with("ignoring nonexistent"));
        let absent = absent.filter_map(|line| line.split('"').nth(1));
        let listed = said.lines().skip_while(|line| !line.starts_with("#include <...>"));
        let listed = listed.skip(1).map_while(|line| line.strip_prefix(' '));
        for folder in listed.chain(absent).filter(|folder| folder.starts_with('/')) {
            host.metadata(&Utf8Path::new(folder).join(header));
        }
        Ok(())
    }
}
