//! The libraries that the objects of a language, or of an offload model, call.

use offconf_probes::Verdict;

use super::web::Web;
use crate::facts::needs::Model;
use crate::languages::{Language, Runtime};
use crate::project::LinkItem;

impl Web<'_> {
    /// For a link whose compiler does not add them.
    pub fn runtime_items(&self, runtimes: impl IntoIterator<Item = Runtime>) -> Vec<LinkItem> {
        let (context, mut items) = (self.context, Vec::new());
        let words =
            |words: &[&str]| Vec::from_iter(words.iter().map(|it| LinkItem::Word((*it).into())));
        for runtime in runtimes {
            match runtime {
                Runtime::Cuda => {
                    items.extend(self.gpu_runtime(Language::Cuda));
                    items.extend(words(&["-lrt", "-lpthread", "-ldl"]));
                }
                Runtime::Hip => items.extend(self.gpu_runtime(Language::Hip)),
                Runtime::Fortran => {
                    let of_compiler = context.facts.fortran.iter().flat_map(|it| &it.runtime);
                    items.extend(of_compiler.cloned().map(LinkItem::Word));
                }
                Runtime::Cxx => {
                    let command = context.facts.toolchain.command(Language::Cxx, context.options);
                    let chosen = command.iter().rev().find_map(|it| it.strip_prefix("-stdlib="));
                    let library = if chosen == Some("libc++") { "-lc++" } else { "-lstdc++" };
                    items.extend(words(&[library, "-lm"]));
                }
            }
        }
        items
    }

    /// For a link by that model's compiler for `linker`.
    pub fn offload_items(&self, model: Model, linker: Language) -> Verdict<Vec<LinkItem>> {
        let offload = self.offload(model)?;
        let folders = offload.rpath.iter().filter(|folder| self.platform.needs_rpath(folder));
        let is_flang = linker == Language::Fortran;
        let flags = if is_flang { &offload.fortran_link_flags } else { &offload.link_flags };
        let flags = flags.iter().cloned().map(LinkItem::Word);
        Ok(flags.chain(folders.cloned().map(LinkItem::RunFolder)).collect())
    }

    fn gpu_runtime(&self, language: Language) -> impl Iterator<Item = LinkItem> {
        self.gpu(language).into_iter().flat_map(|programs| &programs.runtime).flat_map(|file| {
            [LinkItem::Word(file.to_string()), LinkItem::Outside(self.platform.library(file))]
        })
    }
}
