//! What a table is read against: the values of names, and a record of what went wrong.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Text;
use super::limits::MOST_GROWTH;
use super::outline::Outline;
use super::values::Value;
use crate::error::{Error, Result};
use crate::place::Place;

pub trait Scope {
    /// `None` if this reading cannot know it.
    fn value(&self, name: &str) -> Result<Option<Rc<Value>>>;
    /// The text of a name in a template, or `None` if nothing defines it.
    fn template_value(&self, name: &str) -> Result<Option<String>>;
    fn outline(&self) -> &Outline;
    fn state(&self) -> &ReadState;
}

/// What one reading of the manifests has gathered so far.
#[derive(Default)]
pub struct ReadState {
    /// A draft takes each branch whose condition is not known, and any other reading takes none.
    pub is_draft: bool,
    /// The entries that name a file under the build directory.
    pub generated_inputs: RefCell<Vec<Text>>,
    problems: RefCell<Error>,
    gaps: Cell<usize>,
    /// The last condition or reference that was not known.
    last_unknown: RefCell<Option<Place>>,
    growth: Cell<usize>,
}

impl ReadState {
    pub fn new(is_draft: bool) -> ReadState {
        ReadState { is_draft, ..ReadState::default() }
    }

    pub fn report_with(&self, problem: impl FnOnce() -> Error) {
        self.problems.borrow_mut().add_with(problem);
        self.note_gap();
    }

    pub fn take_problems(&self) -> Error {
        self.problems.take()
    }

    pub fn note_unknown(&self, place: &Place) {
        self.last_unknown.replace(Some(place.clone()));
        self.note_gap();
    }

    pub fn take_unknown(&self) -> Option<Place> {
        self.last_unknown.take()
    }

    /// Notes that something is missing from what was just read.
    fn note_gap(&self) {
        self.gaps.set(self.gaps.get() + 1);
    }

    /// What `read` gives, and whether it met no problem and nothing unknown.
    pub fn watch<T>(&self, read: impl FnOnce() -> T) -> (T, bool) {
        let before = self.gaps.get();
        (read(), self.gaps.get() == before)
    }

    /// Counts bytes that are about to be made. Past the limit it gives `None`, which ends the work.
    pub fn grow(&self, bytes: usize, place: &Place) -> Option<()> {
        let before = self.growth.replace(self.growth.get().saturating_add(bytes));
        if self.growth.get() <= MOST_GROWTH {
            return Some(());
        }
        if before <= MOST_GROWTH {
            let message = format!("the project grows past the limit of {} MiB", MOST_GROWTH >> 20);
            let help =
                "every table, reference, glob, default and template counts each time it is used";
            self.report_with(|| Error::new(message).at(place).help(help));
        }
        self.note_gap();
        None
    }
}
