//! The compiler of the project's HIP sources: the first clang that is seen to work with ROCm.

use offconf_probes::compiler::gpu::{Kind, Reach};
use offconf_probes::compiler::names;
use offconf_probes::gpu::{Arch, Vendor};
use offconf_probes::libraries::Library;
use offconf_probes::llvm::{self, Clang};
use offconf_probes::{Candidate, Host, Search, Target, Verdict, hip};

use super::programs::{Bench, Programs};
use crate::error::Result;
use crate::facts::named;
use crate::languages::Language;
use crate::options::{Options, opt};

/// `standard` is the newest in use.
pub fn find(bench: Bench, standard: Option<&str>) -> Result<Verdict<Programs>> {
    let Bench { host, options, toolchain, .. } = bench;
    let words = named::command(host, options, opt::HIPCXX)?;
    let search = find_runtime(host, options, &toolchain.target, &words);
    let Some(runtime) = search.found() else {
        let absent = "no HIP runtime (libamdhip64 with its headers) was found; set -Drocm-root";
        return Ok(Err(search.fault().unwrap_or(absent).to_owned()));
    };
    if !words.is_empty() {
        return match named_clang(host, &words)? {
            Ok(clang) => attempt(bench, &clang, &words, runtime, standard),
            Err(reason) => {
                let (origin, name) = (options.origin(opt::HIPCXX), words.join(" "));
                Ok(Err(format!("{origin} names {name}, but {reason}")))
            }
        };
    }

    let mut clangs = Vec::new();
    let named: Vec<_> = bench.archs.iter().filter(|arch| arch.vendor() == Vendor::Amd).collect();
    let mut faults: Vec<String> = Vec::new();
    for candidate in hip::compilers(host, runtime)? {
        let Ok(clang) = llvm::identify(host, &candidate.path)? else { continue };
        if !named.iter().all(|arch| clang.knows(arch)) {
            clangs.push(clang);
            continue;
        }
        match attempt(bench, &clang, &[], runtime, standard)? {
            Ok(mut found) => {
                let first = faults.first().and_then(|fault| fault.split("; ").next());
                found.compiler.remedies.extend(first.map(|it| format!("it is taken because {it}")));
                return Ok(Ok(found));
            }
            Err(fault) => faults.push(fault),
        }
    }
    // With a clang that lacks a named architecture, the decisions say which and what has it.
    match (faults.into_iter().next(), clangs.first()) {
        (Some(fault), _) => Ok(Err(fault)),
        (None, Some(clang)) => attempt(bench, clang, &[], runtime, standard),
        (None, None) => Ok(Err("no clang was found; install one, or set -Dhipcxx".to_owned())),
    }
}

/// In `rocm-root`; else in `hsa-root` or around a named compiler, if there is one; else anywhere.
fn find_runtime(
    host: &Host,
    options: &Options,
    target: &Target,
    words: &[String],
) -> Search<Library> {
    let named = named::folders(options, opt::ROCM_ROOT);
    if named.is_empty() {
        let mut likely = named::folders(options, opt::HSA_ROOT);
        if let Some(compiler) =
            words.get(names::position(words)).and_then(|it| host.resolve(it.as_ref()))
        {
            let origin = options.origin(opt::HIPCXX).to_string();
            // ROCm's own clang is in lib/llvm/bin. A system's says nothing of which ROCm is meant.
            let above =
                compiler.ancestors().skip(2).take(3).filter(|it| !it.starts_with("/usr/lib"));
            let above = above.filter(|folder| !matches!(folder.as_str(), "/" | "/usr"));
            likely.extend(above.map(|folder| Candidate::new(folder, &origin)));
        }
        let search = if likely.is_empty() {
            Search::absent()
        } else {
            hip::find_runtime(host, target, &likely)
        };
        if search.found().is_some() {
            return search;
        }
    }
    hip::find_runtime(host, target, &named)
}

/// The clang that `words` are, or start.
fn named_clang(host: &Host, words: &[String]) -> Result<Verdict<Clang>> {
    let mut path = camino::Utf8PathBuf::from(&words[names::position(words)]);
    if names::is_tool(path.as_str(), "hipcc") {
        match hip::behind_hipcc(host, &path)? {
            Some(clang) => path = clang,
            None => return Ok(Err("it starts no clang for AMD's GPUs".to_owned())),
        }
    }
    Ok(llvm::identify(host, &path)?)
}

fn attempt(
    bench: Bench,
    clang: &Clang,
    words: &[String],
    runtime: &Library,
    standard: Option<&str>,
) -> Result<Verdict<Programs>> {
    let (host, target) = (bench.host, &bench.toolchain.target);
    let search = hip::find_bitcode(host, target, clang, runtime)?;
    let Some(bitcode) = search.found() else {
        return Ok(Err(match search.rejected.first() {
            Some(first) => format!(
                "{} has no use for {}: {}; name the clang that came with this ROCm with -Dhipcxx",
                clang.path, first.candidate.path, first.reason
            ),
            None => {
                "ROCm's device libraries were not found; install them, or set HIP_DEVICE_LIB_PATH"
                    .to_owned()
            }
        }));
    };
    let mut compiler = bench.clang(Kind::Hip, clang, words)?;
    if let Some(named) = words.get(names::position(words)) {
        compiler.path = named.into();
    }
    compiler.command.extend(hip::flags(clang, runtime, Some(bitcode)));
    compiler.tools.push(bitcode.folder.join("ocml.bc").into_string());
    if let Some(version) = hip::code_object(clang, runtime, Some(bitcode)) {
        compiler
            .remedies
            .push(format!("it writes code object {version}, the newest for this ROCm"));
    }
    let found = Programs {
        runtime: vec![runtime.path.clone()],
        include_flags: runtime.include_args().chain(["-D__HIP_PLATFORM_AMD__=1".into()]).collect(),
        trial_flags: bench.trial_flags(&compiler, Language::Hip, standard),
        bitcode: Some(bitcode.clone()),
        ..Programs::new(compiler)
    };

    let has = |arch: &Arch| !arch.is_generic() && clang.knows(arch) && bitcode.covers(arch);
    let mut flags = found.trial_flags.clone();
    flags.extend(bench.sample(has).map(|arch| format!("--offload-arch={arch}")));
    Ok(match found.compiler.prove(host, None, &flags, Reach::Headers)? {
        Ok(()) => Ok(found),
        Err(fault) => Err(found.refusal("compile a kernel", &fault)),
    })
}
