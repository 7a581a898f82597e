//! Running files, and text as if it were one.

use std::io::Read;
use std::rc::Rc;

use super::flow::Flow;
use super::{Interpreter, Until};
use crate::code::{Code, Site};
use crate::error::{Error, Result};
use crate::place::{FileId, Place};
use crate::policy::{Category, Level};
use crate::symbol::Symbol;
use crate::syntax::{self, SyntaxError};
use crate::value::Value;
use crate::{list, paths};

/// The most bytes of code that one file may have.
const LONGEST_FILE: usize = 32 << 20;

/// How many texts of `cmake_language(EVAL)` are kept compiled.
const MOST_EVALUATED: usize = 256;

/// Which settings a file or a block keeps to itself.
#[derive(Debug, Clone, Copy)]
pub struct Isolation {
    pub policies: bool,
    pub diagnostics: bool,
}

impl Isolation {
    pub const FULL: Isolation = Isolation { policies: true, diagnostics: true };
    pub const NONE: Isolation = Isolation { policies: false, diagnostics: false };
}

/// A file that is compiled again only if its bytes change.
pub struct ParsedFile {
    id: FileId,
    code: Rc<Code>,
}

impl Interpreter {
    /// Runs a script, a toolchain file or a cache script. The path starts from the working folder.
    pub fn run_file(&mut self, path: &Value) -> Result<()> {
        let path = paths::absolute(path, &self.working_dir);
        let result = self.in_file(&path, Isolation::FULL, |_| Ok(()));
        self.flush();
        result
    }

    /// Runs a file as `include` does. The path starts from the current source folder.
    pub fn include_file(&mut self, path: &Value, isolation: Isolation) -> Result<()> {
        let path = paths::absolute(path, self.source_dir());
        let parent = self.peek(Symbol::PARENT_LIST_FILE).cloned();
        self.bind(Symbol::PARENT_LIST_FILE, self.peek(Symbol::LIST_FILE).cloned());
        self.enter_call()?;
        let result = self.in_file(&path, isolation, |_| Ok(()));
        self.leave_call();
        self.bind(Symbol::PARENT_LIST_FILE, parent);
        result
    }

    /// Runs the file, and then `epilogue` as if it were the file's last lines.
    pub(super) fn in_file(
        &mut self,
        path: &Value,
        isolation: Isolation,
        epilogue: fn(&mut Interpreter) -> Result<()>,
    ) -> Result<()> {
        let site = self.site;
        let code = self.load(path)?;
        let outer = self.peek(Symbol::LIST_FILE).cloned();
        self.set_list_file(Some(path.clone()));
        self.directory_mut(self.current_directory()).list_files.insert(path.clone());
        self.file_stack.push(path.clone());
        let result = self.isolated(isolation, |cx| {
            cx.run_whole(&code)?;
            epilogue(cx)
        });
        self.release(Until::FileEnds);
        self.file_stack.pop();
        self.site = site;
        self.set_list_file(outer);
        result
    }

    fn set_list_file(&mut self, path: Option<Value>) {
        self.bind(Symbol::LIST_DIR, path.as_ref().map(paths::folder));
        self.bind(Symbol::LIST_FILE, path);
    }

    /// As in CMake, a `break` or a `continue` outside the file's own loops does nothing.
    fn run_whole(&mut self, code: &Rc<Code>) -> Result<()> {
        let mut at = 0;
        while let Some(statement) = code.statements.get(at) {
            let next = at + statement.to_end as usize + 1;
            if self.run_nested(code, at..next)? == Flow::Return {
                return self.finish_return();
            }
            at = next;
        }
        Ok(())
    }

    fn load(&mut self, path: &Value) -> Result<Rc<Code>> {
        self.consult(path.path());
        let bytes = read(path).map_err(|cause| Error::io("read", path.path(), cause))?;
        let text = syntax::decode(bytes).map_err(|error| {
            let id = self.files.add(path.clone(), None);
            self.syntax_error(id, error)
        })?;
        if let Some(parsed) = self.parsed.get(path)
            && self.files.text(parsed.id) == Some(&text)
        {
            return Ok(parsed.code.clone());
        }
        let id = self.files.add(path.clone(), Some(text.clone()));
        if syntax::has_only_carriage_returns(&text) {
            let warning = "The lines of this file end in CR alone, so it is read as one line.  \
                Save it with LF or CRLF line ends.";
            self.at_line(id, 1, |cx| cx.warn(warning));
        }
        let (code, is_clean) = self.compile_text(id, &text)?;
        if is_clean {
            self.parsed.insert(path.clone(), ParsedFile { id, code: code.clone() });
        }
        Ok(code)
    }

    /// The code, and whether it is free of warnings, which come each time that a text is read.
    fn compile_text(&mut self, file: FileId, text: &Value) -> Result<(Rc<Code>, bool)> {
        let parsed = syntax::parse(text).map_err(|error| self.syntax_error(file, error))?;
        for (line, column) in &parsed.unseparated {
            let text = format!(
                "Syntax Warning in cmake code at column {column}\n\
                 Argument not separated from preceding token by whitespace."
            );
            self.at_line(file, *line, |cx| cx.diagnose(Category::Author, text))?;
        }
        let code = Code::new(parsed.invocations, file, &mut self.symbols);
        let code = code.map_err(|error| self.syntax_error(file, error))?;
        Ok((Rc::new(code), parsed.unseparated.is_empty()))
    }

