//! What `install` copies, and the export files.

mod list;

pub use self::list::{DEVELOPMENT, Item, List};
use super::host::Built;
use super::{Context, Graph};
use crate::error::Result;

pub fn add(_context: Context, _built: &[Built], _graph: &mut Graph) -> Result<()> {
    Ok(())
}
