//! Joining separable device code: by nvcc in a step of its own, or by clang within the link.

use offconf_probes::Verdict;
use offconf_probes::compiler::gpu::Kind;
use offconf_probes::compiler::nvcc::{escape, for_host, is_lto_flag};

use super::gpu::{is_device_c, separable_flags};
use super::node::DeviceCode;
use super::parts::Parts;
use super::web::Web;
use crate::languages::Language;
use crate::options::opt;
use crate::project::{DeviceLink, LinkItem};

/// The step that `parts` need, if any, and the targets whose code it takes.
///
/// Code that one of the libraries has linked already stays out. With a second copy, the kernels of
/// the first would not be registered, and would fail to start.
pub fn by_nvcc(
    web: &Web,
    parts: &Parts,
    object: String,
) -> Verdict<Option<(DeviceLink, Vec<usize>)>> {
    let libraries = parts.libraries.iter().map(|at| &web.nodes[*at]);
    let done: Vec<usize> =
        libraries.filter_map(|it| it.device_linked.get()).flatten().copied().collect();
    let is_open = |at: &&usize| !done.contains(at) && !web.nodes[**at].is_shared();
    let archives: Vec<usize> = parts.libraries.iter().filter(is_open).copied().collect();
    let held = &parts.held;

    let inside = archives.iter().flat_map(|at| web.loose_in(*at));
    let taken: Vec<usize> = held.iter().chain(&archives).copied().chain(inside).collect();
    let code = web.device_code(taken.iter().copied());
    if !code.has_separable_cuda {
        return Ok(None);
    }
    let (context, cuda) = (web.context, web.gpu(Language::Cuda)?);
    if cuda.compiler.kind != Kind::Nvcc {
        return Ok(None);
    }
    let mut command = [cuda.compiler.command.clone(), context.options.get(opt::CUDAFLAGS)].concat();
    command.retain(|flag| !is_lto_flag(flag) && !is_device_c(flag));
    command.extend(context.decisions.arch_flags(&cuda.compiler, false)?);
    command.extend(code.has_lto.then(|| "-dlto".to_owned()));
    // Two libraries may each link one archive, and neither may register its code for the other.
    command.extend([for_host("-fPIC"), for_host("-fvisibility=hidden"), "-dlink".to_owned()]);
    let folder = cuda.runtime.first().and_then(|library| library.parent());
    command.extend(folder.map(|folder| format!("-L{}", escape(folder.as_str()))));

    let mut items: Vec<_> = held.iter().map(|at| LinkItem::Objects(web.id(*at))).collect();
    items.extend(archives.iter().map(|at| LinkItem::Library(web.id(*at))));
    let mut tools = cuda.compiler.tools.clone();
    for at in &taken {
        let outside = web.nodes[*at].dependencies.iter().flat_map(|it| &it.found.libraries);
        for archive in outside.filter(|file| file.extension() == Some("a")).map(ToString::to_string)
        {
            if !tools.contains(&archive) {
                items.push(LinkItem::Word(archive.clone()));
                tools.push(archive);
            }
        }
    }
    Ok(Some((DeviceLink { command, object, items, tools }, taken)))
}

/// The language whose clang must do a link of this code, and the flags that it takes for that.
pub fn by_clang(web: &Web, code: DeviceCode) -> Verdict<Option<(Language, Vec<String>)>> {
    let has_cuda = code.has_separable_cuda && web.gpu(Language::Cuda)?.compiler.kind != Kind::Nvcc;
    let (language, mode) = match (has_cuda, code.has_separable_hip) {
        (false, false) => return Ok(None),
        (true, false) => (Language::Cuda, "--offload-link"),
        (false, true) => (Language::Hip, "--hip-link"),
        (true, true) => return Err("clang cannot link separable CUDA and HIP together".to_owned()),
    };
    let compiler = &web.gpu(language)?.compiler;
    let mut flags = web.context.decisions.arch_flags(compiler, false)?;
    flags.extend(separable_flags(compiler).iter().chain([&mode]).map(ToString::to_string));
    if let Some(cuda) = web.context.decisions.cuda.as_ref().filter(|_| has_cuda) {
        // With no source to compile, clang does not tell its linker wrapper of the toolkit.
        flags.extend(["-Xlinker".to_owned(), format!("--cuda-path={}", cuda.clang_path)]);
    }
    Ok(Some((language, flags)))
}
