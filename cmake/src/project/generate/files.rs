//! `file(GENERATE)`, whose files are written with the build.

use bstr::ByteSlice;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::Generator;
use crate::commands::system::keywords::Grammar;
use crate::disk::{self, permissions};
use crate::project::generated::{File, Generated};
use crate::project::genex::Scope;
use crate::project::model::Entry;
use crate::{Arg, DirectoryId, Error, Interpreter, Place, Result, Value, bail, paths};

const GRAMMAR: Grammar = Grammar {
    flags: &["NO_SOURCE_PERMISSIONS", "USE_SOURCE_PERMISSIONS"],
    singles: &["OUTPUT", "INPUT", "CONTENT", "CONDITION", "TARGET", "NEWLINE_STYLE"],
    lists: &["FILE_PERMISSIONS"],
};

#[derive(Default)]
struct Requests(Vec<Request>);

struct Request {
    output: Value,
    text: Text,
    condition: Option<Value>,
    target: Option<Value>,
    has_dos_lines: bool,
    spreads_libraries: bool,
    /// Without one, a file has the mode of its input.
    mode: Option<u32>,
    /// Where a relative output lies.
    base: Value,
    directory: DirectoryId,
    place: Place,
}

enum Text {
    Given(Value),
    InFile(Value),
}

pub fn file(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((_, args)) = args.split_first().filter(|(name, _)| *name == "GENERATE") else {
        return crate::commands::system::file::file(cx, args);
    };
    let options = GRAMMAR.parse_all(args)?;
    let [source, binary] = [cx.source_dir(), cx.binary_dir()]
        .map(|it| if cx.is_new(70) { it } else { cx.working_dir() });
    let text = match (options.value("INPUT"), options.value("CONTENT")) {
        (Some(input), None) => Text::InFile(paths::absolute(input, source)),
        (None, Some(content)) => Text::Given(content.clone()),
        _ => bail!("file(GENERATE) takes either INPUT or CONTENT"),
    };
    let has_dos_lines = match options.value("NEWLINE_STYLE").map(|style| &style[..]) {
        None | Some(b"UNIX" | b"LF") => false,
        Some(b"DOS" | b"WIN32" | b"CRLF") => true,
        Some(_) => bail!("NEWLINE_STYLE takes UNIX, LF, DOS, WIN32 or CRLF"),
    };
    let mut mode = options.has("NO_SOURCE_PERMISSIONS").then_some(0o644);
    if options.has("FILE_PERMISSIONS") {
        mode = Some(permissions::mode(options.values("FILE_PERMISSIONS").map(|name| &name[..]))?);
    }
    let request = Request {
        output: options.required("OUTPUT")?.clone(),
        text,
        condition: options.value("CONDITION").cloned(),
        target: options.value("TARGET").cloned(),
        has_dos_lines,
        spreads_libraries: cx.is_new(189),
        mode,
        base: binary.clone(),
        directory: cx.current_directory(),
        place: cx.place(),
    };
    cx.state::<Requests>().0.push(request);
    Ok(())
}

/// Asks for a file with this text, as `file(GENERATE)` would.
pub fn add_request(cx: &mut Interpreter, path: &Value, text: Entry) {
    cx.state::<Requests>().0.push(Request {
        output: path.clone(),
        text: Text::Given(text.value),
        condition: None,
        target: None,
        has_dos_lines: false,
        spreads_libraries: false,
        mode: None,
        base: Value::EMPTY,
        directory: text.directory,
        place: text.place,
    });
}

impl Generator<'_> {
    pub(super) fn paths_of_generated_files(&self) -> Result<FxHashSet<Value>> {
        let mut all = FxHashSet::default();
        for request in self.requests() {
            for scope in self.scopes_of(request)? {
                all.insert(self.output_path(request, &scope)?);
            }
        }
        Ok(all)
    }

    pub(super) fn add_generated_files(&self, generated: &mut Generated) -> Result<()> {
        let mut files = IndexMap::<String, File>::new();
        for request in self.requests() {
            for scope in self.scopes_of(request)? {
                let at = |error| self.at(error, request.place);
                let Some(file) = self.generated_file(request, &scope).map_err(at)? else {
                    continue;
                };
                if files.get(&file.path).is_some_and(|known| known.content != file.content) {
                    let error =
                        Error::new(format!("file(GENERATE) gives {} two contents", file.path));
                    return Err(at(error.help("it runs once for each enabled language")));
                }
                files.insert(file.path.clone(), file);
            }
        }
        generated.files.extend(files.into_values());
        Ok(())
    }

    fn requests(&self) -> &[Request] {
        self.cx.existing_state::<Requests>().map_or(&[], |all| &all.0)
    }

    /// One for each enabled language.
    fn scopes_of(&self, request: &Request) -> Result<Vec<Scope>> {
        let spreads_libraries = Some(request.spreads_libraries);
        let mut scope = Scope { spreads_libraries, ..Scope::folder(request.directory) };
        if let Some(name) = &request.target {
            let missing =
                || self.at(self.model.no_such_target(request.directory, name), request.place);
            scope.head = Some(self.model.find(request.directory, name).ok_or_else(missing)?);
        }
        let for_language = |language: &Value| Scope { language: language.clone(), ..scope.clone() };
        let scopes: Vec<Scope> = self.model.languages.iter().map(for_language).collect();
        Ok(if scopes.is_empty() { vec![scope] } else { scopes })
    }

    fn output_path(&self, request: &Request, scope: &Scope) -> Result<Value> {
        Ok(paths::absolute(&self.evaluate(&request.output, request.place, scope)?, &request.base))
    }

    fn generated_file(&self, request: &Request, scope: &Scope) -> Result<Option<File>> {
        let place = request.place;
        if let Some(condition) = &request.condition {
            match &self.evaluate(condition, place, scope)?[..] {
                b"0" => return Ok(None),
                b"1" => {}
                other => bail!("the CONDITION `{}` is neither 0 nor 1", other.as_bstr()),
            }
        }
        let (text, mode) = match &request.text {
            Text::Given(text) => (text.clone(), request.mode),
            Text::InFile(path) => {
                self.cx.consult(path.path());
                let cannot = |cause| Error::io("read", path.path(), cause);
                let bytes = std::fs::read(path.path()).map_err(cannot)?;
                let mode = disk::mode(&path.path().metadata().map_err(cannot)?);
                (bytes.replace("\r\n", "\n").into(), request.mode.or(Some(mode)))
            }
        };
        let mut content = self.evaluate(&text, place, scope)?.to_vec();
        if request.has_dos_lines {
            content = content.replace("\n", "\r\n");
        }
        Ok(Some(File {
            path: self.relative(&self.output_path(request, scope)?),
            place,
            content,
            mode,
        }))
    }
}
