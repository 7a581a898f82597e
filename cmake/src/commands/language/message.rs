//! `message`.

use bstr::ByteSlice;

use crate::policy::Action;
use crate::{
    Arg, Category, Error, Interpreter, LogLevel, Result, Stream, Symbol, Value, bail, list, value,
};

pub fn message(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((mode, rest)) = args.split_first() else { bail!("`message` needs a text") };
    let (level, parts) = match &mode[..] {
        b"FATAL_ERROR" | b"SEND_ERROR" | b"AUTHOR_WARNING" | b"DEPRECATION" => {
            (LogLevel::Error, rest)
        }
        b"CONFIGURE_LOG" => (LogLevel::Error, rest),
        b"WARNING" => (LogLevel::Warning, rest),
        b"NOTICE" => (LogLevel::Notice, rest),
        b"STATUS" | b"CHECK_START" | b"CHECK_PASS" | b"CHECK_FAIL" => (LogLevel::Status, rest),
        b"VERBOSE" => (LogLevel::Verbose, rest),
        b"DEBUG" => (LogLevel::Debug, rest),
        b"TRACE" => (LogLevel::Trace, rest),
        _ => (LogLevel::Notice, args),
    };
    if level > cx.log_level() {
        return Ok(());
    }
    value::check_size(parts.iter().map(|part| part.len()).sum())?;
    let text = list::join_with(parts, b"");
    match &mode[..] {
        b"FATAL_ERROR" => return Err(Error::new(text.text())),
        b"SEND_ERROR" => cx.send_error(Error::new(text.text())),
        b"AUTHOR_WARNING" => diagnose(cx, Category::Author, &text)?,
        b"DEPRECATION" => diagnose(cx, Category::Deprecated, &text)?,
        b"WARNING" => cx.warn(text),
        b"CONFIGURE_LOG" if cx.is_script() => {}
        b"CONFIGURE_LOG" => cx.messages.configure_log.push((cx.stack(), text)),
        b"CHECK_START" => {
            print(cx, level, &text);
            cx.messages.checks.push(text);
        }
        b"CHECK_PASS" | b"CHECK_FAIL" => match cx.messages.checks.pop() {
            Some(check) => print(cx, level, &[&check[..], b" - ", &text].concat()),
            None => cx.diagnose(Category::Author, format!("Ignored {mode} without CHECK_START"))?,
        },
        _ => print(cx, level, &text),
    }
    Ok(())
}

fn diagnose(cx: &mut Interpreter, category: Category, text: &Value) -> Result<()> {
    let mut action = cx.diagnostic(category);
    if category == Category::Deprecated && !cx.is_new(218) {
        if cx.is_on(Symbol::ERROR_DEPRECATED) {
            action = Action::FatalError;
        } else if let Some(warns) = cx.get_normal(Symbol::WARN_DEPRECATED) {
            action = if value::is_on(warns) { action.max(Action::Warn) } else { Action::Ignore };
        }
    }
    if action == Action::Warn && cx.log_level() < LogLevel::Warning {
        return Ok(());
    }
    cx.act(action, category, true, text)
}

fn print(cx: &mut Interpreter, level: LogLevel, text: &[u8]) {
    let mut prefix = Vec::new();
    if cx.messages.shows_context || cx.is_on(Symbol::MESSAGE_CONTEXT_SHOW) {
        let context = list::join_with(list::items(&cx.value("CMAKE_MESSAGE_CONTEXT")), b".");
        if !context.is_empty() {
            prefix = [b"[", &context[..], b"] "].concat();
        }
    }
    if let Some(indent) = cx.get(Symbol::MESSAGE_INDENT) {
        list::items(indent).for_each(|item| prefix.extend_from_slice(&item));
    }
    let (stream, mark) = if level == LogLevel::Notice {
        (Stream::Err, &b""[..])
    } else {
        (Stream::Out, &b"-- "[..])
    };
    if prefix.is_empty() {
        return cx.print(stream, [mark, text, b"\n"].concat());
    }
    let text = text.replace(b"\n", [b"\n", &prefix[..]].concat());
    cx.print(stream, [mark, &prefix, &text, b"\n"].concat());
}
