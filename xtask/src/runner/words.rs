//! Finding the paths in a command's words.

use camino::{Utf8Path, Utf8PathBuf};

/// These stand around a path in a flag, a list or a piece of shell script.
const SEPARATORS: &str = " \t\n,:;='\"`()[]|&<>@";
/// From here on a shell or a program works the name out.
const OPEN_ENDS: [char; 5] = ['*', '?', '$', '{', '%'];
/// The kernel's limit.
const LONGEST_PATH: usize = 4096;

#[derive(Debug, PartialEq, Eq)]
pub enum Mention {
    /// A file or folder that is there.
    Whole(Utf8PathBuf),
    /// Nothing has this name, but it may be the start of one.
    Start(Utf8PathBuf),
}

/// Folders that have moved, each with its new path.
pub type Moves = Vec<(String, String)>;

impl Mention {
    pub fn into_path(self) -> Utf8PathBuf {
        let (Mention::Whole(path) | Mention::Start(path)) = self;
        path
    }
}

/// The whole paths in a word such as `--input=/a/b` or `cat "/a/b c" | wc`.
pub fn mentions(word: &str) -> Vec<Mention> {
    let (mut found, mut done) = (Vec::new(), 0);
    for (start, _) in word.match_indices('/') {
        if start < done || !may_precede_path(&word[..start]) {
            continue;
        }
        let rest = &word[start..];
        let ends = rest.match_indices(is_separator).map(|(end, _)| end).chain([rest.len()]);
        let texts: Vec<_> =
            ends.take_while(|end| *end < LONGEST_PATH).map(|end| &rest[..end]).collect();
        // A separator may also be part of a name, so the longest that exists is meant.
        if let Some(text) = texts.iter().rfind(|text| Utf8Path::new(text).exists()) {
            found.push(Mention::Whole(text.into()));
            done = start + text.len();
        } else if let Some(text) = texts.iter().rfind(|text| is_in_a_folder(text)).or(texts.first())
        {
            found.push(Mention::Start(text.split(OPEN_ENDS).next().unwrap_or(text).into()));
        }
    }
    found
}

/// What a word may name for a command that runs in `folder`.
pub fn relative_mentions(word: &str, folder: &Utf8Path) -> Vec<Mention> {
    let parts = word.split(is_separator).chain([word]);
    let names = parts.filter(|part| !part.is_empty() && !part.starts_with('/'));
    names.map(|name| folder.join(name)).filter(|path| path.exists()).map(Mention::Whole).collect()
}

/// The words of a source or a script that could be names of files that it opens as it runs.
pub fn file_names(text: &str) -> impl Iterator<Item = &str> {
    let is_for_compiler = |line: &str| line.trim_start().starts_with("#include");
    let lines = text.lines().filter(move |line| !is_for_compiler(line) && !line.contains("RUN:"));
    lines.flat_map(|line| line.split(is_separator)).filter(|word| word.contains(['/', '.']))
}

/// The text with the new path of each folder that it names.
pub fn with_moves(text: &str, moves: &Moves) -> String {
    let (mut moved, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices('/') {
        let is_named = |(old, _): &&(String, String)| {
            let continues_name = |next: char| next.is_alphanumeric() || "._+-".contains(next);
            text[start..].strip_prefix(old).is_some_and(|rest| !rest.starts_with(continues_name))
        };
        let innermost = moves.iter().filter(is_named).max_by_key(|(old, _)| old.len());
        if let Some((old, new)) = innermost
            && start >= done
            && (may_precede_path(&text[..start]) || text[..start].ends_with("://"))
        {
            moved.extend([&text[done..start], new]);
            done = start + old.len();
        }
    }
    moved + &text[done..]
}

/// Whether it ends in a separator, or in a flag such as `-I`.
fn may_precede_path(text: &str) -> bool {
    let last = text.rsplit(is_separator).next().unwrap_or_default();
    last.is_empty()
        || last.strip_prefix('-').is_some_and(|name| name.chars().all(char::is_alphabetic))
}

fn is_separator(character: char) -> bool {
    SEPARATORS.contains(character)
}

/// Whether all but the last name exists, and that name holds no separator.
fn is_in_a_folder(text: &str) -> bool {
    let (folder, name) = text.rsplit_once('/').unwrap_or_default();
    !name.contains(is_separator) && Utf8Path::new(folder).is_dir()
}

#[cfg(test)]
mod tests {
    use super::Mention::{Start, Whole};
    use super::*;

    #[test]
    fn paths_are_found_in_flags_lists_and_scripts() {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        let (plain, odd) = (root.join("a"), root.join("a b,c"));
        [&plain, &odd].iter().for_each(|path| std::fs::write(path, "").unwrap());
        let whole = |path: &Utf8PathBuf| Whole(path.clone());

        assert_eq!(mentions(&format!("-I{plain}")), [whole(&plain)]);
        assert_eq!(mentions(&format!("X={plain}:{odd}")), [whole(&plain), whole(&odd)]);
        assert_eq!(mentions(&format!("cat '{odd}' | wc")), [whole(&odd)]);
        assert_eq!(mentions(&format!("cat {root}/b*.txt | wc")), [Start(root.join("b"))]);
        assert_eq!(mentions(&format!("s/x/y/ src{plain}")), []);
    }

    #[test]
    fn only_whole_paths_move() {
        let moves = vec![("/p".into(), "/new/source".into()), ("/p/b".into(), "/new/build".into())];
        let moved = with_moves("-I/p/x /p/b:/p/b2 /p2 /q/p file:///p/p", &moves);
        assert_eq!(
            moved,
            "-I/new/source/x /new/build:/new/source/b2 /p2 /q/p file:///new/source/p"
        );
    }
}
