//! Patterns with `*`, `?` and `[a-z]`, on bytes. A backslash is an ordinary character.

pub fn is_special(byte: u8) -> bool {
    matches!(byte, b'*' | b'?' | b'[')
}

/// Whether all of `text` fits `pattern`. A wildcard matches a slash like any other byte.
pub fn matches(pattern: &[u8], text: &[u8]) -> bool {
    let (mut at, mut taken) = (0, 0);
    // Only the latest star ever needs to take more, which keeps the time quadratic at worst.
    let mut retry = None;
    while taken < text.len() {
        if pattern.get(at) == Some(&b'*') {
            at += 1;
            retry = Some((at, taken));
        } else if let Some(length) = match_one(&pattern[at..], text[taken]) {
            at += length;
            taken += 1;
        } else if let Some((after_star, start)) = retry {
            (at, taken) = (after_star, start + 1);
            retry = Some((at, taken));
        } else {
            return false;
        }
    }
    pattern[at..].iter().all(|&byte| byte == b'*')
}

/// The length of the pattern's first element, if `byte` fits it.
fn match_one(pattern: &[u8], byte: u8) -> Option<usize> {
    let first = *pattern.first()?;
    if first == b'[' {
        let negated = matches!(pattern.get(1), Some(b'!' | b'^'));
        let start = 1 + usize::from(negated);
        // A bracket that comes first is a member, and a set that never ends is plain text.
        if let Some(length) = pattern.iter().skip(start + 1).position(|&byte| byte == b']') {
            let end = start + 1 + length;
            return (is_in_set(&pattern[start..end], byte) != negated).then_some(end + 1);
        }
    }
    (first == b'?' || first == byte).then_some(1)
}

fn is_in_set(mut set: &[u8], byte: u8) -> bool {
    loop {
        set = match set {
            [] => return false,
            [low, b'-', high, ..] if (*low..=*high).contains(&byte) => return true,
            [_, b'-', _, rest @ ..] => rest,
            [member, ..] if *member == byte => return true,
            [_, rest @ ..] => rest,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn stars_and_sets() {
        for (pattern, text, expected) in [
            ("*.c", ".c", true),
            ("*a*b", "xaxab", true),
            ("*a*b", "xaxbx", false),
            ("f[3-5].t?t", "f4.txt", true),
            ("x[]]", "x]", true),
            ("x[!-]", "x-", false),
            ("x[^!]", "x-", true),
            ("x[", "x[", true),
            ("\\a", "a", false),
        ] {
            assert_eq!(matches(pattern.as_bytes(), text.as_bytes()), expected, "{pattern} {text}");
        }
    }
}
