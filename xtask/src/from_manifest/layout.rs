//! The folders that things are installed to.

use camino::{Utf8Path, Utf8PathBuf};

use super::context::Context;
use crate::lexical;
use crate::manifest::install::split_directory;
use crate::manifest::targets::{Target, TargetKind};
use crate::options::{self, opt};

/// Gives folders relative to the prefix, so that it can move, or absolute if they lie outside it.
pub struct Layout<'a> {
    context: Context<'a>,
    pub prefix: Utf8PathBuf,
}

impl<'a> Layout<'a> {
    pub fn new(context: Context<'a>) -> Layout<'a> {
        let prefix = context.options.get(opt::PREFIX).unwrap_or_else(|| "/".into());
        Layout { context, prefix: lexical::tidy(&prefix) }
    }

    pub fn of_target(&self, target: &Target) -> Utf8PathBuf {
        let usual = if target.kind == TargetKind::Executable { "{bindir}" } else { "{libdir}" };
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
        let data = |below: &str| self.directory("datarootdir").join(below);
        let (option, usual): (options::Path, Utf8PathBuf) = match name {
            "bindir" => (opt::BINDIR, "bin".into()),
            "sbindir" => (opt::SBINDIR, "sbin".into()),
            "libexecdir" => (opt::LIBEXECDIR, "libexec".into()),
            "libdir" => {
                let suffix = options.get(opt::LIBDIR_SUFFIX).unwrap_or_default();
                (opt::LIBDIR, format!("lib{suffix}").into())
            }
            "includedir" => (opt::INCLUDEDIR, "include".into()),
            "datarootdir" => (opt::DATAROOTDIR, "share".into()),
            "datadir" => (opt::DATADIR, data("")),
            "docdir" => (opt::DOCDIR, data("doc").join(&manifest.name)),
            "mandir" => (opt::MANDIR, data("man")),
            "infodir" => (opt::INFODIR, data("info")),
            "localedir" => (opt::LOCALEDIR, data("locale")),
            "sysconfdir" => (opt::SYSCONFDIR, "etc".into()),
            "localstatedir" => (opt::LOCALSTATEDIR, "var".into()),
            "sharedstatedir" => (opt::SHAREDSTATEDIR, "com".into()),
            "runstatedir" => (opt::RUNSTATEDIR, self.directory("localstatedir").join("run")),
            other => unreachable!("the manifest knows no directory {other}"),
        };
        let folder = options.get(option).unwrap_or(usual);
        // Under the system's own prefixes, settings and state belong at the top and the rest in /usr.
        let is_state = matches!(name, "sysconfdir" | "localstatedir" | "runstatedir");
        match self.prefix.as_str() {
            "/" | "/usr" if is_state => Utf8Path::new("/").join(folder),
            "/" if options.get(option).is_none() => Utf8Path::new("/usr").join(folder),
            _ => folder,
        }
    }
}
