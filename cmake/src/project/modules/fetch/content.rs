//! What a project says about content to fetch, and where it goes.

use std::process::Command;

use bstr::ByteSlice;

use crate::policy::Policies;
use crate::project::modules::calling::{ask, program};
use crate::project::modules::options::{Options, Signature};
use crate::{Error, Interpreter, Result, Value, list, paths, value};

/// Whether a keyword says what to download, or how.
pub fn is_about_download(keyword: &str) -> bool {
    let starts = ["URL", "DOWNLOAD_N", "DOWNLOAD_EXTRACT", "HTTP_", "TLS_", "NETRC", "GIT_"];
    starts.iter().any(|start| keyword.starts_with(start)) || keyword.ends_with("TIMEOUT")
}

/// The keywords of steps that FetchContent never runs are among them, and have no effect.
pub const SIGNATURE: Signature =
    Signature { flags: "QUIET SYSTEM OVERRIDE_FIND_PACKAGE", ..SIGNATURE_OF_EXTERNAL };

pub const SIGNATURE_OF_EXTERNAL: Signature = Signature {
    flags: "",
    singles: "URL_HASH URL_MD5 DOWNLOAD_NAME DOWNLOAD_EXTRACT_TIMESTAMP DOWNLOAD_NO_EXTRACT \
        DOWNLOAD_NO_PROGRESS TIMEOUT INACTIVITY_TIMEOUT HTTP_USERNAME HTTP_PASSWORD TLS_VERSION \
        TLS_VERIFY TLS_CAINFO NETRC NETRC_FILE GIT_REPOSITORY GIT_TAG GIT_REMOTE_NAME \
        GIT_SUBMODULES_RECURSE GIT_SHALLOW GIT_PROGRESS GIT_REMOTE_UPDATE_STRATEGY \
        PREFIX SOURCE_DIR BINARY_DIR SUBBUILD_DIR SOURCE_SUBDIR DOWNLOAD_DIR TMP_DIR STAMP_DIR \
        LOG_DIR INSTALL_DIR EXCLUDE_FROM_ALL UPDATE_DISCONNECTED LIST_SEPARATOR \
        SVN_REPOSITORY SVN_REVISION SVN_USERNAME SVN_PASSWORD SVN_TRUST_CERT \
        HG_REPOSITORY HG_TAG CVS_REPOSITORY CVS_MODULE CVS_TAG \
        LOG_DOWNLOAD LOG_UPDATE LOG_PATCH LOG_CONFIGURE LOG_BUILD LOG_INSTALL LOG_TEST \
        LOG_MERGED_STDOUTERR LOG_OUTPUT_ON_FAILURE USES_TERMINAL_DOWNLOAD USES_TERMINAL_UPDATE \
        USES_TERMINAL_PATCH USES_TERMINAL_CONFIGURE USES_TERMINAL_BUILD USES_TERMINAL_INSTALL \
        USES_TERMINAL_TEST CMAKE_COMMAND CMAKE_GENERATOR CMAKE_GENERATOR_PLATFORM \
        CMAKE_GENERATOR_TOOLSET CMAKE_GENERATOR_INSTANCE CONFIGURE_HANDLED_BY_BUILD \
        BUILD_IN_SOURCE BUILD_ALWAYS BUILD_JOB_SERVER_AWARE INSTALL_JOB_SERVER_AWARE \
        TEST_BEFORE_INSTALL TEST_AFTER_INSTALL TEST_EXCLUDE_FROM_MAIN",
    lists: "URL HTTP_HEADER GIT_SUBMODULES GIT_CONFIG \
        DOWNLOAD_COMMAND UPDATE_COMMAND PATCH_COMMAND CONFIGURE_COMMAND BUILD_COMMAND \
        INSTALL_COMMAND TEST_COMMAND CMAKE_ARGS CMAKE_CACHE_ARGS CMAKE_CACHE_DEFAULT_ARGS \
        CONFIGURE_ENVIRONMENT_MODIFICATION BUILD_ENVIRONMENT_MODIFICATION \
        INSTALL_ENVIRONMENT_MODIFICATION TEST_ENVIRONMENT_MODIFICATION BUILD_BYPRODUCTS \
        INSTALL_BYPRODUCTS DEPENDS STEP_TARGETS INDEPENDENT_STEP_TARGETS",
};

