//! Questions for the compiler, such as whether a header exists.

use super::Reader;
use super::shape::Shape;
use super::table::Table;

pub const SHAPE: Shape = Shape::Table(&[]);

#[derive(Debug, Default)]
pub struct Checks {}

impl Checks {
    pub fn read(&mut self, _root: &Table, _reader: &mut Reader) {}
}
