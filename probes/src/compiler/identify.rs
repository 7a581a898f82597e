//! Asking a program what compiler it is, where it looks and what it starts.

use std::hash::{DefaultHasher, Hash, Hasher};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::{Compiler, Dialect, Family, diagnostics, names};
use crate::host::{Command, Output};
use crate::search::each;
use crate::{Host, Result, Triple, Verdict, Version, macro_value};

/// A compiler as it will be called.
#[derive(Debug, Clone, Copy)]
pub struct Invocation<'a> {
    pub path: &'a Utf8Path,
    /// These become part of the compiler.
    pub args: &'a [String],
    pub dialect: Dialect,
    /// These only shape the answer.
    pub flags: &'a [String],
    pub link_flags: &'a [String],
}

/// The CPU that each set of predefined macros stands for. They follow flags such as `-m32`, which
/// gcc's own account of its target does not.
const CPU_MACROS: &[(&[&str], &str)] = &[
    (&["__x86_64__"], "x86_64"),
    (&["__i386__"], "i686"),
    (&["__aarch64__", "__AARCH64EB__"], "aarch64_be"),
    (&["__aarch64__"], "aarch64"),
    (&["__powerpc64__", "__LITTLE_ENDIAN__"], "powerpc64le"),
    (&["__powerpc64__"], "powerpc64"),
];

/// Preprocesses an empty file while the driver lists the jobs of a link without running them.
pub fn identify(host: &Host, invocation: Invocation) -> Result<Verdict<Compiler>> {
    let Invocation { path, args, dialect, flags, link_flags } = invocation;
    host.remember(&format!("compiler {invocation:?}"), |host| {
        // Flags such as -MD and -save-temps write into the current folder.
        let scratch = host.scratch()?;
        let start = Command::new(path).args(args).args(flags).folder(scratch.path());
        let input = ["-x", dialect.name(), "/dev/null"];
        let preprocess = start.clone().args(["-w", "-E", "-dD", "-v"]).args(input);
        let dry_link = start.args(["-###"]).args(input).args(["-x", "none"]).args(link_flags);
        let mut outputs = each(&[preprocess, dry_link], |command| diagnostics::run(host, command))?;
        let (jobs, output) = (outputs.remove(1), outputs.remove(0));
        watch_named_files(host, args.iter().chain(flags).chain(link_flags));
        if host.is_script(path) {
            host.note_script(path, digest_of_jobs(&jobs.stderr, &scratch.path().to_string_lossy()));
        }
        // A compiler that failed has not said which of its parts is missing.
        Ok(describe(host, invocation, &output, &jobs.stderr).inspect_err(|_| host.mark_volatile()))
    })
}

/// The names of scratch and temporary files differ from run to run, and are left out.
fn digest_of_jobs(jobs: &str, scratch: &str) -> u64 {
    let is_temporary = |word: &String| {
        word.contains(scratch)
            || [".o", ".s", ".res", ".bc", ".dwo"].iter().any(|it| word.ends_with(it))
    };
    let words = diagnostics::jobs(jobs).flatten();
    let mut hasher = DefaultHasher::new();
    words.filter(|word| !is_temporary(word)).for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}

