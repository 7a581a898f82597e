//! Between offconf and the interpreter of CMake's language: its files, errors and values in our types.

mod evidence;
mod places;
mod script;
mod values;

pub use self::evidence::{environment, record_path};
pub use self::places::Places;
pub use self::script::{Assignment, Effects, Start, run};
pub use self::values::{is_not_found, is_off, items, regex, truth};
