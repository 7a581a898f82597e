//! The interpreter's flags, some of which outlast the command line that gave them.

use offconf_cmake::policy::Action;
use offconf_cmake::{CacheType, Category, Interpreter, command_line, list};

use crate::error::{Error, Result};
use crate::options::ForCMake;

/// The cache entry that keeps them.
const KEPT: &str = "OFFCONF_FLAGS";

/// Takes those of this command line. It comes before the cache is loaded, as they trace `-C` too.
pub fn take(cx: &mut Interpreter, request: &ForCMake) -> Result<()> {
    cx.set_diagnostic(Category::UnusedCli, Action::Warn);
    let mut options = command_line::Options::default();
    for flag in &request.flags {
        options.take(cx, &flag.as_str().into(), &mut [].iter())?;
    }
    Ok(options.apply(cx)?)
}

/// As in CMake, a `-W` flag holds from then on, and `--compile-no-warning-as-error` holds until the
/// user configures again.
pub fn take_kept(cx: &mut Interpreter, request: &ForCMake) -> Result<()> {
    let is_warning = |flag: &str| flag.starts_with("-W");
    let stored = cx.cache_entry(KEPT).map(|entry| list::split(&entry.value)).unwrap_or_default();
    let mut kept: Vec<String> = stored.iter().map(ToString::to_string).collect();
    kept.retain(|flag| {
        (is_warning(flag) || request.typed_in.is_none()) && !request.flags.contains(flag)
    });
    let lasts = |flag: &&String| is_warning(flag) || flag.ends_with("-no-warning-as-error");
    kept.extend(request.flags.iter().filter(lasts).cloned());
    for flag in &kept {
        command_line::Options::default().take(cx, &flag.as_str().into(), &mut [].iter())?;
    }
    if kept.is_empty() {
        cx.unset_cache(KEPT);
    } else {
        cx.set_cache(KEPT, kept.join(";"), CacheType::Internal, "");
    }
    Ok(())
}

/// The warnings for the `-D`s that the project did not use, or the error that `-W` makes of them.
pub fn judge_unused(cx: &Interpreter, names: Vec<String>) -> Result<Vec<String>> {
    let texts =
        Vec::from_iter(names.iter().map(|name| format!("the project does not use -D{name}")));
    match cx.diagnostic(Category::UnusedCli) {
        Action::Ignore => Ok(Vec::new()),
        Action::SendError | Action::FatalError if !texts.is_empty() => {
            Err(Error::new(texts.join("\n")).help("-Wno-error=unused-cli makes this a warning"))
        }
        _ => Ok(texts),
    }
}
