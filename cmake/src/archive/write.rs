//! Writes chosen files in one of the formats.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use sevenz_rust2::encoder_options::{self as seven, EncoderOptions};
use sevenz_rust2::{ArchiveEntry, ArchiveWriter, EncoderConfiguration, EncoderMethod};
use tar::{EntryType, Header};
use zip::CompressionMethod;

use super::format::{Compression, Entry, Format, Kind};
use super::read::{SECONDS_BEFORE_1970, TICKS_PER_SECOND, UNIX_ATTRIBUTES};
use crate::disk;

type Files = [(Entry, PathBuf)];

pub fn archive(
    path: &Path,
    format: Format,
    compression: Compression,
    level: u32,
    files: &Files,
) -> io::Result<()> {
    // The method is checked before the file is opened, so that a refusal destroys nothing.
    let open = || File::create(path).map(BufWriter::new);
    let level = if level == 0 { None } else { Some(level) };
    let mut output = match format {
        Format::Zip => {
            let method = zip_method(compression)?;
            write_zip(open()?, method, level, files)?
        }
        Format::SevenZip => {
            let method = seven_zip_method(compression, level.unwrap_or(6))?;
            write_seven_zip(open()?, method, files)?
        }
        _ if compression == Compression::Ppmd => return Err(refuse(compression, "this format")),
        Format::Raw => {
            let [(Entry { kind: Kind::File, .. }, source)] = files else {
                return Err(io::Error::other("the raw format holds exactly one file"));
            };
            compress(open()?, compression, level, &|output| {
                io::copy(&mut File::open(source)?, output).map(drop)
            })?
        }
        _ => compress(open()?, compression, level, &|output| write_tar(output, format, files))?,
    };
    output.flush()
}

fn refuse(compression: Compression, format: &str) -> io::Error {
    io::Error::other(format!("{compression:?} compression is not supported for {format}"))
}

fn compress<W: Write>(
    mut output: W,
    compression: Compression,
    level: Option<u32>,
    fill: &dyn Fn(&mut dyn Write) -> io::Result<()>,
) -> io::Result<W> {
    match compression {
        Compression::None | Compression::Ppmd => fill(&mut output).map(|()| output),
        Compression::Gzip => {
            let level = flate2::Compression::new(level.unwrap_or(6));
            let mut encoder = flate2::write::GzEncoder::new(output, level);
            fill(&mut encoder)?;
            encoder.finish()
        }
        Compression::Bzip2 => {
            let level = bzip2::Compression::new(level.unwrap_or(9));
            let mut encoder = bzip2::write::BzEncoder::new(output, level);
            fill(&mut encoder)?;
            encoder.finish()
        }
        Compression::Lzma => {
            let options = lzma_rust2::LzmaOptions::with_preset(level.unwrap_or(6));
            let mut encoder = lzma_rust2::LzmaWriter::new_use_header(output, &options, None)?;
            fill(&mut encoder)?;
            encoder.finish()
        }
        Compression::Xz => {
            let options = lzma_rust2::XzOptions::with_preset(level.unwrap_or(6));
            let mut encoder = lzma_rust2::XzWriter::new(output, options)?;
            fill(&mut encoder)?;
            encoder.finish()
        }
        Compression::Zstd => {
            let mut encoder = zstd::Encoder::new(output, level.unwrap_or(3) as i32)?;
            encoder.include_checksum(true)?;
            fill(&mut encoder)?;
            encoder.finish()
        }
    }
}

fn write_tar(output: &mut dyn Write, format: Format, files: &Files) -> io::Result<()> {
    let mut tar = tar::Builder::new(output);
    for (entry, source) in files {
        let mut header =
            if format == Format::GnuTar { Header::new_gnu() } else { Header::new_ustar() };
        let mut name = entry.name.clone();
        match &entry.kind {
            Kind::Folder => {
                header.set_entry_type(EntryType::Directory);
                name.push(b'/');
            }
            Kind::Link(target) => {
                header.set_entry_type(EntryType::Symlink);
                let field = &mut header.as_old_mut().linkname;
                put_name(&mut tar, format, field, EntryType::GNULongLink, target)?;
            }
            _ => header.set_entry_type(EntryType::Regular),
        }
        put_name(&mut tar, format, &mut header.as_old_mut().name, EntryType::GNULongName, &name)?;
        header.set_mode(entry.mode & 0o7777);
        header.set_size(entry.size);
        header.set_mtime(entry.time.max(0) as u64);
        header.set_uid(entry.owner.parse().unwrap_or(0));
        header.set_gid(entry.group.parse().unwrap_or(0));
        header.set_cksum();
        match entry.kind {
            Kind::File => tar.append(&header, File::open(source)?.take(entry.size))?,
            _ => tar.append(&header, io::empty())?,
        }
    }
    tar.finish()
}

