//! The shell lines that CMake makes of custom commands.

/// What `cmake -E` does, in standard commands.
const TOOLS: &[(&str, &str)] = &[
    ("cat", "cat"),
    ("compare_files", "cmp"),
    ("copy", "cp"),
    ("copy_directory", "cp -RT"),
    ("copy_if_different", "cp"),
    ("create_symlink", "ln -sfn"),
    ("echo", "echo"),
    ("env", "env"),
    ("false", "false"),
    ("make_directory", "mkdir -p"),
    ("remove", "rm -f"),
    ("remove_directory", "rm -rf"),
    ("rename", "mv"),
    ("rm", "rm"),
    ("touch", "touch"),
    ("true", "true"),
];

#[derive(Debug, Clone)]
pub struct Word {
    /// As the program gets it, or if it `is_special`, as it was written.
    pub text: String,
    /// The shell acts on it, as on `>` or `*.c`.
    pub is_special: bool,
}

impl Word {
    pub fn plain(text: &str) -> Word {
        Word { text: text.to_owned(), is_special: false }
    }
}

/// The commands between `&&`.
pub fn commands(line: &str) -> Vec<Vec<Word>> {
    let (mut words, mut start, mut quote, mut is_special) = (Vec::new(), 0, None, false);
    let mut characters = line.char_indices().chain([(line.len(), ' ')]);
    while let Some((at, c)) = characters.next() {
        match (c, quote) {
            (' ', _) if quote.is_none() || at == line.len() => {
                let written = &line[start..at];
                let text =
                    shlex::split(written).and_then(|mut words| words.pop()).filter(|_| !is_special);
                let word = Word {
                    is_special: text.is_none(),
                    text: text.unwrap_or_else(|| written.to_owned()),
                };
                words.extend((!written.is_empty()).then_some(word));
                (start, is_special) = (at + 1, false);
            }
            (_, Some(open)) if c == open => quote = None,
            (_, Some('\'')) => {}
            ('\\', _) if at + 1 < line.len() => drop(characters.next()),
            ('$' | '`', _) => is_special = true,
            ('"' | '\'', None) => quote = Some(c),
            (_, None) => is_special |= "<>|&;()*?[".contains(c),
            _ => {}
        }
    }
    words
        .split(|word| word.is_special && word.text == "&&")
        .filter(|words| !words.is_empty())
        .map(<[_]>::to_vec)
        .collect()
}

/// The command with no need of CMake, where standard commands do the same.
pub fn without_cmake(command: &[Word], cmake: &str) -> Vec<Word> {
    let tool = match command {
        [program, flag, name, ..] if program.text == cmake && flag.text == "-E" => {
            TOOLS.iter().find(|(known, _)| *known == name.text)
        }
        _ => None,
    };
    match tool {
        Some((_, words)) => {
            words.split(' ').map(Word::plain).chain(command[3..].iter().cloned()).collect()
        }
        None => command.to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

        #[test]
        fn quoted_words_come_back_plain(words in prop::collection::vec("[a é'\"\\\\$&>*#]{0,5}", 1..5)) {
            let read = commands(&crate::write::shell::join(&words)).concat();
            prop_assert!(read.iter().all(|word| !word.is_special), "{:?}", read);
            prop_assert_eq!(read.into_iter().map(|word| word.text).collect::<Vec<_>>(), words.clone());
            commands(&words.concat());
        }
    }
}
