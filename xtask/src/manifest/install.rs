//! What `install` copies, and where.

use super::Reader;
use super::shape::Shape;
use super::table::Table;

pub const SHAPE: Shape = Shape::Table(&[]);

#[derive(Debug, Default)]
pub struct Install {}

impl Install {
    pub fn read(&mut self, _root: &Table, _reader: &mut Reader) {}
}
