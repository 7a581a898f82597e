//! The forms of `install` that name targets, and the libraries that those load.

use super::arguments::{Form, Parsed, folder_of_type, usual};
use super::rules::{self, Member, Options, Rules, What};
use crate::project::model::{TargetId, TargetKind};
use crate::{Arg, Error, Interpreter, Result, Value, bail, list};

/// Each starts the options of one kind of file.
const PARTS: &[&str] = &[
    "ARCHIVE",
    "LIBRARY",
    "RUNTIME",
    "OBJECTS",
    "FRAMEWORK",
    "BUNDLE",
    "PUBLIC_HEADER",
    "PRIVATE_HEADER",
    "RESOURCE",
    "FILE_SET",
    "CXX_MODULES_BMI",
    "INCLUDES",
];

/// They say which of the libraries that a target loads are installed with it.
const FILTERS: &[&str] = &[
    "DIRECTORIES",
    "PRE_INCLUDE_REGEXES",
    "PRE_EXCLUDE_REGEXES",
    "POST_INCLUDE_REGEXES",
    "POST_EXCLUDE_REGEXES",
    "POST_INCLUDE_FILES",
    "POST_EXCLUDE_FILES",
];

const FORM: Form = Form {
    flags: &["NAMELINK_ONLY", "NAMELINK_SKIP", "RUNTIME_DEPENDENCIES", "TARGETS"],
    singles: &["NAMELINK_COMPONENT", "EXPORT", "RUNTIME_DEPENDENCY_SET"],
    lists: FILTERS,
    refused: &["RUNTIME_DEPENDENCY_TARGETS"],
};

struct Call {
    /// What comes before any keyword.
    names: Vec<Value>,
    /// The options that come before any part.
    general: Options,
    /// By the part's keyword, and for a file set by `FILE_SET` and its name.
    parts: Vec<(String, Parsed)>,
    includes: Vec<Value>,
}

pub fn install(cx: &mut Interpreter, args: &[Arg], are_imported: bool) -> Result<()> {
    let call = Call::parse(cx, args)?;
    let ids = call.names.iter().map(|name| find(cx, name, are_imported));
    let ids = ids.collect::<Result<Vec<_>>>()?;
    let export = call.one("EXPORT");
    for id in &ids {
        let member = call.add(cx, *id)?;
        if let Some((set, member)) = export.clone().zip(member) {
            cx.state::<Rules>().export_sets.entry(set).or_default().members.push(member);
        }
    }
    let has_own_set = call.parts.iter().any(|(_, part)| part.has("RUNTIME_DEPENDENCIES"));
    let sets = &mut cx.state::<Rules>().dependency_sets;
    match call.one("RUNTIME_DEPENDENCY_SET") {
        Some(_) if has_own_set => {
            bail!("RUNTIME_DEPENDENCIES and RUNTIME_DEPENDENCY_SET exclude each other")
        }
        Some(name) => sets.entry(name).or_default().extend(ids),
        None if has_own_set => {
            let name = Value::from(format!("<set {}>", sets.len()));
            sets.insert(name.clone(), ids);
            call.add_dependencies(cx, name)?;
        }
        None => {}
    }
    Ok(())
}

/// `install(RUNTIME_DEPENDENCY_SET)`.
pub fn install_dependencies(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let call = Call::parse(cx, args)?;
    let [name] = &call.names[..] else { bail!("RUNTIME_DEPENDENCY_SET takes the name of one set") };
    call.add_dependencies(cx, name.clone())
}

fn find(cx: &Interpreter, name: &Value, is_imported: bool) -> Result<TargetId> {
    let id = if is_imported { cx.require_target(name)? } else { cx.target_to_change(name)? };
    let target = &cx.model()[id];
    if target.kind == TargetKind::Utility || target.is_imported() != is_imported {
        let error = Error::new(format!("`{name}` cannot be installed in this way"));
        return Err(error.help(
            "TARGETS takes what the project builds, and IMPORTED_RUNTIME_ARTIFACTS what it imports",
        ));
    }
    Ok(id)
}

impl Call {
    fn parse(cx: &Interpreter, args: &[Arg]) -> Result<Call> {
        let is_part = |word: &Arg| PARTS.iter().any(|part| word == part);
        let mut chunks = args.chunk_by(|_, next| !is_part(next)).peekable();
        let first = FORM.parse(chunks.next_if(|chunk| !is_part(&chunk[0])).unwrap_or_default())?;
        let (mut parts, mut includes) = (Vec::new(), Vec::new());
        for chunk in chunks {
            match chunk {
                [part, words @ ..] if part == "INCLUDES" => {
                    includes
                        .extend(words.iter().filter(|it| *it != "DESTINATION").map(Value::from));
                }
                [part, name, words @ ..] if part == "FILE_SET" => {
                    parts.push((format!("{part} {name}"), FORM.parse_whole(words)?));
                }
                _ => parts.push((chunk[0].to_string(), FORM.parse_whole(&chunk[1..])?)),
            }
        }
        let (names, general) = (first.loose.clone(), first.options(&usual(cx))?);
        parts.push((String::new(), first));
        Ok(Call { names, general, parts, includes })
    }

