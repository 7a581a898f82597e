//! The folders that things are installed to.

use camino::{Utf8Path, Utf8PathBuf};

use super::context::Context;
use crate::lexical;
use crate::manifest::install::split_directory;
use crate::manifest::targets::{Kind, Target};

/// Gives folders relative to the prefix, so that it can move, or absolute if they lie outside it.
pub struct Layout<'a> {
    context: Context<'a>,
    pub prefix: Utf8PathBuf,
}

impl<'a> Layout<'a> {
    pub fn new(context: Context<'a>) -> Layout<'a> {
        let prefix = context.options.text("prefix").unwrap_or("/");
        Layout { context, prefix: lexical::tidy(prefix.as_ref()) }
    }

    pub fn of_target(&self, target: &Target) -> Utf8PathBuf {
        let usual = if target.kind == Kind::Executable { "{bindir}" } else { "{libdir}" };
        self.resolve(target.install.to.as_deref().unwrap_or(usual))
    }

    /// The folder that a manifest's `to` names.
    pub fn resolve(&self, to: &str) -> Utf8PathBuf {
        let folder = match split_directory(to) {
            Some((name, rest)) => self.directory(name).join(rest),
            None => to.into(),
        };
        let folder = lexical::tidy(&self.prefix.join(folder));
        folder.strip_prefix(&self.prefix).map_or_else(|_| folder.clone(), Utf8Path::to_owned)
    }

    /// A GNU directory, with the defaults of CMake's GNUInstallDirs.
    fn directory(&self, name: &str) -> Utf8PathBuf {
        let Context { options, manifest, .. } = self.context;
        let usual = || match name {
            "libdir" => format!("lib{}", options.text("libdir-suffix").unwrap_or("")).into(),
            "datarootdir" => "share".into(),
            "datadir" => self.directory("datarootdir"),
            "docdir" => self.directory("datarootdir").join("doc").join(&manifest.name),
            "mandir" | "infodir" | "localedir" => {
                self.directory("datarootdir").join(name.trim_end_matches("dir"))
            }
            "sysconfdir" => "etc".into(),
            "localstatedir" => "var".into(),
            "sharedstatedir" => "com".into(),
            "runstatedir" => self.directory("localstatedir").join("run"),
            _ => name.trim_end_matches("dir").into(),
        };
        let folder: Utf8PathBuf = options.path(name).unwrap_or_else(usual);
        // Under the system's own prefixes, settings and state belong at the top and the rest in /usr.
        let is_state = matches!(name, "sysconfdir" | "localstatedir" | "runstatedir");
        match self.prefix.as_str() {
            "/" | "/usr" if is_state => Utf8Path::new("/").join(folder),
            "/" if options.text(name).is_none() => Utf8Path::new("/usr").join(folder),
            _ => folder,
        }
    }
}
