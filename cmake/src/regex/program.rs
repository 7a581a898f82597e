//! A parsed pattern, with what is known ahead about where it can match.

use std::ops::Range;

use super::byte_set::{ByteSet, Scanner};
use super::syntax::{Parsed, Step};

#[derive(Debug)]
pub(super) struct Program {
    pub steps: Vec<Step>,
    pub literals: Vec<u8>,
    pub group_count: usize,
    /// For each step, what the text must go on with for the rest of the pattern to match.
    pub outlooks: Vec<Outlook>,
    /// Finds the places where a match can start.
    pub starts: Scanner,
    pub lead: Lead,
    /// Bytes of `literals` that every match holds, other than those of the lead.
    pub required: Range<usize>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Outlook {
    pub next: ByteSet,
    pub allows_end: bool,
}

/// How a pattern begins, where that saves attempts.
#[derive(Debug)]
pub(super) enum Lead {
    /// With `^`, so one attempt is enough.
    Anchor,
    /// With a run that ends here. An attempt that fails has also tried every start inside it.
    Run(Scanner),
    /// With several bytes of `literals`, which a substring search finds.
    Literal(Range<usize>),
    Other,
}

impl Outlook {
    const ANYTHING: Self = Self { next: ByteSet::ALL, allows_end: true };

    fn bytes(next: ByteSet) -> Self {
        Self { next, allows_end: false }
    }

    fn or(self, other: Self) -> Self {
        Self { next: self.next.union(other.next), allows_end: self.allows_end || other.allows_end }
    }

    #[inline]
    pub fn allows(&self, text: &[u8], position: usize) -> bool {
        match text.get(position) {
            Some(byte) => self.next.contains(*byte),
            None => self.allows_end,
        }
    }
}

impl Program {
    pub fn new(Parsed { steps, literals, group_count }: Parsed) -> Self {
        let outlooks = outlooks(&steps, &literals);
        let lead = match steps.iter().find(|step| !matches!(step, Step::Mark(_))) {
            Some(Step::TextStart) => Lead::Anchor,
            Some(Step::Run { end, .. }) => Lead::Run(*end),
            Some(Step::Literal(range)) if range.len() > 1 => Lead::Literal(range.clone()),
            _ => Lead::Other,
        };
        let starts = Scanner::new(outlooks[0].next);
        let required = match (&lead, longest_required_literal(&steps)) {
            (Lead::Literal(leading), longest) if *leading == longest => 0..0,
            (_, longest) => longest,
        };
        Self { steps, literals, group_count, outlooks, starts, lead, required }
    }
}

fn outlooks(steps: &[Step], literals: &[u8]) -> Vec<Outlook> {
    let mut outlooks = vec![Outlook::ANYTHING; steps.len()];
    for (index, step) in steps.iter().enumerate().rev() {
        outlooks[index] = match step {
            Step::Literal(range) => Outlook::bytes(ByteSet::of(literals[range.start])),
            Step::OneOf(set) | Step::Run { set, may_be_empty: false, .. } => Outlook::bytes(*set),
            Step::Run { set, .. } => Outlook::bytes(*set).or(outlooks[index + 1]),
            Step::TextEnd => Outlook { next: ByteSet::NONE, allows_end: true },
            Step::TextStart | Step::Mark(_) => outlooks[index + 1],
            Step::Either(distance) => outlooks[index + 1].or(outlooks[index + distance]),
            Step::Skip(distance) => outlooks[index + distance],
            // The start of a loop comes later in this backward pass.
            Step::Again(_) | Step::Accept => Outlook::ANYTHING,
        };
    }
    outlooks
}

fn longest_required_literal(steps: &[Step]) -> Range<usize> {
    let mut longest = 0..0;
    let mut avoidable_before = 0;
    for (index, step) in steps.iter().enumerate() {
        match step {
            Step::Either(distance) | Step::Skip(distance) => {
                avoidable_before = avoidable_before.max(index + distance);
            }
            Step::Literal(range) if index >= avoidable_before && range.len() > longest.len() => {
                longest = range.clone();
            }
            _ => {}
        }
    }
    longest
}
