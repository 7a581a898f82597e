//! Reads a pattern into the steps that match it.

use std::fmt;
use std::ops::Range;

use super::byte_set::{ByteSet, Scanner};

/// CMake accepts this many groups, though scripts can read only the first nine.
const MOST_GROUPS: usize = 31;
/// The whole match and the groups that scripts can read.
pub const READABLE_GROUPS: usize = 10;

/// Jumps are distances, so that a finished piece can be moved.
#[derive(Debug, Clone)]
pub(super) enum Step {
    /// These bytes of [`Parsed::literals`].
    Literal(Range<usize>),
    OneOf(ByteSet),
    /// As many bytes of a set as possible, given back one at a time.
    Run {
        /// Finds the first byte outside the set.
        end: Scanner,
        set: ByteSet,
        may_be_empty: bool,
    },
    TextStart,
    TextEnd,
    /// Records the position as one end of a group.
    Mark(usize),
    /// Goes on, or else skips ahead.
    Either(usize),
    /// Goes back for another round, or else goes on.
    Again(usize),
    Skip(usize),
    Accept,
}

#[derive(Debug)]
pub(super) struct Parsed {
    pub steps: Vec<Step>,
    pub literals: Vec<u8>,
    pub group_count: usize,
}

/// What is wrong with a pattern.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub offset: usize,
    pub problem: &'static str,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (at byte {})", self.problem, self.offset + 1)
    }
}

impl std::error::Error for SyntaxError {}

pub(super) fn parse(pattern: &[u8]) -> Result<Parsed, SyntaxError> {
    let parsed = Parsed {
        steps: Vec::with_capacity(pattern.len().min(14) + 2),
        literals: Vec::with_capacity(pattern.len()),
        group_count: 0,
    };
    let mut parser = Parser { pattern, position: 0, parsed };
    parser.alternatives()?;
    if parser.position < pattern.len() {
        return Err(SyntaxError { offset: parser.position, problem: "a `)` closes nothing" });
    }
    parser.parsed.steps.push(Step::Accept);
    Ok(parser.parsed)
}

pub(super) fn is_special(byte: u8) -> bool {
    matches!(byte, b'^' | b'$' | b'.' | b'[' | b'(' | b')' | b'|' | b'?' | b'+' | b'*' | b'\\')
}

#[derive(Clone, Copy, PartialEq)]
enum Width {
    MayBeEmpty,
    NeverEmpty,
}

struct Parser<'a> {
    pattern: &'a [u8],
    position: usize,
    parsed: Parsed,
}

