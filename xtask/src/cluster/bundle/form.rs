//! The forms that a bundle can take.

use std::fs::File;
use std::io::{self, BufReader, Read};

use camino::Utf8Path;
use flate2::read::GzDecoder;

/// 2020-01-01, the date of all in an archive. Equal bundles are equal bytes, and `tar` warns about
/// the year 1970.
pub const FILE_TIME: u64 = 1_577_836_800;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Folder,
    Tar,
    Gzip,
    Xz,
}

const ENDINGS: [(&str, Form); 5] = [
    (".tar", Form::Tar),
    (".tar.gz", Form::Gzip),
    (".tgz", Form::Gzip),
    (".tar.xz", Form::Xz),
    (".txz", Form::Xz),
];

impl Form {
    /// What a file name asks for, and the name without its ending.
    pub fn of(name: &str) -> (Form, &str) {
        let archive = ENDINGS.iter().find_map(|(end, form)| Some((*form, name.strip_suffix(end)?)));
        archive.unwrap_or((Form::Folder, name))
    }

    pub fn open_archive(self, path: &Utf8Path) -> io::Result<tar::Archive<Box<dyn Read>>> {
        let file = File::open(path)?;
        let reader: Box<dyn Read> = match self {
            Form::Gzip => Box::new(GzDecoder::new(file)),
            Form::Xz => Box::new(duct::cmd!("xz", "-dcqq").stdin_file(file).reader()?),
            Form::Tar | Form::Folder => Box::new(BufReader::new(file)),
        };
        Ok(tar::Archive::new(reader))
    }
}
