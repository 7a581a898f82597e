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

/// Where a run lists the headers that it read: a depfile from nvcc, and one to a line from clang.
const HEADER_LIST: &str = "headers";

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
            let depfile = ["-MD", "-MF", HEADER_LIST].map(for_host);
            let output =
                self.compile(host, scratch.path(), if self.is_nvcc { &depfile } else { &[] })?;
            self.watch(host, scratch.path());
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
            Ok(Err(output.stderr + &output.stdout))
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
        let output = self.compile(host, scratch.path(), &[dry_run.to_owned()])?;
        let folder = scratch.path().to_string_lossy();
        let is_fleeting = |word: &&str| {
            word.contains(&*folder) || word.contains("tmpxft_") || word.contains("-cuid=")
        };
        let mut hasher = DefaultHasher::new();
        let words = output.stderr.split_whitespace().filter(|word| !is_fleeting(word));
        words.for_each(|word| word.hash(&mut hasher));
        Ok(hasher.finish())
    }

    fn compile(self, host: &Host, scratch: &Path, flags: &[String]) -> Result<Output> {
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
        let command =
            Command::new(&self.command[0]).args(args).args(flags).args([&name, "-o", "trial"]);
        let command = command.folder(scratch).steady();
        if self.is_nvcc {
            // It keeps its TMPDIR, since it hands the names of files there to a shell.
            return host.run(&command);
        }
        // Unlike -H, this also lists the headers that clang includes unasked.
        let command =
            command.var("CC_PRINT_HEADERS", "1").var("CC_PRINT_HEADERS_FILE", HEADER_LIST);
        host.run(&command.var("TMPDIR", &folder))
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
    fn watch(self, host: &Host, scratch: &Path) {
        identify::watch_named_files(host, self.command.iter().chain(self.tools));
        let list = fs::read_to_string(scratch.join(HEADER_LIST)).unwrap_or_default();
        let named: BTreeSet<String> = match self.is_nvcc {
            true => {
                let unescape =
                    |word: &str| word.replace('\0', " ").replace("$$", "$").replace("\\#", "#");
                list.replace("\\ ", "\0").split_ascii_whitespace().map(unescape).collect()
            }
            false => list.lines().map(String::from).collect(),
        };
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
        let verbose = if self.is_nvcc { for_host("-v") } else { "-v".to_owned() };
        let said = self.compile(host, scratch.path(), &[verbose])?.stderr;
        let (listed, absent) =
            (diagnostics::include_dirs(&said), diagnostics::absent_include_dirs(&said));
        for folder in listed.chain(absent).filter(|folder| folder.starts_with('/')) {
            host.metadata(&Utf8Path::new(folder).join(header));
        }
        Ok(())
    }
}
