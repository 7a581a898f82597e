//! The dates that `MTIME` and `--mtime` take.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// Reads `@SECONDS`, an ISO 8601 date with or without a time and a zone, or a date as in mail.
pub fn parse(text: &str) -> Option<i64> {
    let text = text.trim();
    if let Some(seconds) = text.strip_prefix('@') {
        return seconds.parse().ok();
    }
    let with_offset = (text.parse::<Timestamp>().ok())
        .or_else(|| Timestamp::strptime("%Y-%m-%d %H:%M:%S %z", text).ok())
        .or_else(|| Some(jiff::fmt::rfc2822::parse(text).ok()?.timestamp()));
    if let Some(time) = with_offset {
        return Some(time.as_second());
    }
    let (text, zone) = match ["UTC", "GMT", "Z"].iter().find_map(|zone| text.strip_suffix(zone)) {
        Some(text) => (text.trim_end(), TimeZone::UTC),
        None => (text, TimeZone::system()),
    };
    Some(zone.to_timestamp(text.parse::<DateTime>().ok()?).ok()?.as_second())
}

#[cfg(test)]
mod tests {
    #[test]
    fn usual_forms() {
        for text in [
            "@86400",
            "1970-01-02UTC",
            "1970-01-02 00:00:00 UTC",
            "1970-01-02T01:00:00+01:00",
            "1970-01-02 01:00:00 +0100",
            "Fri, 02 Jan 1970 00:00:00 GMT",
        ] {
            assert_eq!(super::parse(text), Some(86400), "{text}");
        }
        assert_eq!(super::parse("soon"), None);
    }
}
