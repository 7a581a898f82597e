//! `load_cache`: entries of another build directory's `CMakeCache.txt`.

use super::keywords::{Grammar, usage};
use super::places::{cannot, in_working, join};
use crate::cache_file::{self, Line};
use crate::{Arg, CacheType, Interpreter, Result, Value, bail};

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
                |keyword, entry: &Line| options.values(keyword).any(|name| *name == entry.name);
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

fn read(cx: &mut Interpreter, folder: &Value) -> Result<Vec<Line>> {
    let path = join(&in_working(cx, folder), cache_file::NAME.as_bytes());
    cx.consult(path.path());
    let text = std::fs::read(path.path()).map_err(cannot("read", &path))?;
    Ok(cache_file::parse(&text).flatten().collect())
}
