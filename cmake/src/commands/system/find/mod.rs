//! The `find_*` commands.

mod candidates;
mod item;
mod listing;
mod outcome;
mod package;
mod request;
mod route;
mod state;

pub use package::package;
use request::Kind;
pub use state::{FindDebug, imports_are_global};

use crate::{Arg, Interpreter, Result};

pub fn file(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    item::find(cx, args, Kind::File)
}

pub fn path(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    item::find(cx, args, Kind::Path)
}

pub fn library(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    item::find(cx, args, Kind::Library)
}

pub fn program(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    item::find(cx, args, Kind::Program)
}
