//! Reading what gcc, clang, nvcc and their linkers print under `-v`.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_cmake::paths;
use offconf_cmake::project::toolchain::machine::Linker;
use offconf_probes::Host;

/// What starts the line in which each linker gives its release, and CMake's name for it.
const LINKERS: &[(&str, &str)] =
    &[("GNU ld ", "GNU"), ("GNU gold ", "GNUgold"), ("LLD ", "LLD"), ("mold ", "MOLD")];

pub struct Verbose<'a> {
    said: &'a str,
    /// The commands that gcc or clang ran.
    jobs: Vec<Vec<String>>,
    /// The linker's own command line. It is empty if nothing was linked.
    link: Vec<String>,
}

impl<'a> Verbose<'a> {
    pub fn new(said: &'a str) -> Verbose<'a> {
        let commands = said.lines().filter(|line| line.contains(" -o ") && !line.starts_with("#$"));
        let jobs: Vec<_> = commands.filter_map(shlex::split).collect();
        let is_linker = |program: &str| {
            let name = program.rsplit('/').next().unwrap_or(program);
            name.split(['-', '.']).any(|part| ["ld", "mold", "collect2", "wild"].contains(&part))
        };
        let link = jobs.iter().rfind(|job| is_linker(&job[0])).cloned().unwrap_or_default();
        Verbose { said, jobs, link }
    }

    /// The programs that were started, by their absolute paths.
    pub fn programs(&self, host: &Host) -> Vec<String> {
        let of_nvcc = self.nvcc_jobs().filter_map(|job| self.on_nvccs_path(host, job.first()?));
        let started = self.jobs.iter().filter_map(|job| host.which(&job[0])).chain(of_nvcc);
        started.filter(|path| !path.ends_with("rm")).map(String::from).unique().collect()
    }

    /// What was read or missed unasked: start files, configuration, and folders that do not exist.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let said = self.said.lines().filter_map(|line| {
            let missing = line.strip_prefix("ignoring nonexistent directory ");
            missing
                .map(|quoted| quoted.trim_matches('"'))
                .or(line.strip_prefix("Configuration file: "))
                .or(line.strip_prefix("Reading specs from "))
                .or(line.strip_prefix("Selected GCC installation: "))
        });
        let linked =
            self.link.iter().map(String::as_str).filter(|word| Utf8Path::new(word).is_file());
        said.chain(linked).filter(|path| path.starts_with('/'))
    }

    pub fn include_dirs(&self) -> Vec<String> {
        // The host's list comes after that of each GPU.
        let last = self.said.rsplit_once("#include <...>").map_or("", |(_, list)| list);
        tidy(last.lines().skip(1).map_while(|line| line.strip_prefix(' ')))
    }

    pub fn link_dirs(&self) -> Vec<String> {
        tidy(self.link.iter().filter_map(|word| word.strip_prefix("-L")))
    }

    /// Those that another language's linker may be given. The unwinder and clang's runtimes are
    /// each driver's own business.
    pub fn link_libraries(&self) -> Vec<String> {
        let library = |word: &String| match word.strip_prefix("-l") {
            Some(name) => Some(name.to_owned()),
            None => (word.starts_with('/') && word.ends_with(".a")).then(|| word.clone()),
        };
        let is_drivers = |name: &String| name.contains("gcc_eh") || name.contains("clang_rt");
        self.link.iter().filter_map(library).filter(|name| !is_drivers(name)).collect()
    }

    pub fn linker(&self) -> Option<Linker> {
        let (id, rest) =
            self.said.lines().filter(|line| !line.contains(" -o ")).find_map(|line| {
                LINKERS.iter().find_map(|(start, id)| Some((*id, line.split_once(start)?.1)))
            })?;
        let after_vendor = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let words = after_vendor.map_or(rest, |(_, rest)| rest).split(' ');
        let mut releases = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let version = releases.next()?.split(|c: char| c != '.' && !c.is_ascii_digit()).next()?;
        Some(Linker {
            path: self.link.first()?.clone(),
            id,
            version: version.to_owned(),
            emulation: after(&self.link, "-m"),
        })
    }

    pub fn resource_dir(&self) -> Option<String> {
        self.jobs.iter().find_map(|job| after(job, "-resource-dir"))
    }

    fn nvcc_setting(&self, name: &str) -> Option<&str> {
        let mut settings = self.said.lines().filter_map(|line| line.strip_prefix("#$ "));
        settings.find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
    }

    fn nvcc_jobs(&self) -> impl Iterator<Item = Vec<String>> {
        let lines = self.said.lines().filter_map(|line| line.strip_prefix("#$ "));
        lines.filter_map(shlex::split).filter(|job| job.first().is_some_and(|it| !it.contains('=')))
    }

    fn on_nvccs_path(&self, host: &Host, program: &str) -> Option<Utf8PathBuf> {
        if program.starts_with('/') {
            return host.which(program);
        }
        let folders = self.nvcc_setting("PATH")?.split(':').filter(|it| it.starts_with('/'));
        let name = program.rsplit('/').next()?;
        let found = host.which_in(name, &folders.map(Into::into).collect::<Vec<_>>())?;
        tidy([found.as_str()]).pop().map(Into::into)
    }

    pub fn nvcc_root(&self) -> Option<String> {
        let beside = || Some(format!("{}/..", self.nvcc_setting("_HERE_")?));
        tidy([&*self.nvcc_setting("TOP").map(str::to_owned).or_else(beside)?]).pop()
    }

    /// The folders in settings such as `INCLUDES="-I/opt/cuda/include"`.
    pub fn nvcc_folders(&self, settings: &[&str]) -> Vec<String> {
        let words = settings.iter().filter_map(|name| shlex::split(self.nvcc_setting(name)?));
        let words: Vec<_> = words.flatten().collect();
        tidy(words.iter().map(|word| word.trim_start_matches("-I").trim_start_matches("-L")))
    }

    pub fn nvcc_host_linker(&self, host: &Host) -> Option<String> {
        let is_link = |job: &Vec<String>| job.iter().any(|word| word == "-Wl,--start-group");
        let job = self.nvcc_jobs().find(is_link).or_else(|| self.nvcc_jobs().last())?;
        self.on_nvccs_path(host, &job[0]).map(String::from)
    }

    pub fn nvcc_program(&self) -> Option<String> {
        tidy([&*format!("{}/nvcc", self.nvcc_setting("_HERE_")?)]).pop()
    }

    /// The first GPU that was compiled for: NVIDIA's by its number, and AMD's by its name.
    pub fn gpu(&self) -> Option<String> {
        if let Some(name) = self.nvcc_jobs().find_map(|job| after(&job, "-arch")) {
            return name.strip_prefix("compute_").map(str::to_owned);
        }
        self.jobs
            .iter()
            .filter_map(|job| after(job, "-target-cpu"))
            .find(|it| it.starts_with("gfx"))
    }

    pub fn rocm_root(&self) -> Option<String> {
        let found = self.said.lines().find_map(|it| it.strip_prefix("Found HIP installation: "))?;
        tidy([found.split(", version").next()?]).pop()
    }

    pub fn triple(&self) -> Option<String> {
        self.said.lines().find_map(|line| line.strip_prefix("Target: ")).map(str::to_owned)
    }
}

