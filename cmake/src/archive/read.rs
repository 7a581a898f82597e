//! Reads the entries of an archive, whose format is told by its first bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use jiff::tz::TimeZone;
use tar::EntryType;

use super::format::{Entry, KIND_BITS, Kind, LINK_BITS};

/// 7z counts tenths of microseconds since 1601.
pub const TICKS_PER_SECOND: u64 = 10_000_000;
pub const SECONDS_BEFORE_1970: i64 = 11_644_473_600;
/// Says that the upper half of a 7z entry's attributes is a Unix mode.
pub const UNIX_ATTRIBUTES: u32 = 0x8000;

type Visit<'a> = &'a mut dyn FnMut(&Entry, &mut dyn Read) -> io::Result<()>;

pub fn entries(archive: &Path, visit: Visit) -> io::Result<()> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(archive)?);
    match file.fill_buf()? {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => read_zip(file, visit),
        [b'7', b'z', 0xbc, 0xaf, ..] => read_seven_zip(file, visit),
        [0x1f, 0x8b, ..] => read_tar(&mut flate2::bufread::MultiGzDecoder::new(file), visit),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            read_tar(&mut bzip2::bufread::MultiBzDecoder::new(file), visit)
        }
        [0xfd, b'7', b'z', ..] => read_tar(&mut lzma_rust2::XzReader::new(file, true), visit),
        [0x5d, 0, 0, ..] => {
            read_tar(&mut lzma_rust2::LzmaReader::new_mem_limit(file, u32::MAX, None)?, visit)
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            read_tar(&mut zstd::Decoder::with_buffer(file)?, visit)
        }
        _ => read_tar(&mut file, visit),
    }
}

fn read_tar(input: &mut dyn Read, visit: Visit) -> io::Result<()> {
    let mut archive = tar::Archive::new(input);
    for (index, entry) in archive.entries()?.enumerate() {
        let mut entry = match entry {
            Err(_) if index == 0 => return Err(io::Error::other("Unrecognized archive format")),
            entry => entry?,
        };
        let header = entry.header();
        let name = entry.path_bytes().into_owned();
        let target = || entry.link_name_bytes().unwrap_or_default().into_owned();
        let kind = match header.entry_type() {
            EntryType::XGlobalHeader => continue,
            EntryType::Directory => Kind::Folder,
            EntryType::Symlink => Kind::Link(target()),
            EntryType::Link => Kind::HardLink(target()),
            EntryType::Char | EntryType::Block | EntryType::Fifo => Kind::Special,
            _ if name.ends_with(b"/") => Kind::Folder,
            _ => Kind::File,
        };
        let account = |name: Option<&[u8]>, id: io::Result<u64>| match name {
            Some(name) if !name.is_empty() => String::from_utf8_lossy(name).into_owned(),
            _ => id.unwrap_or(0).to_string(),
        };
        let described = Entry {
            name,
            kind,
            mode: header.mode()?,
            size: entry.size(),
            time: header.mtime()? as i64,
            owner: account(header.username_bytes(), header.uid()),
            group: account(header.groupname_bytes(), header.gid()),
        };
        visit(&described, &mut entry)?;
    }
    // A compressed stream's checksum comes after the last entry. Padding may follow it.
    match io::copy(archive.into_inner(), &mut io::sink()) {
        Err(error) if error.to_string().contains("checksum") => Err(error),
        _ => Ok(()),
    }
}

fn read_zip(file: BufReader<File>, visit: Visit) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(file)?;
    for index in 0..archive.len() {
        let mut file = archive.by_index(index)?;
        let exact = file.extra_data_fields().find_map(|field| match field {
            zip::ExtraField::ExtendedTimestamp(times) => times.mod_time().map(i64::from),
            _ => None,
        });
        let time = exact.or_else(|| local_seconds(file.last_modified()?)).unwrap_or(0);
        let mut name = file.name_raw().to_vec();
        if !name.contains(&b'/') {
            // Some Windows programs write their own separator.
            name.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
        }
        let entry = describe(name, file.unix_mode(), file.size(), time, &mut file)?;
        visit(&entry, &mut file)?;
    }
    Ok(())
}

fn local_seconds(time: zip::DateTime) -> Option<i64> {
    let date = jiff::civil::Date::new(time.year() as i16, time.month() as i8, time.day() as i8);
    let clock =
        jiff::civil::Time::new(time.hour() as i8, time.minute() as i8, time.second() as i8, 0);
    Some(TimeZone::system().to_timestamp(date.ok()?.to_datetime(clock.ok()?)).ok()?.as_second())
}

fn read_seven_zip(file: BufReader<File>, visit: Visit) -> io::Result<()> {
    let password = sevenz_rust2::Password::empty();
    let mut archive = sevenz_rust2::ArchiveReader::new(file, password).map_err(io::Error::other)?;
    let mut outcome = Ok(());
    let read = archive.for_each_entries(|header, content| {
        let attributes = header.windows_attributes;
        let mode = (attributes & UNIX_ATTRIBUTES != 0).then_some(attributes >> 16);
        let seconds = u64::from(header.last_modified_date) / TICKS_PER_SECOND;
        let name = format!("{}{}", header.name, if header.is_directory { "/" } else { "" });
        if outcome.is_ok() {
            let time = seconds as i64 - SECONDS_BEFORE_1970;
            outcome = describe(name.into_bytes(), mode, header.size, time, content)
                .and_then(|entry| visit(&entry, content))
                // Entries share one stream, so even one that is passed over must be read.
                .and_then(|()| io::copy(content, &mut io::sink()).map(drop));
        }
        Ok(outcome.is_ok())
    });
    outcome.and(read.map_err(io::Error::other))
}

/// An entry of zip or 7z, where a link's content is its target.
fn describe(
    name: Vec<u8>,
    mode: Option<u32>,
    size: u64,
    time: i64,
    content: &mut dyn Read,
) -> io::Result<Entry> {
    let kind = if name.ends_with(b"/") {
        Kind::Folder
    } else if mode.is_some_and(|mode| mode & KIND_BITS == LINK_BITS) {
        let mut target = Vec::new();
        content.take(4096).read_to_end(&mut target)?;
        Kind::Link(target)
    } else {
        Kind::File
    };
    let usual = if kind == Kind::Folder { 0o775 } else { 0o664 };
    let mode = mode.filter(|mode| mode & 0o777 != 0).unwrap_or(usual);
    let size = if kind == Kind::File { size } else { 0 };
    Ok(Entry { name, kind, mode, size, time, owner: "0".into(), group: "0".into() })
}
