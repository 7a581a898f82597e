//! What the users of an installed library need, beyond its own file and links.

use offconf_probes::Verdict;

use super::parts::Parts;
use super::web::Web;
use super::{device_link, seeds};
use crate::facts::needs::Model;
use crate::languages::Language;
use crate::manifest::targets::TargetKind;
use crate::project::{LinkItem, Method, Named, Product, for_linker};

/// Runs the device link that is its arguments after the third. The archive's code may call device
/// functions of its user's, who must then do that link, so an empty object stands in.
const LINK_IF_WHOLE: &str = r#"name=$1 cc=$2 object=$3; shift 3; "$@" 2>"$object.log" || { echo "note: users of $name must link its device code themselves: $(head -n 1 "$object.log")"; eval "$cc" -c -xc /dev/null -o '"$object"'; }"#;

/// What gets a static library's device code into a program that has none of its own: an archive
/// with nvcc's device link of it, or else one of the [`seeds`].
pub struct ForUsers {
    pub file: String,
    /// Present unless the project makes that file anyway.
    pub product: Option<Product>,
}

impl Web<'_> {
    /// What whoever links a target must add, apart from other targets.
    pub fn args_for_users(&self, at: usize) -> Verdict<Vec<String>> {
        let node = &self.nodes[at];
        let is_linked = matches!(node.target.kind, TargetKind::Shared | TargetKind::Executable);
        let mut args = if is_linked { &node.public_link_args } else { &node.link_args }.clone();
        let mut languages = node.languages;
        for linked in node.dependencies.iter().filter(|it| !is_linked || it.is_public) {
            if linked.found.is_openmp && node.offload() == Some(Model::OpenMp) {
                continue;
            }
            for usage in linked.found.link_usages(node.languages) {
                args.extend_from_slice(&usage.link_flags);
                languages = languages.and(usage.linked_as.into_iter().collect());
            }
        }
        if is_linked {
            return Ok(args);
        }
        if let Some((_, flags)) = device_link::by_clang(self, node.device_code.get())? {
            args.extend(flags);
        }
        let mut items = node
            .offload()
            .map_or(Ok(Vec::new()), |model| self.offload_items(model, Language::C))?;
        // A user who links with the C compiler would lack the runtimes of its languages.
        items.extend(self.runtime_items(languages.runtimes()));
        for item in items {
            match item {
                LinkItem::Word(word) => args.push(word),
                LinkItem::RunFolder(folder) => args.extend(for_linker("-rpath", folder.as_str())),
                _ => {}
            }
        }
        Ok(args)
    }

    /// It is a file of its own, with a suffix that nvcc passes over. Inside the library it would
    /// hide the device code from the users who do a device link.
    pub fn file_for_users(&self, at: usize) -> Verdict<Option<ForUsers>> {
        let target = self.nodes[at].target;
        if target.kind != TargetKind::Static || target.settings.cuda_device_link {
            return Ok(None);
        }
        let held = [vec![at], self.loose_in(at)].concat();
        if let Some(language) = held.iter().find_map(|at| self.seed_for(&self.nodes[*at])) {
            return Ok(Some(ForUsers { file: seeds::object(language), product: None }));
        }
        if !self.device_code(held.into_iter()).has_separable_cuda {
            return Ok(None);
        }
        let object = format!("obj/{}/.device-link.o", target.name.value);
        let Some((mut step, _)) = device_link::by_nvcc(self, &Parts::of(self, at), object)? else {
            return Ok(None);
        };
        let cc = self.toolchain.compiler(Language::C).words();
        let cc = shlex::try_join(cc.iter().map(String::as_str)).map_err(|it| it.to_string())?;
        let start = ["sh", "-c", LINK_IF_WHOLE, "sh", target.name.as_str(), &cc, &step.object];
        step.command.splice(..0, start.map(String::from));
        let archive = Method::Archive { archiver: self.toolchain.ar.to_string() };
        let file = format!(".offconf/for-install/{}.dlink", target.name.value);
        let product =
            Product { device_link: Some(step), ..Product::new(Named::ours(&file), archive) };
        Ok(Some(ForUsers { file, product: Some(product) }))
    }
}
