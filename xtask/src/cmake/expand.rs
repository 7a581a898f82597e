//! Replacing references and escapes in arguments.

use super::syntax::{Argument, Quoting};
use super::{MOST_NESTED, Script, check_length, items};
use crate::error::{Error, Result};

const OPENERS: [&str; 3] = ["${", "$ENV{", "$CACHE{"];

impl Script<'_> {
    /// The arguments as the command sees them: a bare one splits into its items.
    pub(super) fn expand(&mut self, arguments: &[Argument]) -> Result<Vec<Argument>> {
        let mut words = Vec::new();
        for &Argument { ref text, quoting } in arguments {
            let word = |text| Argument { text, quoting };
            match quoting {
                Quoting::Bracket => words.push(word(text.clone())),
                Quoting::Quoted => words.push(word(self.substitute(text)?)),
                Quoting::Bare => {
                    let items = items(&self.substitute(text)?);
                    words.extend(items.into_iter().filter(|item| !item.is_empty()).map(word));
                }
            }
        }
        Ok(words)
    }

    fn substitute(&mut self, mut text: &str) -> Result<String> {
        let mut result = String::new();
        // Each reference that is still open, with the place in `result` where its name starts.
        let mut open: Vec<(&str, usize)> = Vec::new();
        while let Some(c) = text.chars().next() {
            if let Some(opener) = OPENERS.into_iter().find(|opener| text.starts_with(opener)) {
                open.push((opener, result.len()));
                if open.len() > MOST_NESTED {
                    return Err(Error::new(format!(
                        "references nest more than {MOST_NESTED} deep"
                    )));
                }
                text = &text[opener.len()..];
                continue;
            }
            text = &text[c.len_utf8()..];
            match (c, open.last().copied()) {
                ('\\', _) => {
                    let escaped = text.chars().next().unwrap_or('\\');
                    text = text.strip_prefix(escaped).unwrap_or(text);
                    unescape(escaped, &mut result)?;
                }
                ('}', Some((opener, start))) => {
                    open.pop();
                    let name = result.split_off(start);
                    let value = match opener {
                        "$ENV{" => self.environment_variable(&name),
                        "$CACHE{" => self.cached(&name),
                        _ => self.get(&name),
                    }
                    .unwrap_or_default();
                    self.spend(value.len())?;
                    result.push_str(&value);
                    check_length(result.len())?;
                }
                (_, Some(_)) if !c.is_ascii_alphanumeric() && !"_/.+-".contains(c) => {
                    return Err(Error::new(format!("the name of a variable cannot hold {c:?}")));
                }
                _ => result.push(c),
            }
        }
        match open.last() {
            Some((opener, _)) => Err(Error::new(format!("`{opener}` has no closing `}}`"))),
            None => Ok(result),
        }
    }
}

fn unescape(escaped: char, result: &mut String) -> Result<()> {
    match escaped {
        't' => result.push('\t'),
        'r' => result.push('\r'),
        'n' => result.push('\n'),
        '\n' => {}
        // It stays escaped until a list is split.
        ';' => result.push_str("\\;"),
        _ if escaped.is_ascii_alphanumeric() => {
            let error = Error::new(format!("`\\{escaped}` is not an escape"));
            return Err(error.help("write `\\\\` for a backslash"));
        }
        _ => result.push(escaped),
    }
    Ok(())
}
