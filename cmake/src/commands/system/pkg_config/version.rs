//! Versions as `pkg-config` orders them.

use bstr::ByteSlice;

/// The operator and the version of a text such as `>= 1.2`.
pub fn split_requirement(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii();
    let (operator, version) = text.split_at(text.find_not_byteset("<>=!").unwrap_or(text.len()));
    (operator, version.trim_ascii())
}

pub fn meets(version: &[u8], requirement: &[u8]) -> bool {
    let (operator, wanted) = split_requirement(requirement);
    let order = parts(version).cmp(&parts(wanted));
    match operator {
        b"<" => order.is_lt(),
        b"<=" => order.is_le(),
        b">" => order.is_gt(),
        b">=" => order.is_ge(),
        b"!=" => order.is_ne(),
        _ => order.is_eq(),
    }
}

/// The kinds are in their order: for CMake, `1` comes before `1~rc`, `1a` and `1.0`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    End,
    Tilde,
    Letters(&'a [u8]),
    /// The number of digits and the digits, without leading zeros.
    Number(usize, &'a [u8]),
}

fn parts(version: &[u8]) -> Vec<Part<'_>> {
    let belong_together = |one: &u8, next: &u8| {
        (one.is_ascii_digit() && next.is_ascii_digit())
            || (one.is_ascii_alphabetic() && next.is_ascii_alphabetic())
    };
    let parts = version.chunk_by(belong_together).filter_map(|run| match run[0] {
        b'~' => Some(Part::Tilde),
        b'0'..=b'9' => {
            let digits = run.trim_start_with(|digit| digit == '0');
            Some(Part::Number(digits.len(), digits))
        }
        first => first.is_ascii_alphabetic().then_some(Part::Letters(run)),
    });
    parts.chain([Part::End]).collect()
}
