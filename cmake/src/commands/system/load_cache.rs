//! `load_cache`: entries of another build directory's `CMakeCache.txt`.

use bstr::ByteSlice;

use super::keywords::{Grammar, usage};
use super::places::{cannot, in_working, join};
use crate::{Arg, CacheType, Interpreter, Result, Value, bail};

struct Entry {
    name: Value,
    kind: CacheType,
    value: Value,
    doc: Vec<u8>,
}

pub fn load_cache(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    match args {
        [] => Err(usage("load_cache(<directory> READ_WITH_PREFIX <prefix> <entry>...)")),
        [folder, keyword, rest @ ..] if keyword == "READ_WITH_PREFIX" => {
            let [prefix, names @ ..] = rest else { bail!("READ_WITH_PREFIX needs a prefix") };
            for entry in read(cx, folder)? {
                if names.iter().any(|name| name.value == entry.name) {
                    let variable = cx.symbol([&prefix[..], &entry.name].concat());
                    cx.bind(variable, Some(entry.value).filter(|value| !value.is_empty()));
                }
            }
            Ok(())
        }
        _ if cx.is_script() => bail!("a script can use load_cache only with READ_WITH_PREFIX"),
        _ => {
            let options =
                Grammar { lists: &["EXCLUDE", "INCLUDE_INTERNALS"], ..Grammar::default() }
                    .parse(args)?;
            let is_in =
                |keyword, entry: &Entry| options.values(keyword).any(|name| *name == entry.name);
            for folder in &options.loose {
                // As in CMake, this form passes over a directory that has no cache.
                for entry in read(cx, folder).unwrap_or_default() {
                    let is_public = !matches!(entry.kind, CacheType::Internal | CacheType::Static);
                    if !is_in("EXCLUDE", &entry)
                        && (is_public || is_in("INCLUDE_INTERNALS", &entry))
                    {
                        cx.set_cache(&entry.name, entry.value, CacheType::Internal, entry.doc);
                    }
                }
            }
            Ok(())
        }
    }
}

fn read(cx: &mut Interpreter, folder: &Value) -> Result<Vec<Entry>> {
    let path = join(&in_working(cx, folder), b"CMakeCache.txt");
    cx.consult(path.path());
    let text = std::fs::read(path.path()).map_err(cannot("read", &path))?;
    let (mut entries, mut doc) = (Vec::new(), Vec::new());
    for line in text.lines().map(<[u8]>::trim_ascii_start).filter(|line| !line.starts_with(b"#")) {
        match line.strip_prefix(b"//") {
            Some(comment) => doc.extend(comment.replace("\\n", "\n")),
            None => entries.extend(parse(line, std::mem::take(&mut doc))),
        }
    }
    Ok(entries)
}

/// Reads `NAME:TYPE=value`. A name may be in double quotes, and a value in single ones.
fn parse(line: &[u8], doc: Vec<u8>) -> Option<Entry> {
    let (name, rest) = match line.strip_prefix(b"\"") {
        Some(quoted) => quoted.split_once_str("\"")?,
        None => line.split_at(line.find_byteset(":=")?),
    };
    let (kind, value) = rest.split_once_str("=")?;
    let kind =
        kind.strip_prefix(b":").and_then(CacheType::parse).unwrap_or(CacheType::Uninitialized);
    let value = match value.trim_ascii_end() {
        [b'\'', inner @ .., b'\''] => inner,
        value => value,
    };
    Some(Entry { name: name.into(), kind, value: value.into(), doc })
}
