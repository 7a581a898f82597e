//! Paths as `cmake_path` sees them: a root, names between slashes, and perhaps a final slash.
//! Nothing here looks at the disk.

use bstr::ByteSlice;

use crate::Value;

/// Which dot of a file's name starts its extension.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dot {
    First,
    Last,
}

pub fn is_absolute(path: &[u8]) -> bool {
    path.starts_with(b"/")
}

pub fn root(path: &[u8]) -> &[u8] {
    &path[..usize::from(is_absolute(path))]
}

/// What follows the root.
pub fn relative_part(path: &[u8]) -> &[u8] {
    &path[path.iter().take_while(|byte| **byte == b'/').count()..]
}

/// What follows the last slash.
pub fn file_name(path: &[u8]) -> &[u8] {
    &path[path.rfind_byte(b'/').map_or(0, |slash| slash + 1)..]
}

pub fn without_file_name(path: &[u8]) -> &[u8] {
    &path[..path.len() - file_name(path).len()]
}

/// With its dot. A dot that starts the name does not count.
pub fn extension(path: &[u8], dot: Dot) -> &[u8] {
    let after_first = match file_name(path) {
        b"" | b".." => return b"",
        name => &name[1..],
    };
    let start = match dot {
        Dot::First => after_first.find_byte(b'.'),
        Dot::Last => after_first.rfind_byte(b'.'),
    };
    &after_first[start.unwrap_or(after_first.len())..]
}

pub fn without_extension(path: &[u8], dot: Dot) -> &[u8] {
    &path[..path.len() - extension(path, dot).len()]
}

pub fn stem(path: &[u8], dot: Dot) -> &[u8] {
    let stem = without_extension(file_name(path), Dot::Last);
    if dot == Dot::First { without_extension(stem, dot) } else { stem }
}

/// The path with one element less. A root is its own parent.
pub fn parent(path: &[u8]) -> &[u8] {
    if relative_part(path).is_empty() {
        return path;
    }
    match without_file_name(path).iter().rposition(|byte| *byte != b'/') {
        Some(last) => &path[..=last],
        None => root(path),
    }
}

/// The root as `/`, then the names, then an empty name if a slash follows the last.
pub fn elements(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let names = relative_part(path);
    let root = is_absolute(path).then_some(&b"/"[..]);
    let ending = names.ends_with(b"/").then_some(&b""[..]);
    let names = names.split(|byte| *byte == b'/').filter(|name| !name.is_empty());
    root.into_iter().chain(names).chain(ending)
}

pub fn are_equal(path: &[u8], other: &[u8]) -> bool {
    elements(path).eq(elements(other))
}

/// Whether `path` starts with the elements of `prefix`. An empty prefix starts every path.
pub fn is_prefix(prefix: &[u8], path: &[u8]) -> bool {
    let mut actual = elements(path);
    elements(prefix)
        .all(|wanted| actual.next().is_some_and(|next| wanted.is_empty() || wanted == next))
}

/// Adds a slash and `more`, which replaces the path if it is absolute.
pub fn append(path: &mut Value, more: &[u8]) {
    if is_absolute(more) {
        *path = Value::EMPTY;
    } else if path.last().is_some_and(|last| *last != b'/') {
        path.push(b"/");
    }
    path.push(more);
}

pub fn replace_file_name(path: &[u8], name: &[u8]) -> Value {
    let mut replaced = Value::from(without_file_name(path));
    if replaced.len() < path.len() {
        append(&mut replaced, name);
    }
    replaced
}

pub fn replace_extension(path: &[u8], dot: Dot, extension: &[u8]) -> Value {
    let mut replaced = Value::from(without_extension(path, dot));
    if extension.first().is_some_and(|first| *first != b'.') {
        replaced.push(b".");
    }
    replaced.push(extension);
    replaced
}

/// With one slash in place of several.
pub fn single_slashes(path: &[u8]) -> Value {
    let mut bytes = path.to_vec();
    bytes.dedup_by(|byte, previous| *byte == b'/' && *previous == b'/');
    bytes.into()
}

/// Without `.`, repeated slashes, or a name that `..` undoes.
pub fn normal(path: &[u8]) -> Value {
    let mut names: Vec<&[u8]> = Vec::new();
    let mut ends_in_slash = false;
    for name in elements(relative_part(path)) {
        ends_in_slash = true;
        match name {
            b"" | b"." => {}
            b".." if names.last().is_some_and(|last| *last != b"..") => drop(names.pop()),
            b".." if is_absolute(path) => {}
            _ => {
                names.push(name);
                ends_in_slash = false;
            }
        }
    }
    let mut normal = Value::from(root(path));
    for name in names {
        append(&mut normal, name);
    }
    if ends_in_slash {
        append(&mut normal, b"");
    }
    if normal.is_empty() && !path.is_empty() { ".".into() } else { normal }
}

/// The way from `base` to `path`, or nothing if their text does not tell.
pub fn relative(path: &[u8], base: &[u8]) -> Value {
    if is_absolute(path) != is_absolute(base) {
        return Value::EMPTY;
    }
    let shared = elements(path).zip(elements(base)).take_while(|(a, b)| a == b).count();
    let depth = |name: &[u8]| match name {
        b"" | b"." => 0,
        b".." => -1,
        _ => 1_isize,
    };
    let Ok(ascents) = usize::try_from(elements(base).skip(shared).map(depth).sum::<isize>()) else {
        return Value::EMPTY;
    };
    let mut way = Value::EMPTY;
    for name in std::iter::repeat_n(&b".."[..], ascents).chain(elements(path).skip(shared)) {
        append(&mut way, name);
    }
    if way.is_empty() { ".".into() } else { way }
}

/// The part that a keyword such as `STEM` names.
pub fn component<'a>(path: &'a [u8], name: &[u8], dot: Dot) -> Option<&'a [u8]> {
    Some(match name {
        b"ROOT_NAME" => b"",
        b"ROOT_DIRECTORY" | b"ROOT_PATH" => root(path),
        b"FILENAME" => file_name(path),
        b"EXTENSION" => extension(path, dot),
        b"STEM" => stem(path, dot),
        b"RELATIVE_PART" => relative_part(path),
        b"PARENT_PATH" => parent(path),
        _ => return None,
    })
}
