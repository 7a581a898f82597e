//! `--trace`, `--profiling-output` and observers: who is told of each command that runs.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::flow::Flow;
use super::{Builtin, Interpreter};
use crate::code::{Block, Code, Role, Statement};
use crate::error::{Error, Result};
use crate::list;
use crate::output::Stream;
use crate::symbol::Arg;
use crate::syntax::Word;
use crate::value::Value;

/// What the command line asks to have traced.
#[derive(Default)]
pub struct Tracing {
    pub is_on: bool,
    pub expands: bool,
    pub format: TraceFormat,
    /// If there are any, only files whose paths end in one of these are traced.
    pub sources: Vec<Value>,
    pub redirect: Option<Value>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum TraceFormat {
    #[default]
    Human,
    Json,
}

#[derive(Default)]
pub struct Tracer {
    options: Tracing,
    file: Option<BufWriter<File>>,
    /// Whether each open `cmake_language(TRACE ON)` expands.
    requests: Vec<bool>,
    profile: Option<Profile>,
    observer: Option<Builtin>,
}

/// A file in Google's trace event format: a JSON array that grows as the run goes.
struct Profile {
    file: BufWriter<File>,
    is_empty: bool,
}

impl Profile {
    fn add(&mut self, mut event: serde_json::Value) {
        event["pid"] = std::process::id().into();
        event["tid"] = 0.into();
        event["ts"] = (now().as_micros() as u64).into();
        let separator = if std::mem::take(&mut self.is_empty) { "[" } else { ",\n" };
        // A full disk shows when the file is closed.
        let _ = write!(self.file, "{separator}{event}");
    }
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn create(path: &Path) -> Result<BufWriter<File>> {
    File::create(path).map(BufWriter::new).map_err(|cause| Error::io("write", path, cause))
}

impl Interpreter {
    pub fn start_tracing(&mut self, options: Tracing) -> Result<()> {
        self.tracer.file = options.redirect.as_ref().map(|path| create(path.path())).transpose()?;
        self.is_observed |= options.is_on;
        let has_header = options.is_on && options.format == TraceFormat::Json;
        self.tracer.options = options;
        if has_header {
            self.write_trace(json!({"version": {"major": 1, "minor": 2}}).to_string().as_bytes());
        }
        Ok(())
    }

    pub fn start_profiling(&mut self, path: &Path) -> Result<()> {
        self.tracer.profile = Some(Profile { file: create(path)?, is_empty: true });
        self.is_observed = true;
        Ok(())
    }

    /// Gives `observer` the arguments of each command and condition before it runs. An error of its
    /// own stops the run.
    pub fn observe(&mut self, observer: Builtin) {
        self.tracer.observer = Some(observer);
        self.is_observed = true;
    }

    /// Completes the files of the trace and the profile.
    pub fn finish_tracing(&mut self) -> Result<()> {
        let failed = |cause| Error::new(format!("cannot write the trace or the profile: {cause}"));
        if let Some(Profile { mut file, is_empty }) = self.tracer.profile.take() {
            let end = if is_empty { "[]" } else { "]" };
            writeln!(file, "{end}").and_then(|()| file.flush()).map_err(failed)?;
        }
        self.tracer.file.take().map_or(Ok(()), |mut file| file.flush().map_err(failed))
    }

    pub(crate) fn push_trace(&mut self, expands: bool) {
        self.tracer.requests.push(expands);
        self.is_observed = true;
    }

    /// Returns whether a `TRACE ON` was open.
    pub(crate) fn pop_trace(&mut self) -> bool {
        self.tracer.requests.pop().is_some()
    }

