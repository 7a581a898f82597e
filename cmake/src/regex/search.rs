//! Runs a program over text.
//!
//! The search backtracks, which gives CMake's choice among possible matches and costs nothing to
//! prepare. Its stack is on the heap. A search that has worked too long starts to remember where
//! it has been, which bounds its time by the size of the pattern times the size of the text.

use std::cell::Cell;
use std::ops::Range;

use memchr::memmem;

use super::program::{Lead, Program};
use super::syntax::{READABLE_GROUPS, Step};

const UNSET: u32 = u32::MAX;
/// On shorter text, a substring search costs more than it saves.
const LONG_TEXT: usize = 128;

/// Where a match and its first nine groups lie.
#[derive(Debug, Clone)]
pub struct Captures([u32; 2 * READABLE_GROUPS], usize);

impl Captures {
    pub(super) fn none(group_count: usize) -> Self {
        Self([UNSET; 2 * READABLE_GROUPS], READABLE_GROUPS.min(group_count + 1))
    }

    /// The groups from this one on are always empty.
    pub fn group_limit(&self) -> usize {
        self.1
    }

    pub fn whole(&self) -> Range<usize> {
        self.0[0] as usize..self.0[1] as usize
    }

    /// Group 0 is the whole match. A group that took no part is empty.
    #[inline]
    pub fn group(&self, index: usize) -> Range<usize> {
        match self.0.get(2 * index..2 * index + 2) {
            Some(&[start, end]) if start != UNSET => start as usize..end as usize,
            _ => 0..0,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Bounds {
    pub from: usize,
    /// Where `^` matches.
    pub text_start: usize,
    /// A match may not end before this.
    pub least_end: usize,
}

/// What to do when the present path fails.
enum Retreat {
    Resume {
        step: usize,
        position: usize,
    },
    /// Goes on at `step` from each position of the range, last first.
    Shorten {
        step: usize,
        positions: Range<usize>,
    },
    Unmark {
        slot: usize,
        previous: u32,
    },
}

/// What is kept from one search to the next, for its room.
#[derive(Default)]
struct Room {
    retreats: Vec<Retreat>,
}

thread_local! {
    static ROOM: Cell<Option<Box<Room>>> = const { Cell::new(None) };
}

/// Finds the leftmost match. `captures` must have no match in it.
pub(super) fn search(
    program: &Program,
    text: &[u8],
    bounds: &Bounds,
    captures: &mut Captures,
) -> bool {
    let remaining = text.len() - bounds.from;
    if let Lead::Anchor = program.lead {
        if bounds.from != bounds.text_start || !program.outlooks[0].allows(text, bounds.from) {
            return false;
        }
    } else if remaining >= LONG_TEXT && !program.required.is_empty() {
        let required = &program.literals[program.required.clone()];
        if memmem::find(&text[bounds.from..], required).is_none() {
            return false;
        }
    }
    let mut room = ROOM.take().unwrap_or_default();
    let (retreats, patience) = (&mut room.retreats, 4096 + remaining * 4);
    retreats.clear();
    let is_found =
        Search { program, text, bounds, captures, retreats, patience, visited: Vec::new() }.run();
    ROOM.set(Some(room));
    is_found
}

struct Search<'a> {
    program: &'a Program,
    text: &'a [u8],
    bounds: &'a Bounds,
    captures: &'a mut Captures,
    retreats: &'a mut Vec<Retreat>,
    /// The work left before the search starts to remember.
    patience: usize,
    /// For each step that has been remembered, a bit for each position.
    visited: Vec<Vec<u64>>,
}

impl Search<'_> {
    fn run(&mut self) -> bool {
        let (program, text) = (self.program, self.text);
        let mut start = self.bounds.from;
        if let Lead::Anchor = program.lead {
            return self.attempt(start);
        }
        while start <= text.len() {
            start = match &program.lead {
                Lead::Literal(range) if text.len() - start >= LONG_TEXT => {
                    let found = memmem::find(&text[start..], &program.literals[range.clone()]);
                    found.map_or(text.len(), |distance| start + distance)
                }
                _ => program.starts.next(text, start),
            };
            if program.outlooks[0].allows(text, start) && self.attempt(start) {
                return true;
            }
            if let Lead::Run(end) = &program.lead {
                start = end.next(text, start);
            }
            start += 1;
        }
        false
    }

    fn attempt(&mut self, start: usize) -> bool {
        let (mut step, mut position) = (0, start);
        loop {
            if let Some(end) = self.advance(step, position) {
                self.captures.0[0] = start as u32;
                self.captures.0[1] = end as u32;
                return true;
            }
            match self.retreat() {
                Some(resumed) => (step, position) = resumed,
                None => return false,
            }
        }
    }

    /// Follows the preferred path until it fails or gives the end of a match.
    #[inline]
    fn advance(&mut self, mut step: usize, mut position: usize) -> Option<usize> {
        let (Program { steps, literals, outlooks, .. }, text) = (self.program, self.text);
        loop {
            match &steps[step] {
                Step::Literal(range) => {
                    // Literals are short and mostly differ early, so this beats `memcmp`.
                    let actual = text.get(position..position + range.len())?;
                    if actual.iter().zip(&literals[range.clone()]).any(|(a, b)| a != b) {
                        return None;
                    }
                    position += range.len();
                }
                Step::OneOf(set) if set.contains(*text.get(position)?) => position += 1,
                Step::Run { end, set, may_be_empty } => {
                    if !may_be_empty {
                        if !set.contains(*text.get(position)?) {
                            return None;
                        }
                        position += 1;
                    }
                    let shortest = position;
                    if self.patience > 0 {
                        position = end.next(text, position);
                        self.patience = self.patience.saturating_sub(1 + position - shortest);
                    } else if self.is_first_visit(step, position) {
                        while text.get(position).is_some_and(|byte| set.contains(*byte))
                            && self.is_first_visit(step, position + 1)
                        {
                            position += 1;
                        }
                    } else {
                        return None;
                    }
                    if position > shortest && set.overlaps(&outlooks[step + 1].next) {
                        let positions = shortest..position;
                        self.retreats.push(Retreat::Shorten { step: step + 1, positions });
                    }
                }
                Step::TextStart if position == self.bounds.text_start => {}
                Step::TextEnd if position == text.len() => {}
                Step::OneOf(_) | Step::TextStart | Step::TextEnd => return None,
                &Step::Mark(slot) => {
                    let previous = std::mem::replace(&mut self.captures.0[slot], position as u32);
                    self.retreats.push(Retreat::Unmark { slot, previous });
                }
                Step::Either(distance) => {
                    step = self.choose(step, [step + 1, step + distance], position)?;
                    continue;
                }
                Step::Again(distance) => {
                    step = self.choose(step, [step - distance, step + 1], position)?;
                    continue;
                }
                Step::Skip(distance) => step += distance - 1,
                Step::Accept => return (position >= self.bounds.least_end).then_some(position),
            }
            step += 1;
        }
    }

    /// Takes the first of two ways that can lead anywhere, and keeps the other for later.
    #[inline]
    fn choose(&mut self, step: usize, ways: [usize; 2], position: usize) -> Option<usize> {
        if self.patience > 0 {
            self.patience -= 1;
        } else if !self.is_first_visit(step, position) {
            return None;
        }
        let [preferred, other] = ways;
        let outlooks = &self.program.outlooks;
        if !outlooks[preferred].allows(self.text, position) {
            return Some(other);
        }
        if outlooks[other].allows(self.text, position) {
            self.retreats.push(Retreat::Resume { step: other, position });
        }
        Some(preferred)
    }

    /// The step and position of the next path to try.
    #[inline]
    fn retreat(&mut self) -> Option<(usize, usize)> {
        loop {
            match self.retreats.pop()? {
                Retreat::Resume { step, position } => return Some((step, position)),
                Retreat::Unmark { slot, previous } => self.captures.0[slot] = previous,
                Retreat::Shorten { step, positions } => {
                    let next = &self.program.outlooks[step].next;
                    let run = &self.text[positions.clone()];
                    if let Some(offset) = run.iter().rposition(|byte| next.contains(*byte)) {
                        let position = positions.start + offset;
                        let positions = positions.start..position;
                        self.retreats.push(Retreat::Shorten { step, positions });
                        return Some((step, position));
                    }
                }
            }
        }
    }

    /// A second visit can only fail, as the first one did.
    fn is_first_visit(&mut self, step: usize, position: usize) -> bool {
        if self.visited.len() <= step {
            self.visited.resize(step + 1, Vec::new());
        }
        let (bits, offset) = (&mut self.visited[step], position - self.bounds.from);
        if bits.len() <= offset / 64 {
            bits.resize(offset / 64 + 1, 0);
        }
        let is_first = bits[offset / 64] >> (offset % 64) & 1 == 0;
        bits[offset / 64] |= 1 << (offset % 64);
        is_first
    }
}