    /// The value of a keyword that holds for the whole call, wherever it stands.
    fn one(&self, keyword: &str) -> Option<Value> {
        self.parts.iter().find_map(|(_, part)| part.one(keyword))
    }

    fn add_dependencies(&self, cx: &mut Interpreter, set: Value) -> Result<()> {
        let values = |keyword| self.parts.iter().flat_map(|(_, part)| part.all(keyword)).collect();
        let filters = FILTERS.iter().map(|keyword| (*keyword, values(keyword))).collect();
        let options = self.options(cx, "LIBRARY", Some("LIB"))?;
        rules::add(cx, options, What::Dependencies { set, filters });
        Ok(())
    }

    /// Adds the rules of one target. One of which only the name link is installed is in no export.
    fn add(&self, cx: &mut Interpreter, id: TargetId) -> Result<Option<Member>> {
        let kind = cx.model()[id].kind;
        let (part, usual) = match kind {
            TargetKind::Executable => ("RUNTIME", Some("BIN")),
            TargetKind::Static => ("ARCHIVE", Some("LIB")),
            TargetKind::Shared | TargetKind::Module | TargetKind::Unknown => {
                ("LIBRARY", Some("LIB"))
            }
            TargetKind::Object => ("OBJECTS", None),
            TargetKind::Interface | TargetKind::Utility => ("", None),
        };
        let options = self.options(cx, part, usual)?;
        let destination = options.destination.clone().filter(|_| !part.is_empty());
        let of_library = || {
            self.parts.iter().filter(|(name, _)| name == part || name.is_empty()).map(|it| &it.1)
        };
        let says = |keyword| part == "LIBRARY" && of_library().any(|parsed| parsed.has(keyword));
        if destination.is_some() && !says("NAMELINK_ONLY") {
            let what =
                if kind == TargetKind::Object { What::Objects(id) } else { What::Binary(id) };
            rules::add(cx, options.clone(), what);
            cx.model_mut()[id].is_installed = true;
        }
        if kind == TargetKind::Shared && !says("NAMELINK_SKIP") && !cx.model()[id].is_imported() {
            let component = of_library().find_map(|parsed| parsed.one("NAMELINK_COMPONENT"));
            rules::add(
                cx,
                Options { component: component.or(options.component.clone()), ..options },
                What::NameLink(id),
            );
        }
        self.add_headers(cx, id)?;

        let mut file_sets = Vec::new();
        for set in cx.model()[id].file_sets.clone() {
            let part = format!("FILE_SET {}", set.name);
            if set.is_for_users && self.parts.iter().any(|(name, _)| *name == part) {
                let options = self.options(cx, &part, Some("INCLUDE"))?;
                file_sets.extend(options.destination.clone().map(|to| (set.name.clone(), to)));
                rules::add(cx, options, What::FileSet(id, set.name));
            }
        }
        let member = Member { target: id, destination, includes: self.includes.clone(), file_sets };
        Ok(if says("NAMELINK_ONLY") { None } else { Some(member) })
    }

    fn add_headers(&self, cx: &mut Interpreter, id: TargetId) -> Result<()> {
        for (part, usual) in [
            ("PRIVATE_HEADER", Some("INCLUDE")),
            ("PUBLIC_HEADER", Some("INCLUDE")),
            ("RESOURCE", None),
        ] {
            let Some(listed) = cx.model()[id].properties.filled(part) else { continue };
            let options = self.options(cx, part, usual)?;
            let from_here = |file: Value| {
                if file.starts_with(b"$<") {
                    file
                } else {
                    crate::paths::absolute(&file, cx.source_dir())
                }
            };
            let files = list::values(&listed).map(from_here).collect();
            if options.destination.is_some() {
                rules::add(cx, options, What::Files { files, are_programs: false, rename: None });
            }
        }
        Ok(())
    }

    /// `usual` is the type of folder that the part goes to if none is named.
    fn options(&self, cx: &Interpreter, part: &str, usual: Option<&str>) -> Result<Options> {
        let mut options = self.general.clone();
        for (_, parsed) in self.parts.iter().filter(|(name, _)| name == part) {
            if parsed.has("NAMELINK_ONLY") && parsed.has("NAMELINK_SKIP") {
                bail!("NAMELINK_ONLY and NAMELINK_SKIP exclude each other");
            }
            options = parsed.options(&options)?;
        }
        if let (None, Some(kind)) = (&options.destination, usual) {
            options.destination = Some(folder_of_type(cx, kind.as_bytes())?);
        }
        Ok(options)
    }
}