    #[inline(never)]
    pub(super) fn run_observed(&mut self, code: &Rc<Code>, at: usize) -> Result<Flow> {
        let statement = &code.statements[at];
        self.trace(code, statement)?;
        if let Some(profile) = &mut self.tracer.profile {
            let words = statement.words.iter().map(|word| &word.text);
            let place = statement.site.place;
            let location = format!("{}:{}", self.files.path(place.file), place.line);
            let mut args = json!({"location": location});
            if !statement.words.is_empty() {
                args["functionArgs"] = list::join_with(words, b" ").text().into();
            }
            let name = self.symbols.name(statement.command).text();
            profile.add(json!({"ph": "B", "cat": "script", "name": name, "args": args}));
        }
        let flow = self.run_one(code, at);
        if let Some(profile) = &mut self.tracer.profile {
            profile.add(json!({"ph": "E"}));
        }
        let flow = flow?;
        self.site = statement.site;
        self.run_watchers()?;
        if statement.to_end > 0 {
            let end = &code.statements[at + statement.to_end as usize];
            self.site = end.site;
            self.trace(code, end)?;
        }
        Ok(flow)
    }

    fn is_traced(&self) -> bool {
        let Tracer { options, requests, .. } = &self.tracer;
        let path = self.files.path(self.site.place.file).path();
        (options.is_on || !requests.is_empty())
            && (options.sources.is_empty()
                || options.sources.iter().any(|source| path.ends_with(source.path())))
    }

    pub(super) fn trace(&mut self, code: &Code, statement: &Statement) -> Result<()> {
        if let Some(observer) = self.tracer.observer
            && let Role::Command | Role::Open(Block::If | Block::While) | Role::ElseIf =
                statement.role
        {
            let args = self.arguments(code, statement)?;
            observer(self, &args)?;
            self.recycle(args);
        }
        if !self.is_traced() {
            return Ok(());
        }
        let expands = self.expands_trace();
        let mut words = Vec::new();
        for word in &statement.words {
            let word = match &code.parameters {
                Some(parameters) => parameters.paste_into(word, &self.macro_args)?,
                None => word.clone(),
            };
            words.push(if expands { self.expand_word(&word)? } else { word.text });
        }
        self.trace_words(&words, statement.last_line);
        Ok(())
    }

    /// Traces the command of `cmake_language(CALL)`.
    pub(super) fn trace_call(&mut self, args: &[Arg], written: &[Word]) {
        if !self.is_observed || !self.is_traced() {
            return;
        }
        let words: Vec<_> = if self.expands_trace() || written.is_empty() {
            args.iter().map(Value::from).collect()
        } else {
            written.iter().map(|word| word.text.clone()).collect()
        };
        self.trace_words(&words, self.site.place.line);
    }

    fn expands_trace(&self) -> bool {
        self.tracer.options.expands || self.tracer.requests.last() == Some(&true)
    }

    fn trace_words(&mut self, words: &[Value], last_line: u32) {
        let (place, name) = (self.site.place, self.command_name());
        let path = self.files.path(place.file);
        let mut line = Vec::new();
        if self.tracer.options.format == TraceFormat::Json {
            let args: Vec<_> = words.iter().map(Value::text).collect();
            let depth = self.callers.len() + 1;
            let mut record = json!({
                "args": args, "cmd": name.text(), "file": path.text(), "frame": depth,
                "global_frame": depth, "line": place.line, "time": now().as_secs_f64(),
            });
            if last_line != place.line {
                record["line_end"] = last_line.into();
            }
            if let Some(id) = self.deferred_id() {
                record["defer"] = id.text().into();
            }
            line.extend(record.to_string().bytes());
        } else {
            let deferred =
                self.deferred_id().map(|id| format!("DEFERRED:{id}:")).unwrap_or_default();
            line.extend_from_slice(path);
            line.extend(format!("({}):{deferred}  {name}(", place.line).bytes());
            words.iter().for_each(|word| line.extend([&word[..], b" "].concat()));
            line.push(b')');
        }
        self.write_trace(&line);
    }

    fn write_trace(&mut self, line: &[u8]) {
        let line = [line, b"\n"].concat();
        match &mut self.tracer.file {
            // A full disk shows when the file is closed.
            Some(file) => drop(file.write_all(&line)),
            None => self.print(Stream::Err, line),
        }
    }
}
