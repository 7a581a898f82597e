//! Times, as `string(TIMESTAMP)` and `file(TIMESTAMP)` write them.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use crate::{Interpreter, Value};

/// The specifiers that mean what they mean to `strftime`. CMake copies any but these and `%f`.
const STRFTIME_SPECIFIERS: &[u8] = b"aAbBdHIjmMsSUVwyYzZ%";

/// Writes a time in UTC or in the script's time zone. An empty format is ISO 8601.
pub fn format(cx: &Interpreter, time: Timestamp, format: &[u8], is_utc: bool) -> Value {
    let mut rest: &[u8] = match format {
        b"" if is_utc => b"%Y-%m-%dT%H:%M:%SZ",
        b"" => b"%Y-%m-%dT%H:%M:%S",
        _ => format,
    };
    let time =
        time.to_zoned_datetime(if is_utc { TimeZone::fixed(Offset::UTC) } else { local_zone(cx) });
    let mut text = Value::EMPTY;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(if matches!(rest, [b'%', _, ..]) { 2 } else { 1 });
        match piece {
            b"%f" => text.push(format!("{:06}", time.subsec_nanosecond() / 1000).as_bytes()),
            b"%Z" if is_utc => text.push(b"GMT"),
            [b'%', specifier] if STRFTIME_SPECIFIERS.contains(specifier) => {
                text.push(time.strftime(piece).to_string().as_bytes());
            }
            _ => text.push(piece),
        }
        rest = after;
    }
    text
}

/// A script may have set `TZ`, which the process itself does not see.
fn local_zone(cx: &Interpreter) -> TimeZone {
    let Some(name) = cx.env("TZ") else { return TimeZone::system() };
    if std::env::var_os("TZ").is_some_and(|inherited| inherited == name.os_str()) {
        return TimeZone::system();
    }
    let name = name.text();
    let name = name.trim_start_matches(':');
    TimeZone::get(name).or_else(|_| TimeZone::posix(name)).unwrap_or(TimeZone::UTC)
}
