//! What `install` copies, and the export files.

use super::host::Built;
use super::{Context, Graph};
use crate::error::Result;

pub fn add(_context: Context, _built: &[Built], _graph: &mut Graph) -> Result<()> {
    Ok(())
}
