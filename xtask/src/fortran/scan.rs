//! Finding the modules that one source makes and uses, and the files that it includes.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::declarations::{self, Declaration};
use super::flags::{Form, Reading, searched_folders};
use super::{ninja_name, statements};
use crate::error::{Error, Result};
use crate::languages::FortranFamily;

/// Modules are named by their files, without a folder.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Scan {
    pub makes: BTreeSet<String>,
    pub uses: BTreeSet<String>,
    pub includes: BTreeSet<String>,
}

struct Scanner<'a> {
    compiler: FortranFamily,
    reading: Reading,
    build: &'a Utf8Path,
    /// Where an included file may lie, if not beside the one that includes it.
    folders: Vec<Utf8PathBuf>,
    /// The module that is being read.
    module: Option<String>,
    scan: Scan,
}

/// Where the scan of an object's source is kept.
pub fn file_for(object: &str) -> String {
    format!("{object}.scan")
}

/// `command` is the compiler with its flags. This runs in `build`.
pub fn run(
    source: &Utf8Path,
    compiler: FortranFamily,
    command: &[String],
    build: &Utf8Path,
) -> Result<Scan> {
    let reading = Reading::of(source, command);
    let searched = searched_folders(command).into_iter().map(Utf8PathBuf::from);
    let folders = source.parent().map(Utf8Path::to_owned).into_iter().chain(searched).collect();
    let mut scanner =
        Scanner { compiler, reading, build, folders, module: None, scan: Scan::default() };
    let text = match compiler {
        FortranFamily::Gnu if !reading.is_preprocessed => read(source)?,
        FortranFamily::Gnu => preprocess(source, command, "-cpp")?,
        // Flang obeys directives in every source, and what it prints is in free form.
        FortranFamily::Flang => {
            scanner.add_headers(source)?;
            scanner.reading.form = Form::Free;
            preprocess(source, command, if reading.is_preprocessed { "-cpp" } else { "-nocpp" })?
        }
    };
    for file in text.lines().filter_map(marked_file).filter(|file| file.is_file()) {
        scanner.add_include(&file);
    }
    scanner.add_text(&text, source)?;
    let mut scan = scanner.scan;
    scan.includes.remove(&ninja_name(source, build));
    scan.uses.retain(|file| !scan.makes.contains(file));
    Ok(scan)
}

impl Scanner<'_> {
    fn add_text(&mut self, text: &str, file: &Utf8Path) -> Result<()> {
        let mut previous = None;
        for statement in &statements::split(text, self.reading) {
            match declarations::read(statement, previous) {
                Some(Declaration::Module(name)) => {
                    self.scan.makes.insert(format!("{name}.mod"));
                    self.module = Some(name);
                }
                Some(Declaration::Submodule { ancestor, parent, name }) => {
                    let above = self.for_submodules(&ancestor, parent.as_deref());
                    self.scan.uses.extend([above, format!("{ancestor}.mod")]);
                    self.scan.makes.insert(self.for_submodules(&ancestor, Some(&name)));
                    self.module = None;
                }
                Some(Declaration::SeparateProcedure) => {
                    let made = self.module.as_ref().map(|name| self.for_submodules(name, None));
                    self.scan.makes.extend(made);
                }
                Some(Declaration::Use(name)) => _ = self.scan.uses.insert(format!("{name}.mod")),
                Some(Declaration::Include(name)) => {
                    if let Some(found) = self.find(&name, file)
                        && self.add_include(&found)
                    {
                        self.add_text(&read(&found)?, &found)?;
                    }
                }
                None => {}
            }
            previous = Some(statement);
        }
        Ok(())
    }

    /// The file that the submodules of a module, or of a submodule of it, are compiled against.
    fn for_submodules(&self, module: &str, submodule: Option<&str>) -> String {
        match (self.compiler, submodule) {
            (FortranFamily::Gnu, None) => format!("{module}.smod"),
            (FortranFamily::Gnu, Some(name)) => format!("{module}@{name}.smod"),
            (FortranFamily::Flang, None) => format!("{module}.mod"),
            (FortranFamily::Flang, Some(name)) => format!("{module}-{name}.mod"),
        }
    }

    /// Follows every `#include` and `INCLUDE`, since flang marks no file that holds only macros.
    fn add_headers(&mut self, file: &Utf8Path) -> Result<()> {
        for line in read(file)?.lines() {
            let line = line.trim_start_matches(['#', ' ', '\t']);
            let Some((keyword, rest)) = line.split_once(['"', '\'', '<']) else { continue };
            let name = rest.split(['"', '\'', '>']).next().unwrap_or_default();
            if keyword.trim_end().eq_ignore_ascii_case("include")
                && let Some(found) = self.find(name, file)
                && self.add_include(&found)
            {
                self.add_headers(&found)?;
            }
        }
        Ok(())
    }

    /// One that is in none of the folders is the compiler's own, or the compiler will say so.
    fn find(&self, name: &str, includer: &Utf8Path) -> Option<Utf8PathBuf> {
        let (beside, searched) = (includer.parent(), self.folders.iter().map(AsRef::as_ref));
        let folders: Vec<&Utf8Path> = match self.compiler {
            FortranFamily::Gnu => searched.chain(beside).collect(),
            FortranFamily::Flang => beside.into_iter().chain(searched).collect(),
        };
        folders.iter().chain([&self.build]).map(|it| it.join(name)).find(|path| path.is_file())
    }

    /// Says whether the file is new.
    fn add_include(&mut self, file: &Utf8Path) -> bool {
        self.scan.includes.insert(ninja_name(file, self.build))
    }
}

