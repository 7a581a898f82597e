//! Names for the packages, libraries, headers and programs that CMake found on this machine.

use camino::Utf8Path;

use super::Sketcher;
use crate::import::document::Table;
use crate::import::effects::real_path;

/// The words of `find_package` and `pkg_check_modules` that name nothing.
fn is_keyword(word: &str) -> bool {
    word.len() > 3 && word.chars().all(|it| it.is_ascii_uppercase() || it == '_')
}

impl Sketcher<'_> {
    /// The dependency that stands for an imported target. `call` is what brought it.
    pub(super) fn package(&mut self, target: &str, call: &[String]) -> Option<String> {
        let name = target.rsplit("::").next()?;
        let [command, package, rest @ ..] = call else { return None };
        let table = match (command.as_str(), package.as_str()) {
            ("find_package", "Threads") => Table::of("builtin", "threads"),
            ("find_package", "CUDAToolkit") => Table::of("cuda", vec![name]),
            ("find_package", _) => {
                let mut table = Table::of("cmake", package.as_str());
                let is_version = |word: &&String| word.starts_with(|it: char| it.is_ascii_digit());
                table.set_any("version", rest.first().filter(is_version).map(String::as_str));
                let listed = rest.iter().skip_while(|it| *it != "COMPONENTS" && *it != "REQUIRED");
                let listed =
                    listed.skip_while(|it| is_keyword(it)).take_while(|it| !is_keyword(it));
                table.list("components", listed.map(String::as_str));
                table.list("targets", [target]);
                if let Some(folder) = self.run.declared.value(&format!("{package}_DIR")) {
                    self.keep_prefix(folder);
                }
                table
            }
            ("pkg_check_modules", _) => {
                let [module] = rest.iter().filter(|it| !is_keyword(it)).collect::<Vec<_>>()[..]
                else {
                    return None;
                };
                let (module, version) =
                    module.split_at(module.find(['<', '>', '=']).unwrap_or(module.len()));
                let mut table = Table::of("pkg-config", module);
                table.set_any("version", Some(version));
                table
            }
            _ => return None,
        };
        Some(self.dependency(name, table))
    }

    /// The dependency for a library's file, unless the project spells the path out.
    pub(super) fn library(&mut self, file: &str) -> Option<String> {
        let base = Utf8Path::new(file).file_name()?.strip_prefix("lib")?;
        let name = base.strip_suffix(".so").or(base.strip_suffix(".a"))?;
        let mut values = self.run.declared.cache.values().map(|entry| &entry.value);
        let found =
            values.find(|value| value.ends_with(base) && real_path(value) == real_path(file))?;
        // A stub comes with its toolkit, and is never run.
        if let Some((root, _)) =
            found.split_once("/lib/stubs/").or(found.split_once("/lib64/stubs/"))
        {
            self.sketch.toolkit = Some(root.split("/targets/").next().unwrap_or(root).into());
            let name = [("cuda", "cuda_driver"), ("nvidia-ml", "nvml")]
                .iter()
                .find(|it| it.0 == name)
                .map_or(name, |it| it.1);
            return Some(self.dependency(name, Table::of("cuda", vec![name])));
        }
        self.keep_prefix(found);
        let mut table = Table::of("library", name);
        table.set_any("static", base.ends_with(".a").then_some(true));
        Some(self.dependency(name, table))
    }

    /// A header folder. One that `find_path` gave is looked for again.
    pub(super) fn header_folder(&mut self, folder: &str) -> String {
        let (declared, path) = (&self.run.declared, Utf8Path::new(folder));
        let searches = declared.calls.header_searches.iter();
        let words =
            searches.filter(|(name, _)| declared.value(name) == Some(folder)).flat_map(|it| it.1);
        let header = words.into_iter().find(|it| !it.starts_with('/') && path.join(it).is_file());
        let top = path.ancestors().find(|above| above.ends_with("include"));
        let (Some(header), Some(top), false) = (header, top, self.is_near(path)) else {
            return self.path(folder);
        };
        self.keep_prefix(folder);
        let below = path.strip_prefix(top).unwrap_or(path);
        let stem = Utf8Path::new(header).file_stem().unwrap_or_default();
        let name = self.dependency(
            &format!("{stem}-headers"),
            Table::of("header", below.join(header).as_str()),
        );
        format!("${{dependencies.{name}.values.includedir}}/{below}")
            .trim_end_matches('/')
            .to_owned()
    }

    /// The dependency for a program, given by its name or its path.
    pub(super) fn program(&mut self, program: &str) -> String {
        self.keep_prefix(program);
        let name = Utf8Path::new(program).file_name().unwrap_or(program);
        self.dependency(name.split('.').next().unwrap_or(name), Table::of("program", name))
    }

    fn keep_prefix(&mut self, path: &str) {
        let is_within = |it: &&Utf8Path| {
            matches!(it.file_name(), Some("bin" | "lib" | "lib64" | "include" | "share"))
        };
        let prefix = Utf8Path::new(path).ancestors().find(is_within).and_then(Utf8Path::parent);
        let is_unusual = |it: &&Utf8Path| {
            it.is_absolute() && !["/", "/usr", "/usr/local"].contains(&it.as_str())
        };
        self.sketch.prefixes.extend(prefix.filter(is_unusual).map(Utf8Path::to_owned));
    }

    fn dependency(&mut self, name: &str, table: Table) -> String {
        let table = table.into();
        if let Some((name, _)) = self.dependencies.0.iter().find(|(_, known)| *known == table) {
            return name.clone();
        }
        let name = self.unique(&name.to_lowercase());
        self.dependencies.set(&name, table);
        name
    }
}