impl Parser<'_> {
    fn alternatives(&mut self) -> Result<Width, SyntaxError> {
        let mut width = Width::NeverEmpty;
        let mut exits = Vec::new();
        loop {
            let start = self.parsed.steps.len();
            if self.sequence()? == Width::MayBeEmpty {
                width = Width::MayBeEmpty;
            }
            if !self.eat(b'|') {
                break;
            }
            let steps = &mut self.parsed.steps;
            steps.insert(start, Step::Either(steps.len() - start + 2));
            exits.push(steps.len());
            steps.push(Step::Skip(0));
        }
        for exit in exits {
            self.parsed.steps[exit] = Step::Skip(self.parsed.steps.len() - exit);
        }
        Ok(width)
    }

    fn sequence(&mut self) -> Result<Width, SyntaxError> {
        let mut width = Width::MayBeEmpty;
        while !matches!(self.peek(), None | Some(b'|' | b')')) {
            if self.piece()? == Width::NeverEmpty {
                width = Width::NeverEmpty;
            }
        }
        Ok(width)
    }

    /// An atom and its repetition.
    fn piece(&mut self) -> Result<Width, SyntaxError> {
        let start = self.parsed.steps.len();
        let is_group = self.peek() == Some(b'(');
        let width = self.atom()?;
        let Some(operator @ (b'*' | b'+' | b'?')) = self.peek() else {
            return Ok(width);
        };
        if operator != b'?' && width == Width::MayBeEmpty {
            return Err(self.error("`*` or `+` repeats something that can be empty"));
        }
        self.position += 1;
        if self.is_at_repetition() {
            return Err(self.error("`*`, `+` or `?` cannot follow another"));
        }
        let Parsed { steps, literals, .. } = &mut self.parsed;
        let single = match &steps[start..] {
            _ if is_group || operator == b'?' => None,
            [Step::OneOf(set)] => Some(*set),
            [Step::Literal(range)] => Some(ByteSet::of(literals[range.start])),
            _ => None,
        };
        if let Some(set) = single {
            let end = Scanner::new(set.complement());
            steps[start] = Step::Run { end, set, may_be_empty: operator == b'*' };
        } else {
            if operator != b'?' {
                steps.push(Step::Again(steps.len() - start));
            }
            if operator != b'+' {
                steps.insert(start, Step::Either(steps.len() - start + 1));
            }
        }
        Ok(if operator == b'+' { Width::NeverEmpty } else { Width::MayBeEmpty })
    }

    fn atom(&mut self) -> Result<Width, SyntaxError> {
        let first = self.pattern[self.position];
        let (step, width) = match first {
            b'(' => return self.group(),
            b'[' => (Step::OneOf(self.bracket()?), Width::NeverEmpty),
            b'*' | b'+' | b'?' => return Err(self.error("`*`, `+` or `?` follows nothing")),
            _ if self.eat(b'^') => (Step::TextStart, Width::MayBeEmpty),
            _ if self.eat(b'$') => (Step::TextEnd, Width::MayBeEmpty),
            _ if self.eat(b'.') => (Step::OneOf(ByteSet::ALL), Width::NeverEmpty),
            _ => (Step::Literal(self.literal()?), Width::NeverEmpty),
        };
        self.parsed.steps.push(step);
        Ok(width)
    }

    fn group(&mut self) -> Result<Width, SyntaxError> {
        if self.parsed.group_count == MOST_GROUPS {
            return Err(self.error("there are more than 31 groups"));
        }
        let unclosed = self.error("a `(` is never closed");
        self.position += 1;
        self.parsed.group_count += 1;
        let group = self.parsed.group_count;
        if group < READABLE_GROUPS {
            self.parsed.steps.push(Step::Mark(2 * group));
        }
        let width = self.alternatives()?;
        if !self.eat(b')') {
            return Err(unclosed);
        }
        if group < READABLE_GROUPS {
            self.parsed.steps.push(Step::Mark(2 * group + 1));
        }
        Ok(width)
    }

    /// Plain and escaped bytes. One that is repeated stands alone.
    fn literal(&mut self) -> Result<Range<usize>, SyntaxError> {
        let start = self.parsed.literals.len();
        loop {
            let (byte, length) = match self.pattern[self.position..] {
                [b'\\'] => return Err(self.error("a backslash ends the pattern")),
                [b'\\', byte, ..] => (byte, 2),
                [byte, ..] if !is_special(byte) => (byte, 1),
                _ => break,
            };
            self.position += length;
            if self.is_at_repetition() && self.parsed.literals.len() > start {
                self.position -= length;
                break;
            }
            self.parsed.literals.push(byte);
        }
        Ok(start..self.parsed.literals.len())
    }

    fn bracket(&mut self) -> Result<ByteSet, SyntaxError> {
        let unclosed = self.error("a `[` is never closed");
        self.position += 1;
        let is_negated = self.eat(b'^');
        let first = self.position;
        let mut set = ByteSet::NONE;
        loop {
            let is_first = self.position == first;
            match self.pattern[self.position..] {
                [] => return Err(unclosed),
                [b']', ..] if !is_first => break,
                [b'-', last, ..] if !is_first && last != b']' => {
                    // The end of one range can start the next, as in `a-c-e`.
                    let previous = self.pattern[self.position - 1];
                    if previous > last {
                        return Err(self.error("a range in `[...]` runs backwards"));
                    }
                    for byte in previous..=last {
                        set.insert(byte);
                    }
                    self.position += 2;
                }
                [byte, ..] => {
                    set.insert(byte);
                    self.position += 1;
                }
            }
        }
        self.position += 1;
        Ok(if is_negated { set.complement() } else { set })
    }

    fn peek(&self) -> Option<u8> {
        self.pattern.get(self.position).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.position += usize::from(is_next);
        is_next
    }

    fn is_at_repetition(&self) -> bool {
        matches!(self.peek(), Some(b'*' | b'+' | b'?'))
    }

    fn error(&self, problem: &'static str) -> SyntaxError {
        SyntaxError { offset: self.position, problem }
    }
}