/// Stores a name as it is, where the `tar` crate would drop a `./` and refuse a `..`.
fn put_name(
    tar: &mut tar::Builder<&mut dyn Write>,
    format: Format,
    field: &mut [u8; 100],
    role: EntryType,
    name: &[u8],
) -> io::Result<()> {
    let length = name.len().min(field.len());
    field[..length].copy_from_slice(&name[..length]);
    if length == name.len() {
        return Ok(());
    }
    // An entry has at most one extended header, so a link's long target takes GNU's form.
    if format == Format::Pax && role == EntryType::GNULongName {
        return tar.append_pax_extensions([("path", name)]);
    }
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..13].copy_from_slice(b"././@LongLink");
    header.set_entry_type(role);
    header.set_size(name.len() as u64 + 1);
    header.set_cksum();
    tar.append(&header, name.chain(&[0][..]))
}

fn text(name: &[u8]) -> io::Result<&str> {
    let invalid =
        |_| io::Error::other(format!("{} is not named in UTF-8", disk::path(name).display()));
    std::str::from_utf8(name).map_err(invalid)
}

fn zip_method(compression: Compression) -> io::Result<CompressionMethod> {
    match compression {
        Compression::None => Ok(CompressionMethod::Stored),
        Compression::Gzip => Ok(CompressionMethod::Deflated),
        Compression::Bzip2 => Ok(CompressionMethod::Bzip2),
        Compression::Zstd => Ok(CompressionMethod::Zstd),
        _ => Err(refuse(compression, "zip")),
    }
}

fn write_zip(
    output: BufWriter<File>,
    method: CompressionMethod,
    level: Option<u32>,
    files: &Files,
) -> io::Result<BufWriter<File>> {
    let mut zip = zip::ZipWriter::new(output);
    for (entry, source) in files {
        let mut options = zip::write::FullFileOptions::default()
            .unix_permissions(entry.mode)
            .last_modified_time(zip_time(entry.time).unwrap_or_default())
            .large_file(entry.size >= 1 << 31);
        // The extended timestamp has the exact second, whatever the reader's time zone.
        let exact = [&[1][..], &(entry.time as u32).to_le_bytes()].concat();
        options.add_extra_field(0x5455, exact, false)?;
        let name = text(&entry.name)?;
        match &entry.kind {
            Kind::Folder => zip.add_directory(name, options)?,
            Kind::Link(target) => zip.add_symlink(name, text(target)?, options)?,
            _ => {
                let level = level.map(i64::from);
                zip.start_file(name, options.compression_method(method).compression_level(level))?;
                io::copy(&mut File::open(source)?, &mut zip)?;
            }
        }
    }
    Ok(zip.finish()?)
}

fn zip_time(seconds: i64) -> Option<zip::DateTime> {
    let time = TimeZone::system().to_datetime(Timestamp::from_second(seconds).ok()?);
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()]
            .map(|part| part as u8);
    zip::DateTime::from_date_and_time(time.year() as u16, month, day, hour, minute, second).ok()
}

fn seven_zip_method(compression: Compression, level: u32) -> io::Result<EncoderConfiguration> {
    Ok(match compression {
        Compression::None => EncoderConfiguration::new(EncoderMethod::COPY),
        Compression::Bzip2 => seven::Bzip2Options::from_level(level).into(),
        Compression::Lzma => EncoderConfiguration::new(EncoderMethod::LZMA)
            .with_options(EncoderOptions::Lzma(seven::LzmaOptions::from_level(level))),
        Compression::Xz => seven::Lzma2Options::from_level(level).into(),
        Compression::Ppmd => seven::PpmdOptions::from_level(level).into(),
        _ => return Err(refuse(compression, "7zip")),
    })
}

fn write_seven_zip(
    output: BufWriter<File>,
    method: EncoderConfiguration,
    files: &Files,
) -> io::Result<BufWriter<File>> {
    let mut archive = ArchiveWriter::new(output).map_err(io::Error::other)?;
    archive.set_content_methods(vec![method]);
    for (entry, source) in files {
        let name = text(&entry.name)?;
        let (mut header, content): (_, Option<Box<dyn Read>>) = match &entry.kind {
            Kind::Folder => (ArchiveEntry::new_directory(name), None),
            Kind::Link(target) => (ArchiveEntry::new_file(name), Some(Box::new(&target[..]))),
            _ if entry.size == 0 => (ArchiveEntry::new_file(name), None),
            _ => (ArchiveEntry::new_file(name), Some(Box::new(File::open(source)?))),
        };
        header.has_windows_attributes = true;
        header.windows_attributes = entry.mode << 16 | UNIX_ATTRIBUTES;
        header.has_last_modified_date = true;
        let seconds = (entry.time + SECONDS_BEFORE_1970).max(0) as u64;
        header.last_modified_date = (seconds * TICKS_PER_SECOND).into();
        archive.push_archive_entry(header, content).map_err(io::Error::other)?;
    }
    archive.finish()
}
