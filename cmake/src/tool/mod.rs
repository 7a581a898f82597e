//! `cmake -E`.

pub fn run(_: &[std::ffi::OsString]) -> i32 {
    eprintln!("error: -E is not supported");
    1
}
