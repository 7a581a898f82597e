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

/// The whole paths in a word such as `--input=/a/b` or `cat "/a/b c" | wc`.
pub fn mentions(word: &str) -> Vec<Mention> {
    let (mut found, mut done) = (Vec::new(), 0);
    for (start, _) in word.match_indices('/') {
        let before = word[..start].rsplit(is_separator).next().unwrap_or_default();
        let is_flag =
            before.strip_prefix('-').is_some_and(|name| name.chars().all(char::is_alphabetic));
        if start < done || !(before.is_empty() || is_flag) {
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
}
