//! Libraries and programs from outside the project.

use super::Reader;
use super::shape::Shape;
use super::table::Table;

pub const SHAPE: Shape = Shape::Table(&[]);

#[derive(Debug, Default)]
pub struct Dependencies {}

impl Dependencies {
    pub fn read(&mut self, _root: &Table, _reader: &mut Reader) {}
}
