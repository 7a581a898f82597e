//! What a caller that expects Make writes after `cmake --build DIR --`.

use std::collections::BTreeMap;

#[derive(Debug, Default, PartialEq)]
pub struct Arguments {
    pub for_ninja: Vec<String>,
    /// Make puts each `NAME=value` in the environment of its commands.
    pub variables: BTreeMap<String, String>,
}

/// These only steer what Make prints.
const QUIETING: &[&str] =
    &["-s", "--silent", "--quiet", "--print-directory", "--no-print-directory", "--output-sync"];

impl Arguments {
    /// What is not Make's own is left for Ninja to take or refuse.
    pub fn read(words: Vec<String>) -> Arguments {
        let (mut read, mut words) = (Arguments::default(), words.into_iter().peekable());
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').map_or((&*word, None), |(a, b)| (a, Some(b)));
            let mut number = || {
                let next = || words.next_if(|next| next.parse::<f64>().is_ok());
                value.map(str::to_owned).or_else(next)
            };
            match (name, value) {
                // With no number Make has no limit, and Ninja's own is the better one.
                ("-j" | "--jobs", _) => read.for_ninja.extend(number().map(|it| format!("-j{it}"))),
                ("-l" | "--load-average", _) => {
                    read.for_ninja.extend(number().map(|it| format!("-l{it}")))
                }
                ("-k" | "--keep-going", _) => {
                    read.for_ninja.push(format!("-k{}", number().as_deref().unwrap_or("0")));
                }
                ("--dry-run" | "--just-print", _) => read.for_ninja.push("-n".to_owned()),
                _ if QUIETING.contains(&name) || name.starts_with("-O") => {}
                (_, Some(value)) if name.chars().all(|it| it.is_alphanumeric() || it == '_') => {
                    read.variables.insert(name.to_owned(), value.to_owned());
                }
                _ => read.for_ninja.push(word),
            }
        }
        read
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn makes_flags_become_ninjas() {
        let words = "-j -k app -j 3 --jobs=4 -k 2 -s -Otarget VERBOSE=1 -d explain";
        let read = Arguments::read(words.split(' ').map(String::from).collect());
        assert_eq!(read.for_ninja.join(" "), "-k0 app -j3 -j4 -k2 -d explain");
        assert_eq!(Vec::from_iter(read.variables), [("VERBOSE".to_owned(), "1".to_owned())]);
    }
}
