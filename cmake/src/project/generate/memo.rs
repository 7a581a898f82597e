//! An answer for each target, worked out when it is first asked for.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use crate::project::model::{Model, TargetId};
use crate::{Result, bail};

pub struct Memo<T: ?Sized> {
    /// What is worked out, for the error of an answer that needs itself.
    subject: &'static str,
    slots: Vec<Slot<T>>,
}

struct Slot<T: ?Sized> {
    answer: OnceCell<Rc<T>>,
    is_open: Cell<bool>,
}

impl<T: ?Sized> Memo<T> {
    pub fn new(model: &Model, subject: &'static str) -> Memo<T> {
        let slot = |_| Slot { answer: OnceCell::new(), is_open: Cell::new(false) };
        Memo { subject, slots: model.target_ids().map(slot).collect() }
    }

    pub fn get<A: Into<Rc<T>>>(
        &self,
        model: &Model,
        id: TargetId,
        work_out: impl FnOnce() -> Result<A>,
    ) -> Result<Rc<T>> {
        let slot = &self.slots[id.0];
        if let Some(answer) = slot.answer.get() {
            return Ok(answer.clone());
        }
        if slot.is_open.replace(true) {
            bail!("{} of `{}` depends on itself", self.subject, model[id].name);
        }
        let answer = stacker::maybe_grow(256 << 10, 4 << 20, work_out);
        slot.is_open.set(false);
        let answer = answer?.into();
        Ok(slot.answer.get_or_init(|| answer).clone())
    }
}
