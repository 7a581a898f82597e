//! Messages and warnings, laid out to the letter as CMake does.

use bstr::ByteSlice;

use super::Interpreter;
use crate::code::Site;
use crate::error::{Error, Frame, Result};
use crate::output::Stream;
use crate::place::FileId;
use crate::policy::{self, Action, Category};
use crate::value::Value;

/// The width of a wrapped line, with its indent.
const WIDTH: usize = 77;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    Error,
    Warning,
    Notice,
    Status,
    Verbose,
    Debug,
    Trace,
}

impl LogLevel {
    const ALL: [(LogLevel, &str); 7] = [
        (LogLevel::Error, "ERROR"),
        (LogLevel::Warning, "WARNING"),
        (LogLevel::Notice, "NOTICE"),
        (LogLevel::Status, "STATUS"),
        (LogLevel::Verbose, "VERBOSE"),
        (LogLevel::Debug, "DEBUG"),
        (LogLevel::Trace, "TRACE"),
    ];

    pub fn parse(text: &[u8]) -> Option<LogLevel> {
        let mut levels = LogLevel::ALL.into_iter();
        levels.find(|(_, name)| text.eq_ignore_ascii_case(name.as_bytes())).map(|(level, _)| level)
    }

    pub fn name(self) -> &'static str {
        LogLevel::ALL[self as usize].1
    }
}

/// The settings and the state of `message`.
#[derive(Default)]
pub struct Messages {
    /// From `--log-level`, which wins over the variable.
    pub level: Option<LogLevel>,
    pub shows_context: bool,
    /// The checks that have started and not ended.
    pub checks: Vec<Value>,
    /// What `message(CONFIGURE_LOG)` recorded, and from where.
    pub configure_log: Vec<(Vec<Frame>, Value)>,
}

impl Interpreter {
    pub fn print(&mut self, stream: Stream, bytes: impl AsRef<[u8]>) {
        self.output.write(stream, bytes.as_ref());
    }

    /// Prints `-- text` on a line.
    pub fn status(&mut self, text: impl AsRef<[u8]>) {
        self.print(Stream::Out, [b"-- ", text.as_ref(), b"\n"].concat());
    }

    pub fn flush(&mut self) {
        self.output.flush();
    }

    /// Whether a child may write straight to this process's streams.
    pub fn output_is_inherited(&self) -> bool {
        self.output.is_inherited()
    }

    pub fn log_level(&self) -> LogLevel {
        let from_variable = || LogLevel::parse(self.get(crate::Symbol::MESSAGE_LOG_LEVEL)?);
        self.messages.level.or_else(from_variable).unwrap_or(LogLevel::Status)
    }

    /// Shows an error that does not stop the run, but fails it.
    pub fn send_error(&mut self, error: Error) {
        self.has_failed = true;
        let error = error.through(|| self.stack());
        self.output.report(&error);
    }

