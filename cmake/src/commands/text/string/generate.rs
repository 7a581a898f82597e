//! `string(TIMESTAMP)` and `string(UUID)`.

use jiff::Timestamp;

use crate::commands::text::integer::whole_integer;
use crate::commands::text::unknown;
use crate::hash::{self, Algorithm};
use crate::{Arg, Error, Interpreter, Result, Value, bail, time};

/// CMake has an exit code for this one mistake.
const BAD_EPOCH_EXIT_CODE: i32 = 27;

/// The bytes that each group of a UUID's digits stands for.
const UUID_GROUPS: [std::ops::Range<usize>; 5] = [0..4, 4..6, 6..8, 8..10, 10..16];

pub fn timestamp(cx: &mut Interpreter, options: &[Arg]) -> Result<Value> {
    let (format, is_utc): (&[u8], bool) = match options {
        [] => (b"", false),
        [first, ..] if first == "UTC" => (b"", true),
        [format] => (format, false),
        [format, zone, ..] if zone == "UTC" => (format, true),
        [_, other, ..] => return Err(unknown("an option of string(TIMESTAMP)", other, &["UTC"])),
    };
    let now = match cx.env("SOURCE_DATE_EPOCH").filter(|epoch| !epoch.is_empty()) {
        Some(epoch) => fixed_time(cx, &epoch)?,
        None => Timestamp::now(),
    };
    Ok(time::format(cx, now, format, is_utc))
}

/// The same time, for a generator expression.
pub fn time_now(cx: &Interpreter, format: &[u8], is_utc: bool) -> Result<Value> {
    let now = match cx.env("SOURCE_DATE_EPOCH").filter(|epoch| !epoch.is_empty()) {
        Some(epoch) => parse_epoch(&epoch)?,
        None => Timestamp::now(),
    };
    Ok(time::format(cx, now, format, is_utc))
}

fn parse_epoch(epoch: &Value) -> Result<Timestamp> {
    whole_integer(epoch).and_then(|seconds| Timestamp::from_second(seconds).ok()).ok_or_else(|| {
        Error::new(format!("SOURCE_DATE_EPOCH is `{epoch:.40}`, which is not a time"))
            .help("set it to a number of seconds since 1970, or unset it")
    })
}

fn fixed_time(cx: &mut Interpreter, epoch: &Value) -> Result<Timestamp> {
    parse_epoch(epoch).map_err(|error| {
        cx.send_error(error);
        Error::exit(BAD_EPOCH_EXIT_CODE)
    })
}

pub fn uuid(options: &[Arg]) -> Result<Value> {
    let (mut namespace, mut name, mut kind) = (Value::EMPTY, Value::EMPTY, Value::from("MD5"));
    let mut is_upper = false;
    let mut options = options.iter();
    while let Some(keyword) = options.next() {
        let field = match &keyword[..] {
            b"NAMESPACE" => &mut namespace,
            b"NAME" => &mut name,
            b"TYPE" => &mut kind,
            b"UPPER" => {
                is_upper = true;
                continue;
            }
            _ => {
                let known = ["NAMESPACE", "NAME", "TYPE", "UPPER"];
                return Err(unknown("an option of string(UUID)", keyword, &known));
            }
        };
        let Some(value) = options.next() else { bail!("{keyword} needs a value") };
        *field = value.into();
    }
    let (algorithm, version) = match &kind[..] {
        b"MD5" => (Algorithm::Md5, 3),
        b"SHA1" => (Algorithm::Sha1, 5),
        _ => return Err(unknown("a type of UUID", &kind, &["MD5", "SHA1"])),
    };
    let Some(namespace) = parse_uuid(&namespace) else {
        return Err(Error::new(format!("the NAMESPACE `{namespace:.80}` is not a UUID"))
            .help("write one such as 6ba7b810-9dad-11d1-80b4-00c04fd430c8"));
    };
    let mut bytes = algorithm.digest(&[&namespace, &name[..]].concat());
    bytes[6] = bytes[6] & 0x0f | version << 4;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let text = UUID_GROUPS.map(|group| hash::hex(&bytes[group])).join("-");
    Ok(if is_upper { text.to_uppercase() } else { text }.into())
}

fn parse_uuid(text: &[u8]) -> Option<Vec<u8>> {
    let groups: Vec<&[u8]> = text.split(|byte| *byte == b'-').collect();
    if !groups.iter().map(|digits| digits.len()).eq(UUID_GROUPS.map(|group| 2 * group.len())) {
        return None;
    }
    hex::decode(groups.concat()).ok()
}