fn after(words: &[String], option: &str) -> Option<String> {
    words.iter().skip_while(|word| *word != option).nth(1).cloned()
}

/// The absolute ones, each once, with `..` taken out but links kept, as projects will spell them.
fn tidy<'a>(folders: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let absolute = folders.into_iter().filter(|folder| folder.starts_with('/'));
    absolute.map(|folder| paths::absolute(folder.as_bytes(), b"/").to_string()).unique().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_each_linker_by_what_it_says() {
        for (line, id, version) in [
            ("GNU ld (GNU Binutils for Debian) 2.40", "GNU", "2.40"),
            ("GNU ld version 2.35.2-43.el9", "GNU", "2.35.2"),
            ("GNU gold (GNU Binutils 2.40) 1.16", "GNUgold", "1.16"),
            ("Debian LLD 19.1.7 (compatible with GNU linkers)", "LLD", "19.1.7"),
            ("mold 2.30.0 (compatible with GNU ld)", "MOLD", "2.30.0"),
        ] {
            let said = format!(" \"/bin/x86_64-linux-gnu-ld\" -m elf -o a -L/a/../b -lc\n{line}\n");
            let verbose = Verbose::new(&said);
            let linker = verbose.linker().unwrap();
            assert_eq!((linker.id, &*linker.version), (id, version));
            assert_eq!(verbose.link_dirs(), ["/b"]);
        }
    }
}