    /// Whether `send_error` was called.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub(super) fn frame(&self, site: Site) -> Frame {
        self.files.frame(site.place, self.symbols.name(site.name))
    }

    fn sites(&self) -> impl Iterator<Item = Site> {
        let sites = std::iter::once(self.site).chain(self.callers.iter().rev().copied());
        sites.filter(|site| site.place.file != FileId::default())
    }

    /// The running command, then those that led to it.
    #[cold]
    pub fn stack(&self) -> Vec<Frame> {
        // Finding a line's text takes time, and nobody is shown that of a distant caller.
        let frame = |(index, site): (usize, Site)| match index {
            0..32 => self.frame(site),
            _ => self.files.frame_without_text(site.place, self.symbols.name(site.name)),
        };
        self.sites().enumerate().map(frame).collect()
    }

    pub fn warn(&mut self, text: impl AsRef<[u8]>) {
        self.show("Warning", true, text.as_ref(), "");
    }

    /// Shows text under a heading such as `Debug Log`, as a warning is shown.
    pub fn show_as(&mut self, heading: &str, text: impl AsRef<[u8]>) {
        self.show(heading, true, text.as_ref(), "");
    }

    pub fn diagnostic(&self, category: Category) -> Action {
        self.diagnostics.current().get(category)
    }

    pub fn set_diagnostic(&mut self, category: Category, action: Action) {
        self.diagnostics.change(|diagnostics| diagnostics.set(category, action));
    }

    /// Warns, fails or does nothing, as the category's setting says.
    pub fn diagnose(&mut self, category: Category, text: impl AsRef<[u8]>) -> Result<()> {
        self.act(self.diagnostic(category), category, true, text.as_ref())
    }

    /// The same for what belongs to no single line.
    pub(super) fn diagnose_file(&mut self, category: Category, text: String) -> Result<()> {
        self.act(self.diagnostic(category), category, false, text.as_bytes())
    }

    pub(crate) fn act(
        &mut self,
        action: Action,
        category: Category,
        has_line: bool,
        text: &[u8],
    ) -> Result<()> {
        let error = || {
            let help = format!("-Wno-error={} makes this a warning", category.flag());
            Error::new(text.to_str_lossy()).help(help)
        };
        match action {
            Action::Ignore => {}
            Action::Warn => {
                let mut flags: Vec<_> =
                    category.lineage().map(|it| format!("-Wno-{}", it.flag())).collect();
                flags.reverse();
                let mut footer = String::new();
                if category.lineage().any(|it| it == Category::Author) {
                    let flags = match &flags[..] {
                        [first, second, third] => format!("{first}, {second}, or {third}"),
                        _ => flags.join(" or "),
                    };
                    footer = format!(
                        "This warning is for project developers. Use {flags} to suppress it."
                    );
                }
                self.show(&format!("Warning ({})", category.flag()), has_line, text, &footer);
            }
            Action::SendError => self.send_error(error()),
            Action::FatalError => return Err(error().through(|| self.stack())),
        }
        Ok(())
    }

    pub fn policy_warning(&self, policy: u16) -> String {
        format!(
            "Policy CMP{policy:04} is not set: {}  Run \"cmake --help-policy CMP{policy:04}\" for \
             policy details.  Use the cmake_policy command to set the policy and suppress this \
             warning.",
            policy::title(policy)
        )
    }

    pub fn warn_policy(&mut self, policy: u16, before: &str, after: &str) -> Result<()> {
        self.diagnose(Category::Policy, format!("{before}{}{after}", self.policy_warning(policy)))
    }

    fn show(&mut self, heading: &str, has_line: bool, text: &[u8], footer: &str) {
        let mut out = format!("CMake {heading}").into_bytes();
        let mut sites = self.sites().peekable();
        match sites.peek() {
            Some(site) if has_line => {
                out.extend([b" at ", &self.spelled(*site)[..]].concat());
                sites.next();
            }
            Some(site) => {
                out.extend([b" in ", self.short_path(site.place.file)].concat());
                sites.next();
            }
            None => {}
        }
        out.extend(b":\n");
        lay_out(text, b"  ", &mut out);
        if sites.peek().is_some() {
            out.extend(b"Call Stack (most recent call first):\n");
        }
        for site in sites {
            out.extend([b"  ", &self.spelled(site)[..], b"\n"].concat());
        }
        if footer.is_empty() {
            out.push(b'\n');
        }
        lay_out(footer.as_bytes(), b"", &mut out);
        out.push(b'\n');
        self.print(Stream::Err, out);
    }

    /// `file:line (command)`.
    fn spelled(&self, site: Site) -> Vec<u8> {
        let place = match (site.place.line, self.symbols.name(site.name)) {
            (0, _) => ":DEFERRED".to_owned(),
            (line, name) if name.is_empty() => format!(":{line}"),
            (line, name) => format!(":{line} ({name})"),
        };
        [self.short_path(site.place.file), place.as_bytes()].concat()
    }

    /// The path from the top source folder, if the file lies in that.
    fn short_path(&self, file: FileId) -> &[u8] {
        let (path, top) = (self.files.path(file), &self.directory(Default::default()).source_dir);
        path.strip_prefix(&top[..]).and_then(|rest| rest.strip_prefix(b"/")).unwrap_or(path)
    }
}

/// Wraps each line as a paragraph, but keeps runs of lines that start with a space as they are.
fn lay_out(mut text: &[u8], indent: &[u8], out: &mut Vec<u8>) {
    let line_length = |text: &[u8]| text.find_byte(b'\n').map_or(text.len(), |end| end + 1);
    let ends_line = text.ends_with(b"\n");
    while !text.is_empty() {
        let is_kept = text[0] == b' ';
        if !is_kept {
            let (line, rest) = text.split_at(line_length(text));
            wrap(line.strip_suffix(b"\n").unwrap_or(line), indent, out);
            text = rest;
        }
        while is_kept && text.starts_with(b" ") {
            let (line, rest) = text.split_at(line_length(text));
            out.extend([indent, line.strip_suffix(b"\n").unwrap_or(line), b"\n"].concat());
            text = rest;
        }
        if ends_line || !text.is_empty() {
            out.push(b'\n');
        }
    }
}

fn wrap(paragraph: &[u8], indent: &[u8], out: &mut Vec<u8>) {
    let (mut column, mut gap) = (0, &b""[..]);
    for word in paragraph.split(|byte| *byte == b' ').filter(|word| !word.is_empty()) {
        if column + gap.len() + word.len() > WIDTH - indent.len() {
            // As in CMake, a first word that is too long leaves a line with only the indent.
            out.extend_from_slice(if column == 0 { indent } else { b"" });
            out.push(b'\n');
            column = 0;
        }
        out.extend_from_slice(if column == 0 { indent } else { gap });
        out.extend_from_slice(word);
        column += word.len() + if column == 0 { 0 } else { gap.len() };
        gap = if word.ends_with(b".") { b"  " } else { b" " };
    }
    out.push(b'\n');
}
