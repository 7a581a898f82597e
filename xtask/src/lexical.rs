//! Working with paths by their text alone, with no look at the disk.

use std::borrow::Cow;

use camino::{Utf8Path, Utf8PathBuf};

/// Without `.`, doubled slashes, or `..` after a name, which is how Ninja reads a path.
pub fn normal(path: &str) -> Cow<'_, str> {
    let is_odd = |part: &[u8]| matches!(part, b"" | b"." | b"..");
    if !path.strip_prefix('/').unwrap_or(path).as_bytes().split(|byte| *byte == b'/').any(is_odd) {
        return Cow::Borrowed(path);
    }
    let (root, mut parts) = (if path.starts_with('/') { "/" } else { "" }, Vec::new());
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if !root.is_empty() => {}
            _ => parts.push(part),
        }
    }
    Cow::Owned(format!("{root}{}", parts.join("/")))
}

/// The rest of a normal path that lies below `folder`.
pub fn under<'a>(path: &'a str, folder: &Utf8Path) -> Option<&'a str> {
    path.strip_prefix(folder.as_str())?.strip_prefix('/')
}

/// The way from one normal folder to a path.
pub fn between(from: &Utf8Path, to: &Utf8Path) -> Utf8PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    from.iter().skip(shared).map(|_| "..").chain(to.iter().skip(shared)).collect()
}

/// [`normal`], for a path. An absolute one has nothing left that could climb out of a DESTDIR.
pub fn tidy(path: &Utf8Path) -> Utf8PathBuf {
    normal(path.as_str()).as_ref().into()
}

#[cfg(test)]
mod tests {
    use super::normal;

    #[test]
    fn spells_each_path_one_way() {
        let cases = [
            ("a/b.c", "a/b.c"),
            ("./a//b/", "a/b"),
            ("a/../../b", "../b"),
            ("../../b", "../../b"),
            ("/a/../../b", "/b"),
            ("/", "/"),
            (".", ""),
        ];
        for (path, expected) in cases {
            assert_eq!(normal(path), expected);
        }
    }
}
