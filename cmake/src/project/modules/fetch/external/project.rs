//! One external project: its options, its folders, and the steps that it has so far.

use bstr::ByteSlice;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::project::modules::calling::Call;
use crate::project::modules::fetch::archive;
use crate::project::modules::fetch::content::Content;
use crate::project::modules::options::Options;
use crate::{Error, Interpreter, Result, Value, bail, list, paths};

pub use crate::project::modules::fetch::content::SIGNATURE_OF_EXTERNAL as SIGNATURE;

#[derive(Default)]
pub struct Projects(pub FxHashMap<String, Project>);

pub struct Project {
    pub name: String,
    /// The options, with the source and the binary folder.
    pub content: Content,
    /// By keyword, such as `STAMP_DIR`. `SOURCE_SUBDIR` is empty or starts with a slash.
    places: IndexMap<&'static str, Value>,
    pub steps: IndexMap<String, Added>,
}

/// What later calls need to know of a step.
#[derive(Default)]
pub struct Added {
    /// The steps that run right before it.
    pub after: Vec<String>,
    pub is_independent: bool,
    pub is_excluded: bool,
    pub has_target: bool,
}

/// Each folder, with its usual place under `PREFIX` and under `EP_BASE`. `@` is the project's name.
const FOLDERS: [(&str, &str, &str); 6] = [
    ("TMP_DIR", "tmp", "tmp/@"),
    ("STAMP_DIR", "src/@-stamp", "Stamp/@"),
    ("DOWNLOAD_DIR", "src", "Download/@"),
    ("SOURCE_DIR", "src/@", "Source/@"),
    ("BINARY_DIR", "src/@-build", "Build/@"),
    ("INSTALL_DIR", "", "Install/@"),
];

impl Project {
    pub fn new(cx: &Interpreter, name: String, options: Options) -> Result<Project> {
        let here = |path: &[u8]| paths::absolute(path, cx.binary_dir());
        let prefix = options.value("PREFIX").cloned().or_else(|| folder_property(cx, "EP_PREFIX"));
        let base = folder_property(cx, "EP_BASE").filter(|_| prefix.is_none());
        let top = base.clone().or(prefix).unwrap_or_else(|| format!("{name}-prefix").into());
        let mut places = IndexMap::new();
        for (keyword, under_prefix, under_base) in FOLDERS {
            let usual = if base.is_some() { under_base } else { under_prefix }.replace('@', &name);
            let usual = format!("{top}/{usual}").into();
            places.insert(keyword, here(options.value(keyword).unwrap_or(&usual)));
        }
        places.insert("LOG_DIR", here(options.value("LOG_DIR").unwrap_or(&places["STAMP_DIR"])));
        let below = match options.value("SOURCE_SUBDIR") {
            Some(below) if below.starts_with(b"/") => {
                bail!("the SOURCE_SUBDIR of {name} must be relative")
            }
            Some(below) => format!("/{below}").into(),
            None => Value::EMPTY,
        };
        let mut content = Content::with_options(cx, &name, options, &top);
        if content.switch("BUILD_IN_SOURCE") == Some(true) {
            if content.options.has("BINARY_DIR") {
                bail!("{name} has both BINARY_DIR and BUILD_IN_SOURCE");
            }
            places["BINARY_DIR"] = format!("{}{below}", places["SOURCE_DIR"]).into();
        }
        places.insert("SOURCE_SUBDIR", below);
        (content.source_dir, content.binary_dir) =
            (places["SOURCE_DIR"].clone(), places["BINARY_DIR"].clone());
        if !content.items("URL").is_empty() {
            let downloaded =
                || paths::absolute(&archive::file_name(&content), &places["DOWNLOAD_DIR"]);
            places.insert(
                "DOWNLOADED_FILE",
                archive::local_path(&content).unwrap_or_else(downloaded),
            );
        }
        Ok(Project { name, content, places, steps: IndexMap::new() })
    }

    pub fn place(&self, keyword: &str) -> &Value {
        &self.places[keyword]
    }

    pub fn folders(&self) -> impl Iterator<Item = &Value> {
        self.places.iter().filter(|(keyword, _)| keyword.ends_with("_DIR")).map(|(_, path)| path)
    }

    pub fn make_folders(&self) -> Result<()> {
        // A folder whose name holds an expression is left to the `mkdir` step.
        for folder in self.folders().filter(|folder| !folder.contains_str("$<")).map(Value::path) {
            std::fs::create_dir_all(folder).map_err(|cause| Error::io("make", folder, cause))?;
        }
        Ok(())
    }

    /// Those that were given.
    pub fn keywords(&self) -> impl Iterator<Item = &'static str> {
        let all = [SIGNATURE.singles, SIGNATURE.lists].into_iter().flat_map(str::split_whitespace);
        all.filter(|keyword| self.content.options.has(keyword))
    }

    pub fn is_on(&self, keyword: &str) -> bool {
        self.content.switch(keyword) == Some(true)
    }

    /// The file that says that a step has run.
    pub fn stamp(&self, step: &str) -> Value {
        format!("{}/{}-{step}", self.place("STAMP_DIR"), self.name).into()
    }

    /// A file of ours among the temporary ones.
    pub fn scratch_file(&self, ending: &str) -> Value {
        format!("{}/{}-{ending}", self.place("TMP_DIR"), self.name).into()
    }

    /// Replaces `<SOURCE_DIR>` and its like, and the `LIST_SEPARATOR`.
    pub fn fill(&self, word: &Value) -> Value {
        let mut word = word.to_vec();
        if let Some(separator) = self.content.options.value("LIST_SEPARATOR") {
            word = word.replace(separator, ";");
        }
        for (keyword, path) in &self.places {
            word = word.replace(format!("<{keyword}>"), path);
        }
        word.into()
    }

    /// Gives the target each option as a property, which projects also read directly.
    pub fn publish(&self, cx: &mut Interpreter) -> Result<()> {
        let given = self.keywords().map(|it| (it, list::join(self.content.options.values(it))));
        let places = self.places.iter().map(|(keyword, path)| (*keyword, path.clone()));
        let mut call = Call::new("set_target_properties").arg(&*self.name).arg("PROPERTIES");
        for (keyword, value) in given.chain(places).chain([("IS_EXTERNAL_PROJECT", "1".into())]) {
            call = call.arg(format!("_EP_{keyword}")).arg(value);
        }
        call.run(cx)
    }

    /// The option's values, or else those of the folder's property `EP_<keyword>`.
    pub fn items_or_folders(&self, cx: &Interpreter, keyword: &str) -> Vec<Value> {
        match self.content.options.has(keyword) {
            true => self.content.items(keyword),
            false => {
                list::split(&folder_property(cx, &format!("EP_{keyword}")).unwrap_or_default())
            }
        }
    }
}

/// The last stamp of each of these targets that is an external project.
pub fn finished_stamps(cx: &Interpreter, targets: &[Value]) -> Vec<Value> {
    let Some(Projects(known)) = cx.existing_state() else { return Vec::new() };
    targets.iter().filter_map(|name| Some(known.get(&*name.text())?.stamp("done"))).collect()
}

/// As the current folder has it, or else the nearest above it.
fn folder_property(cx: &Interpreter, name: &str) -> Option<Value> {
    let mut folders =
        std::iter::successors(Some(cx.current_directory()), |id| cx.directory(*id).parent);
    folders
        .find_map(|id| cx.directory(id).properties.get(name))
        .filter(|it| !it.is_empty())
        .cloned()
}