    pub(super) fn at_line<T>(
        &mut self,
        file: FileId,
        line: u32,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let site = Site { place: Place { file, line }, name: self.symbols.intern(b"") };
        let outer = std::mem::replace(&mut self.site, site);
        let result = body(self);
        self.site = outer;
        result
    }

    fn syntax_error(&mut self, file: FileId, error: SyntaxError) -> Error {
        let stack = self.at_line(file, error.line, |cx| cx.stack());
        Error::new(error.message).help(error.help).through(|| stack)
    }

    /// Runs text as `cmake_language(EVAL CODE)` does.
    pub fn evaluate(&mut self, text: &Value) -> Result<()> {
        self.enter_call()?;
        let result = self
            .evaluated_code(text)
            .and_then(|code| self.isolated(Isolation::NONE, |cx| cx.run_whole(&code)));
        self.leave_call();
        result
    }

    fn evaluated_code(&mut self, text: &Value) -> Result<Rc<Code>> {
        let place = self.site.place;
        let key = (place, text.clone());
        if let Some(code) = self.evaluated.get(&key) {
            return Ok(code.clone());
        }
        let file = *self.evaluated_files.entry(place).or_insert_with(|| {
            let mut path = self.files.path(place.file).clone();
            path.push(format!(":{}:EVAL", place.line).as_bytes());
            self.files.add(path, None)
        });
        let (code, is_clean) = self.compile_text(file, text)?;
        if self.evaluated.len() == MOST_EVALUATED {
            self.evaluated.clear();
        }
        if is_clean {
            self.evaluated.insert(key, code.clone());
        }
        Ok(code)
    }

    /// Runs `body` with policies and diagnostics whose changes stay within it, or get out.
    pub fn isolated<T>(
        &mut self,
        isolation: Isolation,
        body: impl FnOnce(&mut Interpreter) -> Result<T>,
    ) -> Result<T> {
        let level = |is_isolated| if is_isolated { Level::Scope } else { Level::Call };
        let depths = self.settings_depths();
        self.policies.push_copy(level(isolation.policies));
        self.diagnostics.push_copy(level(isolation.diagnostics));
        let result = body(self);
        self.restore_settings(depths, result)
    }

    #[inline]
    pub(super) fn settings_depths(&self) -> (usize, usize) {
        (self.policies.depth(), self.diagnostics.depth())
    }

    /// Ends the settings that began at `depths`, and refuses a `PUSH` that is still open.
    #[inline]
    pub(super) fn restore_settings<T>(
        &mut self,
        depths: (usize, usize),
        result: Result<T>,
    ) -> Result<T> {
        let (policies, diagnostics) = self.settings_depths();
        self.policies.pop_to(depths.0);
        self.diagnostics.pop_to(depths.1);
        if (policies, diagnostics) == (depths.0 + 1, depths.1 + 1) || result.is_err() {
            return result;
        }
        let command = if policies > depths.0 + 1 { "cmake_policy" } else { "cmake_diagnostic" };
        let error =
            Error::new(format!("a `{command}(PUSH)` is still open at the end of its scope"));
        Err(error.help(format!("add `{command}(POP)`, or use `block()`")).through(|| self.stack()))
    }

    /// The files that are running, the outermost first.
    pub fn file_stack(&self) -> &[Value] {
        &self.file_stack
    }

    /// The file of this name in `CMAKE_MODULE_PATH`.
    pub fn project_module(&self, file: &[u8]) -> Option<Value> {
        let folders = self.value("CMAKE_MODULE_PATH");
        list::items(&folders).find_map(|folder| self.module_in(&folder, file))
    }

    /// The file of this name among the installed CMake's modules.
    pub fn installed_module(&self, file: &[u8]) -> Option<Value> {
        self.module_in(self.modules_dir.as_ref()?, file)
    }

    /// The module that `include` and `find_package` take, unless it is one of our own.
    /// CMake's modules get each other, whatever the project has under the same name.
    pub fn find_module(&self, file: &[u8]) -> Option<Value> {
        let current = self.peek(Symbol::LIST_FILE).zip(self.modules_dir.as_ref());
        if current.is_some_and(|(file, modules)| file.path().starts_with(modules.path())) {
            return self.installed_module(file).or_else(|| self.project_module(file));
        }
        self.project_module(file).or_else(|| self.installed_module(file))
    }

    fn module_in(&self, folder: &[u8], file: &[u8]) -> Option<Value> {
        let path = Value::from([&paths::with_forward_slashes(folder)[..], b"/", file].concat());
        self.consult(path.path());
        self.working_dir.path().join(path.path()).exists().then_some(path)
    }
}

/// Stops at the limit, since the path may name a device that never ends.
fn read(path: &Value) -> std::io::Result<Vec<u8>> {
    let file = std::fs::File::open(path.path())?;
    let limit = LONGEST_FILE as u64 + 1;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    if bytes.len() > LONGEST_FILE {
        return Err(std::io::Error::other(format!("it is larger than {} MiB", LONGEST_FILE >> 20)));
    }
    Ok(bytes)
}