fn read(file: &Utf8Path) -> Result<String> {
    let bytes = std::fs::read(file).map_err(|error| Error::io("read", file, error))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn preprocess(source: &Utf8Path, command: &[String], mode: &str) -> Result<String> {
    let (program, flags) = command.split_first().ok_or(Error::usage("no compiler is given"))?;
    let args = flags.iter().map(String::as_str).chain([mode, "-E", source.as_str()]);
    let run = duct::cmd(program, args).stdout_capture().stderr_capture().unchecked().run();
    let output = run.map_err(|error| Error::io("run", program, error))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(format!("cannot preprocess {source}:\n{}", said.trim_end())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The file that a preprocessor names in `# 1 "FILE"` or `#line "FILE" 1`.
fn marked_file(line: &str) -> Option<Utf8PathBuf> {
    let (_, rest) = line.strip_prefix('#')?.split_once('"')?;
    Some(rest.rsplit_once('"')?.0.into())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// What the text makes, and after `<` what it uses.
    fn check(name: &str, flags: &str, text: &str, expected: &str) {
        let folder = tempfile::tempdir().unwrap();
        let build = Utf8Path::from_path(folder.path()).unwrap();
        std::fs::write(build.join(name), text).unwrap();
        let command = flags.split(' ').map(String::from).collect_vec();
        let scan = run(&build.join(name), FortranFamily::Gnu, &command, build).unwrap();
        let found = format!("{} < {}", scan.makes.iter().join(" "), scan.uses.iter().join(" "));
        assert_eq!(found, expected, "{text}");
    }

    #[test]
    fn reads_free_form() {
        let text = "\u{feff}MODULE Procedures ! use no1\r\n use a; use :: b, only: x\n\
            use, intrinsic :: iso_c_binding\n use, non_intrinsic :: c\n use &\n ! note\n &d&\n &e\n\
            !$ use omp\n interface g\n module procedure p\n end interface\n contains\n\
            subroutine p\n user = 1; print *, 'it''s; use no2 &\n &; use no3'\n used: do\n";
        check("a.f90", "", text, "procedures.mod < a.mod b.mod c.mod de.mod");
        check("a.f90", "-fopenmp", "!$ use omp\n!$omp use no\n", " < omp.mod");
    }

    #[test]
    fn reads_fixed_form() {
        let text = format!(
            "C     USE NO1\n      MOD ULE M\n      USE\n*\n     1 A\n\tUSE\n\t1B\n\
             {:72}D\nc$    USE OMP\n",
            "   10 USE C"
        );
        check("a.f", "", &text, "m.mod < a.mod b.mod c.mod");
        let flags = "-ffixed-form -ffixed-line-length-none -fopenmp";
        check("a.f90", flags, &text, "m.mod < a.mod b.mod cd.mod omp.mod");
    }

    #[test]
    fn reads_submodules() {
        let text = "module m\n interface\n pure real(8) module function f(x)\n";
        check("a.f90", "", text, "m.mod m.smod < ");
        let text = "submodule (m : s) t\n contains\n module subroutine f\n end subroutine\n\
            module procedure g\n";
        check("a.f90", "", text, "m@t.smod < m.mod m@s.smod");
    }
}
