//! Where a program or a library looks for its shared libraries, before and after it is installed.

use indexmap::IndexSet;

use crate::project::generate::{Generator, is_within};
use crate::project::generated::Rpath;
use crate::project::genex::{Scope, Usage};
use crate::project::model::TargetId;
use crate::{DirectoryId, Result, Value, disk, list};

#[derive(Debug, Default)]
pub struct Rpaths {
    /// As it is in the file, with its padding.
    pub build: Value,
    pub install: Value,
}

impl Generator<'_> {
    pub fn rpaths(&self, id: TargetId) -> Result<Rpaths> {
        if !self.model[id].kind.is_linked() {
            return Ok(Rpaths::default());
        }
        let runtime = self.libraries_of(id, &self.linker_language(id)?.text())?.runtime;
        let mut install = list::join_with(self.install_rpath(id, &runtime)?, b":");
        // Under the old rule projects escape a `$` from the script that installs.
        if !self.model[id].is_new(95) {
            install = install.text().replace("\\$", "$").into();
        }
        Ok(Rpaths { build: padded(&self.build_rpath(id, &runtime)?).into(), install })
    }

    /// `runtime` has the folders of its shared libraries.
    pub(super) fn build_rpath(&self, id: TargetId, runtime: &[Value]) -> Result<Rpath> {
        let (target, mut folders) = (&self.model[id], IndexSet::new());
        let (directory, properties) = (target.directory, &target.properties);
        let texts = |folders: IndexSet<Value>| folders.iter().map(Value::to_string).collect();
        if self.is_on(directory, "CMAKE_SKIP_RPATH") {
            return Ok(Rpath::default());
        }
        if properties.is_on("BUILD_WITH_INSTALL_RPATH") {
            return Ok(Rpath {
                folders: texts(self.install_rpath(id, runtime)?),
                ..Rpath::default()
            });
        }
        if !properties.is_on("SKIP_BUILD_RPATH") {
            folders.extend(
                self.own_items(self.scope(id), id, "BUILD_RPATH")?.into_iter().map(|it| it.text),
            );
            if !folders.is_empty() || !self.direct_libraries(id, Usage::Link)?.is_empty() {
                let build = &self.cx.directory(DirectoryId::default()).binary_dir;
                let origin =
                    properties.is_on("BUILD_RPATH_USE_ORIGIN").then_some(self.artifact(id)?);
                folders.extend(runtime.iter().map(|folder| match &origin {
                    Some(own) if is_within(folder, build) => {
                        match &disk::relative(&own.folder, folder)[..] {
                            [] => "$ORIGIN".into(),
                            way => {
                                [b"$ORIGIN/", way.strip_suffix(b"/").unwrap_or(way)].concat().into()
                            }
                        }
                    }
                    _ => folder.clone(),
                }));
                folders = folders
                    .into_iter()
                    .map(|folder| self.on_the_target(directory, folder))
                    .collect();
            }
        }
        folders
            .extend(list::split(&self.variable(directory, "CMAKE_PLATFORM_REQUIRED_RUNTIME_PATH")));
        folders.retain(|folder| !holds_stubs(folder));
        let mut room = 0;
        if target.is_installed {
            // The colon at the end keeps the linker from sharing the text with a symbol's name.
            let own: usize = folders.iter().map(|folder| folder.len() + 1).sum();
            room = own.max(list::join_with(self.install_rpath(id, runtime)?, b":").len());
        }
        Ok(Rpath { folders: texts(folders), room, ..Rpath::default() })
    }

    fn install_rpath(&self, id: TargetId, runtime: &[Value]) -> Result<IndexSet<Value>> {
        let (target, mut folders) = (&self.model[id], IndexSet::new());
        let directory = target.directory;
        if self.is_on(directory, "CMAKE_SKIP_RPATH")
            || self.is_on(directory, "CMAKE_SKIP_INSTALL_RPATH")
        {
            return Ok(folders);
        }
        let install_prefix = Some(self.variable(directory, "CMAKE_INSTALL_PREFIX"));
        let own =
            self.own_items(Scope { install_prefix, ..self.scope(id) }, id, "INSTALL_RPATH")?;
        folders.extend(own.into_iter().map(|folder| folder.text));
        if target.properties.is_on("INSTALL_RPATH_USE_LINK_PATH") {
            let top = self.cx.directory(DirectoryId::default());
            let is_outside =
                |it: &&Value| !is_within(it, &top.source_dir) && !is_within(it, &top.binary_dir);
            folders.extend(
                runtime
                    .iter()
                    .filter(is_outside)
                    .map(|it| self.on_the_target(directory, it.clone())),
            );
        }
        folders
            .extend(list::split(&self.variable(directory, "CMAKE_PLATFORM_REQUIRED_RUNTIME_PATH")));
        folders.retain(|folder| !holds_stubs(folder));
        Ok(folders)
    }

    /// A folder of the sysroot or of the staging prefix, as the machine that runs the file has it.
    fn on_the_target(&self, directory: DirectoryId, folder: Value) -> Value {
        let places = [
            ("CMAKE_SYSROOT_LINK", ""),
            ("CMAKE_SYSROOT", ""),
            ("CMAKE_STAGING_PREFIX", "CMAKE_INSTALL_PREFIX"),
        ];
        for (here, there) in places {
            let here = self.variable(directory, here);
            if !here.is_empty() && is_within(&folder, &here) {
                return [&self.variable(directory, there)[..], &folder[here.len()..]]
                    .concat()
                    .into();
            }
        }
        folder
    }
}

pub fn padded(rpath: &Rpath) -> String {
    let text = rpath.folders.join(":");
    let padding = ":".repeat(rpath.room.saturating_sub(text.len()));
    text + &padding
}

/// A stub there would hide the real driver from the loader.
fn holds_stubs(folder: &Value) -> bool {
    folder.path().ends_with("stubs")
}