pub struct Content {
    pub name: String,
    pub options: Options,
    pub source_dir: Value,
    pub binary_dir: Value,
    /// Holds downloads, and the record of what the source folder was filled with.
    pub work_dir: Value,
    /// The source folder and the policies of the declaration.
    pub declared_in: Value,
    pub policies: Policies,
}

impl Content {
    /// `base` holds the folders that the options do not name.
    pub fn new(cx: &Interpreter, name: &str, words: &[Value], base: &Value) -> Content {
        let mut options = SIGNATURE.parse(words.iter().cloned());
        // Projects write `SYSTEM TRUE` too.
        options.loose.retain(|word| !value::is_on(word) && !value::is_off(word));
        Content::with_options(cx, name, options, base)
    }

    pub fn with_options(cx: &Interpreter, name: &str, options: Options, base: &Value) -> Content {
        let folder = |keyword, ending| {
            let usual = format!("{base}/{}-{ending}", name.to_lowercase()).into();
            paths::absolute(options.value(keyword).unwrap_or(&usual), cx.binary_dir())
        };
        Content {
            name: name.to_owned(),
            source_dir: folder("SOURCE_DIR", "src"),
            binary_dir: folder("BINARY_DIR", "build"),
            work_dir: folder("SUBBUILD_DIR", "subbuild"),
            declared_in: cx.source_dir().clone(),
            policies: cx.policies(),
            options,
        }
    }

    pub fn is_git(&self) -> bool {
        self.options.value("GIT_REPOSITORY").is_some() && !self.options.has("DOWNLOAD_COMMAND")
    }

    pub fn switch(&self, keyword: &str) -> Option<bool> {
        self.options.value(keyword).map(|value| !value::is_off(value))
    }

    /// The values of a keyword that takes several, with lists among them split.
    pub fn items(&self, keyword: &str) -> Vec<Value> {
        self.options.values(keyword).flat_map(list::values).collect()
    }

    /// Runs the commands of a step in a folder. `COMMAND` starts a further one.
    pub fn run_step(
        &self,
        cx: &Interpreter,
        keyword: &str,
        folder: &Value,
        downloaded: &Value,
    ) -> Result<()> {
        let separator = self.options.value("LIST_SEPARATOR");
        let fill = |word: &Value| {
            let word = word
                .replace("<SOURCE_DIR>", &self.source_dir)
                .replace("<BINARY_DIR>", &self.binary_dir);
            let word = word.replace("<DOWNLOADED_FILE>", downloaded);
            Value::from(
                separator.map_or_else(|| word.clone(), |separator| word.replace(separator, ";")),
            )
        };
        for line in
            self.items(keyword).split(|word| word == "COMMAND").filter(|line| !line.is_empty())
        {
            let mut line: Vec<Value> = line.iter().map(fill).collect();
            if line.iter().any(is_shell_operator) {
                line = vec![
                    "/bin/sh".into(),
                    "-c".into(),
                    list::join_with(line.iter().map(for_shell), b" "),
                ];
            }
            let mut command = program(cx, &line[0]);
            command.args(line[1..].iter().map(Value::os_str)).current_dir(folder.path());
            self.run(command, keyword)?;
        }
        Ok(())
    }

    /// Returns what the program printed. If it fails, that is part of the error.
    pub fn run(&self, command: Command, step: &str) -> Result<Value> {
        let answer = ask(command);
        if answer.succeeded {
            return Ok(answer.output);
        }
        let said = format!("{}\n{}", answer.output, answer.errors);
        Err(Error::new(format!("{step} failed for {}:\n{}", self.name, said.trim())))
    }
}

/// CMake's sub-build runs steps in a shell, and projects count on that.
fn is_shell_operator(word: &Value) -> bool {
    ["&&", "||", "|", "<", ">", ">>", "2>", "2>&1"].iter().any(|operator| word == operator)
}

fn for_shell(word: &Value) -> Vec<u8> {
    if is_shell_operator(word) {
        word.to_vec()
    } else {
        [b"'", &word.replace("'", r"'\''")[..], b"'"].concat()
    }
}
