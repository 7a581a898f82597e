//! The keywords of `install` and `export`.

use super::rules::Options;
use crate::{Arg, Error, Interpreter, Result, Value, bail};

const SINGLES: &[&str] = &["DESTINATION", "COMPONENT"];
const LISTS: &[&str] = &["PERMISSIONS", "CONFIGURATIONS"];
const FLAGS: &[&str] = &["OPTIONAL", "EXCLUDE_FROM_ALL"];

const PERMISSIONS: &[&str] = &[
    "OWNER_READ",
    "OWNER_WRITE",
    "OWNER_EXECUTE",
    "GROUP_READ",
    "GROUP_WRITE",
    "GROUP_EXECUTE",
    "WORLD_READ",
    "WORLD_WRITE",
    "WORLD_EXECUTE",
    "SETUID",
    "SETGID",
];

/// The keywords that one form has beside the shared ones, by how many values each takes.
#[derive(Default)]
pub struct Form<'a> {
    pub flags: &'a [&'a str],
    pub singles: &'a [&'a str],
    pub lists: &'a [&'a str],
    /// Those that CMake has and we do not.
    pub refused: &'a [&'a str],
}

/// Each keyword with its values, in order.
#[derive(Default)]
pub struct Parsed {
    /// What follows no keyword that takes it.
    pub loose: Vec<Value>,
    pub sections: Vec<(Value, Vec<Value>)>,
}

impl Form<'_> {
    pub fn parse(&self, words: &[Arg]) -> Result<Parsed> {
        let (mut parsed, mut room) = (Parsed::default(), 0);
        for word in words {
            let is_among =
                |own: &[&str], shared: &[&str]| own.iter().chain(shared).any(|it| word == it);
            if is_among(self.refused, &[]) {
                bail!("the keyword {word} of `install` and `export` is not supported");
            }
            let kinds = [
                (self.flags, FLAGS, 0),
                (self.singles, SINGLES, 1),
                (self.lists, LISTS, usize::MAX),
            ];
            let takes = kinds.into_iter().find(|(own, shared, _)| is_among(own, shared));
            match (takes, parsed.sections.last_mut()) {
                (Some((.., count)), _) => {
                    room = count;
                    parsed.sections.push((word.into(), Vec::new()));
                }
                (None, Some((_, values))) if values.len() < room => values.push(word.into()),
                (None, _) => parsed.loose.push(word.into()),
            }
        }
        Ok(parsed)
    }

    /// The same, where every word must belong to a keyword.
    pub fn parse_whole(&self, words: &[Arg]) -> Result<Parsed> {
        let parsed = self.parse(words)?;
        let Some(word) = parsed.loose.first() else { return Ok(parsed) };
        let known = [self.flags, self.singles, self.lists, FLAGS, SINGLES, LISTS].concat();
        Err(Error::new(format!("`{word}` is not expected here")).suggest(word, known))
    }
}

impl Parsed {
    pub fn has(&self, keyword: &str) -> bool {
        self.sections.iter().any(|(name, _)| name == keyword)
    }

    pub fn all(&self, keyword: &str) -> Vec<Value> {
        let sections = self.sections.iter().filter(|(name, _)| name == keyword);
        sections.flat_map(|(_, values)| values.clone()).collect()
    }

    /// The last value, unless it is empty.
    pub fn one(&self, keyword: &str) -> Option<Value> {
        self.all(keyword).pop().filter(|value| !value.is_empty())
    }

    /// The shared keywords, on top of what they are otherwise.
    pub fn options(&self, usual: &Options) -> Result<Options> {
        let or_usual =
            |own: Vec<Value>, usual: &Vec<Value>| if own.is_empty() { usual.clone() } else { own };
        let permissions = self.all("PERMISSIONS");
        check_permissions(&permissions)?;
        Ok(Options {
            destination: self.one("DESTINATION").or(usual.destination.clone()),
            permissions: or_usual(permissions, &usual.permissions),
            configurations: or_usual(self.all("CONFIGURATIONS"), &usual.configurations),
            component: self.one("COMPONENT").or(usual.component.clone()),
            is_optional: usual.is_optional || self.has("OPTIONAL"),
            is_excluded: usual.is_excluded || self.has("EXCLUDE_FROM_ALL"),
            message: usual.message.clone(),
        })
    }
}

/// What a rule has where it gives no keyword.
pub fn usual(cx: &Interpreter) -> Options {
    let filled = |name: &str| cx.get(name).filter(|value| !value.is_empty());
    let component = filled("CMAKE_INSTALL_DEFAULT_COMPONENT_NAME").cloned();
    Options {
        component: component.or(Some("Unspecified".into())),
        message: filled("CMAKE_INSTALL_MESSAGE").map(|level| format!("MESSAGE_{level}").into()),
        ..Options::default()
    }
}

pub fn check_permissions(names: &[Value]) -> Result<()> {
    match names.iter().find(|name| PERMISSIONS.iter().all(|known| *name != known)) {
        Some(name) => Err(Error::new(format!("`{name}` is no permission"))
            .suggest(name, PERMISSIONS.iter().copied())),
        None => Ok(()),
    }
}

/// The folder for a `TYPE`, from the variables of GNUInstallDirs where those are set.
pub fn folder_of_type(cx: &Interpreter, kind: &[u8]) -> Result<Value> {
    let below = |parent: &str, name: &str| {
        Ok::<_, Error>(format!("{}{name}", folder_of_type(cx, parent.as_bytes())?))
    };
    let (variable, usual) = match kind {
        b"BIN" => ("BINDIR", "bin".to_owned()),
        b"SBIN" => ("SBINDIR", "sbin".to_owned()),
        b"LIB" => ("LIBDIR", "lib".to_owned()),
        b"LIBEXEC" => ("LIBEXECDIR", "libexec".to_owned()),
        b"INCLUDE" => ("INCLUDEDIR", "include".to_owned()),
        b"SYSCONF" => ("SYSCONFDIR", "etc".to_owned()),
        b"SHAREDSTATE" => ("SHAREDSTATEDIR", "com".to_owned()),
        b"LOCALSTATE" => ("LOCALSTATEDIR", "var".to_owned()),
        b"RUNSTATE" => ("RUNSTATEDIR", below("LOCALSTATE", "/run")?),
        b"DATAROOT" => ("DATAROOTDIR", "share".to_owned()),
        b"DATA" => ("DATADIR", below("DATAROOT", "")?),
        b"INFO" => ("INFODIR", below("DATAROOT", "/info")?),
        b"LOCALE" => ("LOCALEDIR", below("DATAROOT", "/locale")?),
        b"MAN" => ("MANDIR", below("DATAROOT", "/man")?),
        b"DOC" => ("DOCDIR", below("DATAROOT", "/doc")?),
        _ => bail!("`{}` is no TYPE of installed files", Value::from(kind)),
    };
    let set = cx.get(format!("CMAKE_INSTALL_{variable}")).filter(|folder| !folder.is_empty());
    Ok(set.cloned().unwrap_or_else(|| usual.into()))
}
