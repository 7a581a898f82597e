//! Objects with empty device code.
//!
//! Clang takes device code out of an archive only for the architectures that it has also met in an
//! object. A program of host code alone would get none, and its kernels would not start.

use itertools::Itertools;
use offconf_probes::Verdict;
use offconf_probes::compiler::gpu::Kind;

use super::gpu::separable_flags;
use super::node::Node;
use super::web::Web;
use crate::facts::needs::Model;
use crate::languages::Language;
use crate::manifest::targets::TargetKind;
use crate::options::opt;
use crate::project::{Compiles, Content, File, Named, Target};

const SOURCE: &str = ".offconf/seeds/empty";

/// The object for CUDA, for HIP or, as C, for OpenMP.
pub fn object(language: Language) -> String {
    format!(".offconf/seeds/{}.o", language.row().name)
}

impl Web<'_> {
    /// The language of the seed that a target's objects need once they are in an archive.
    pub fn seed_for(&self, node: &Node) -> Option<Language> {
        let code = node.device_code.get();
        let is_clang = || self.gpu(Language::Cuda).is_ok_and(|it| it.compiler.kind != Kind::Nvcc);
        if node.offload() == Some(Model::OpenMp) {
            Some(Language::C)
        } else if code.has_separable_hip {
            Some(Language::Hip)
        } else if code.has_separable_cuda && is_clang() {
            Some(Language::Cuda)
        } else {
            None
        }
    }

    /// The seeds that some link may need, with their source. Each is built only if one does.
    pub fn seeds(&self) -> Verdict<Option<(Target, File)>> {
        let may_be_archived =
            |node: &&Node| matches!(node.target.kind, TargetKind::Static | TargetKind::Object);
        let languages =
            self.nodes.iter().filter(may_be_archived).filter_map(|it| self.seed_for(it));
        let compiles: Vec<_> = languages.unique().map(|it| self.seed(it)).try_collect()?;
        if compiles.is_empty() {
            return Ok(None);
        }
        let source = File { path: Named::ours(SOURCE), content: Content::Text(String::new()) };
        Ok(Some((Target::unnamed(compiles, None), source)))
    }

    fn seed(&self, language: Language) -> Verdict<Compiles> {
        let (context, model) = (self.context, Some(Model::OpenMp));
        let driver = self.driver(language, model)?;
        let mut command = [driver.program, driver.flags].concat();
        command.extend_from_slice(self.offload_flags(language, model)?);
        if language != Language::C {
            let compiler = &self.gpu(language)?.compiler;
            command.extend(context.options.get(opt::of_language(language).flags));
            command.extend(context.decisions.arch_flags(compiler, false)?);
            command.extend(separable_flags(compiler).iter().map(ToString::to_string));
        }
        command.extend(
            ["-fPIC", "-w"].map(String::from).into_iter().chain(self.force_flags(language)?),
        );
        Ok(Compiles {
            command,
            sources: vec![context.build.join(SOURCE).into()],
            named_objects: vec![object(language)],
            tools: driver.compile_tools,
            is_unlisted: true,
            ..Compiles::new(language)
        })
    }
}