fn describe(host: &Host, invocation: Invocation, output: &Output, jobs: &str) -> Verdict<Compiler> {
    let (Some((family, version)), true) = (release(&output.stdout), output.succeeded()) else {
        let said = output.stderr.lines().find(|line| diagnostics::is_error(line));
        let said = said.or(output.stderr.lines().next_back().filter(|_| !output.succeeded()));
        let said = said.unwrap_or("it printed no macros of gcc or clang");
        return Err(format!("it does not preprocess {}: {said}", invocation.dialect.name()));
    };
    let field = |prefix| output.stderr.lines().find_map(|line| line.strip_prefix(prefix));
    let jobs: Vec<Vec<String>> = diagnostics::jobs(jobs).collect();
    let job_with = |word: &str| jobs.iter().find(|job| job.iter().any(|own| own == word));
    let compile = job_with("/dev/null").map_or(&[][..], |job| job);
    let link = jobs.last().filter(|job| *job != compile).map_or(&[][..], |job| job);
    let own_folders: Vec<Utf8PathBuf> = field("COMPILER_PATH=")
        .into_iter()
        .flat_map(|list| list.split(':'))
        .map(Into::into)
        .collect();
    let program = |name: &str| match name.contains('/') {
        true => host.resolve(name.into()),
        false => host.which_in(name, &own_folders).or_else(|| host.which(name)),
    };

    let stated = field("Target: ").map_or_else(Triple::native, Triple::new);
    let backend = compile.first().and_then(|name| program(name));
    let driver = match (family, invocation.dialect) {
        (Family::Gcc, _) => field("COLLECT_GCC=").and_then(|name| host.which(name)),
        (Family::Clang, Dialect::C) => backend.clone(),
        (Family::Clang, Dialect::Cxx) => {
            let beside = backend.as_ref().map(|clang| clang.with_file_name("clang++"));
            beside.filter(|path| host.is_program(path))
        }
    };
    let mut programs = jobs.iter().filter_map(|job| job.first());
    let assembler = programs.find(|name| names::is_tool(name, "as")).and_then(|name| program(name));
    let linker = link.first().and_then(|name| {
        if !name.ends_with("collect2") {
            return program(name);
        }
        let flavour = link.iter().rev().find_map(|word| word.strip_prefix("-fuse-ld="));
        let name = flavour.map_or("ld".to_owned(), |flavour| format!("ld.{flavour}"));
        let is_cross = stated.cpu() != Triple::native().cpu();
        let on_path = if is_cross { format!("{stated}-{name}") } else { name.clone() };
        host.which_in(&name, &own_folders).or_else(|| host.which(&on_path))
    });
    watch_hidden_inputs(host, output);

    let includes = diagnostics::include_dirs(&output.stderr);
    let libraries = link.iter().filter_map(|word| word.strip_prefix("-L"));
    let sysroot = compile.iter().skip_while(|word| *word != "-isysroot").nth(1);
    Ok(Compiler {
        path: invocation.path.to_owned(),
        args: invocation.args.to_vec(),
        family,
        version,
        triple: match cpu(&output.stdout) {
            Some(cpu) if cpu != stated.cpu() => stated.with_cpu(cpu),
            _ => stated,
        },
        driver: driver.unwrap_or_else(|| invocation.path.to_owned()),
        backend,
        assembler,
        linker,
        sysroot: sysroot
            .and_then(|folder| host.resolve(folder.as_ref()))
            .filter(|root| root != "/"),
        include_dirs: folders(host, includes),
        library_dirs: folders(host, libraries),
    })
}

fn release(macros: &str) -> Option<(Family, Version)> {
    let version = |names: [&str; 3]| {
        let parts: Option<Vec<_>> = names.iter().map(|name| macro_value(macros, name)).collect();
        Version::leading(&parts?.join("."))
    };
    let clang = version(["__clang_major__", "__clang_minor__", "__clang_patchlevel__"]);
    let gcc = || version(["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"]);
    clang.map(|version| (Family::Clang, version)).or_else(|| Some((Family::Gcc, gcc()?)))
}

/// A macro that is 1 when compiling for this CPU.
pub(super) fn macro_of_cpu(cpu: &str) -> Option<&'static str> {
    CPU_MACROS.iter().find(|(_, known)| *known == cpu).map(|(names, _)| names[0])
}

fn cpu(macros: &str) -> Option<&'static str> {
    let defines = |names: &[&str]| names.iter().all(|name| macro_value(macros, name).is_some());
    CPU_MACROS.iter().find(|(names, _)| defines(names)).map(|(_, cpu)| *cpu)
}

fn folders<'a>(host: &Host, listed: impl Iterator<Item = &'a str>) -> Vec<Utf8PathBuf> {
    let absolute = listed.map(Utf8Path::new).filter(|folder| folder.is_absolute());
    absolute.filter_map(|folder| host.resolve(folder)).unique().collect()
}

/// Puts on the trail what the compiler read or missed unasked: forced headers, configuration
/// files and include folders that do not exist yet.
fn watch_hidden_inputs(host: &Host, output: &Output) {
    let entered = output.stdout.lines().filter(|line| line.starts_with("# "));
    let entered = entered.filter_map(|line| line.split('"').nth(1));
    let quoted = entered.chain(diagnostics::absent_include_dirs(&output.stderr));
    let configurations = output.stderr.lines().filter_map(|line| {
        line.strip_prefix("Configuration file: ").or(line.strip_prefix("Reading specs from "))
    });
    for path in quoted.chain(configurations) {
        if path.starts_with('/') && path != "/dev/null" {
            host.metadata(path.into());
        }
    }
}

/// Puts on the trail the files and folders that flags name, such as `@/etc/flags` or `-L/opt/lib`.
pub(super) fn watch_named_files<'a>(host: &Host, flags: impl IntoIterator<Item = &'a String>) {
    for part in flags.into_iter().flat_map(|flag| flag.split([',', '='])) {
        let path = ["@", "-I", "-L", "-B", "-T"].iter().find_map(|flag| part.strip_prefix(flag));
        let path = path.unwrap_or(part);
        if path.starts_with('/') {
            host.metadata(path.into());
        }
    }
}
