//! Where `.pc` files are looked for, and which of their flags are dropped or moved.

use crate::commands::system::execute;
use crate::commands::system::keywords::Keywords;
use crate::commands::system::places::from_environment;
use crate::{CacheType, Interpreter, Result, Value, bail, list, value};

pub struct Settings {
    pub folders: Vec<Value>,
    pub skips_uninstalled: bool,
    pub sysroot: Option<Value>,
    pub top_build_folder: Option<Value>,
    /// The folders whose flags are dropped.
    pub system_includes: Vec<Value>,
    pub system_libraries: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Ignore,
    Original,
    Pkgconf,
}

/// A setting comes from an option, or else a variable, or else the environment, whose answer is
/// then kept in the cache.
struct Sources<'a> {
    cx: &'a mut Interpreter,
    options: &'a Keywords<'a>,
    mode: Mode,
}

impl Settings {
    pub fn new(cx: &mut Interpreter, options: &Keywords) -> Result<Self> {
        let mode = match options.value("ENV_MODE").map(|mode| &mode[..]) {
            Some(b"IGNORE") => Mode::Ignore,
            Some(b"FDO") => Mode::Original,
            Some(b"PKGCONF") | None => Mode::Pkgconf,
            Some(_) => bail!("ENV_MODE takes FDO, PKGCONF or IGNORE"),
        };
        let mut from = Sources { cx, options, mode };
        let mut folders = from.list("PC_PATH", "PC_PATH", &["PKG_CONFIG_PATH"]).unwrap_or_default();
        let usual = from.list("PC_LIBDIR", "PC_LIB_DIRS", &["PKG_CONFIG_LIBDIR"]);
        folders.extend(
            usual.unwrap_or_else(|| from.ask("pc_path", "/usr/lib/pkgconfig:/usr/share/pkgconfig")),
        );
        let includes = from.list(
            "SYSTEM_INCLUDE_DIRS",
            "SYS_INCLUDE_DIRS",
            &["PKG_CONFIG_SYSTEM_INCLUDE_PATH"],
        );
        let mut system_includes =
            includes.unwrap_or_else(|| from.ask("pc_system_includedirs", "/usr/include"));
        let libraries =
            from.list("SYSTEM_LIBRARY_DIRS", "SYS_LIB_DIRS", &["PKG_CONFIG_SYSTEM_LIBRARY_PATH"]);
        let mut system_libraries =
            libraries.unwrap_or_else(|| from.ask("pc_system_libdirs", "/lib:/usr/lib"));
        if mode == Mode::Pkgconf {
            let names = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH"];
            system_includes.extend(from.list("", "PKGCONF_INCLUDES", &names).unwrap_or_default());
            system_libraries
                .extend(from.list("", "PKGCONF_LIB_DIRS", &["LIBRARY_PATH"]).unwrap_or_default());
        }
        if from.switch(
            "ALLOW_SYSTEM_INCLUDES",
            "ALLOW_SYS_INCLUDES",
            "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS",
        ) {
            system_includes.clear();
        }
        if from.switch("ALLOW_SYSTEM_LIBS", "ALLOW_SYS_LIBS", "PKG_CONFIG_ALLOW_SYSTEM_LIBS") {
            system_libraries.clear();
        }
        Ok(Settings {
            folders,
            skips_uninstalled: from.switch(
                "DISABLE_UNINSTALLED",
                "DISABLE_UNINSTALLED",
                "PKG_CONFIG_DISABLE_UNINSTALLED",
            ),
            sysroot: from
                .setting("PC_SYSROOT_DIR", "SYSROOT_DIR", |cx| cx.env("PKG_CONFIG_SYSROOT_DIR")),
            top_build_folder: from
                .setting("TOP_BUILD_DIR", "TOP_BUILD_DIR", |cx| cx.env("PKG_CONFIG_TOP_BUILD_DIR")),
            system_includes,
            system_libraries,
        })
    }

    /// Moves the folders of flags such as `-I` below the sysroot, and drops the system's.
    pub fn adjust(&self, flags: Vec<Value>, start: &[u8], system: &[Value]) -> Vec<Value> {
        let adjust = |flag: Value| {
            let Some(folder) = flag.strip_prefix(start) else { return Some(flag) };
            let folder =
                Value::from([self.sysroot.as_deref().unwrap_or_default(), folder].concat());
            (!system.iter().any(|system| system.path() == folder.path()))
                .then(|| [start, &folder].concat().into())
        };
        flags.into_iter().filter_map(adjust).collect()
    }
}

impl Sources<'_> {
    fn setting(
        &mut self,
        option: &str,
        variable: &str,
        read: impl FnOnce(&mut Interpreter) -> Option<Value>,
    ) -> Option<Value> {
        let variable = format!("CMAKE_PKG_CONFIG_{variable}");
        let mut known = self.cx.get(&variable).cloned();
        if known.is_none() && self.mode != Mode::Ignore {
            known = read(self.cx);
            if let Some(value) = &known {
                self.cx.set_cache(
                    &variable,
                    value,
                    CacheType::String,
                    "A setting of cmake_pkg_config.",
                );
            }
        }
        if self.options.has(option) { Some(list::join(self.options.values(option))) } else { known }
    }

    fn list(&mut self, option: &str, variable: &str, names: &[&str]) -> Option<Vec<Value>> {
        let read = |cx: &mut Interpreter| {
            let is_set = names.iter().any(|name| cx.env(name).is_some());
            is_set.then(|| list::join(names.iter().flat_map(|name| from_environment(cx, name))))
        };
        self.setting(option, variable, read).map(|folders| list::split(&folders))
    }

    fn switch(&mut self, option: &str, variable: &str, name: &str) -> bool {
        let setting = self.setting(option, variable, |cx| cx.env(name).map(|_| "ON".into()));
        setting.map_or(self.mode == Mode::Ignore, |setting| value::is_on(&setting))
    }

    /// A list of folders that is built into the `pkg-config` program, if there is one.
    fn ask(&mut self, variable: &str, usual: &str) -> Vec<Value> {
        let mut answer = Vec::new();
        if self.mode != Mode::Ignore {
            let line = format!("pkg-config --variable {variable} pkg-config 2>/dev/null");
            answer = execute::shell(self.cx, line.as_bytes(), &"/".into(), false).0;
        }
        let folders = if answer.is_empty() { usual.as_bytes() } else { &answer };
        folders.split(|&byte| byte == b':').map(Value::from).collect()
    }
}
