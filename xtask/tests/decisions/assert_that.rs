//! An assertion that prints the value that it is about.

#[track_caller]
pub fn assert_that<T: std::fmt::Debug>(value: T, holds: impl FnOnce(&T) -> bool) {
    assert!(holds(&value), "that does not hold of {value:#?}");
}
