//! Downloads and uploads over `http`, `https` and `file`.

mod agent;
mod login;
mod status;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use ureq::http::{Request, Response, Uri, request};

use crate::disk;
pub use login::Netrc;
pub use status::Status;

/// The oldest version of TLS to accept. Nothing before 1.2 is spoken.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum TlsVersion {
    #[default]
    V1_2,
    V1_3,
}

/// Told how many bytes have been moved, and how many there are in all.
pub type Progress<'a> = &'a mut dyn FnMut(u64, u64);

#[derive(Default)]
pub struct Transfer {
    pub url: String,
    pub headers: Vec<String>,
    /// `user:password`.
    pub login: Option<String>,
    pub netrc: Option<Netrc>,
    pub timeout: Option<Duration>,
    pub inactivity_timeout: Option<Duration>,
    pub skip_verification: bool,
    pub tls_version: TlsVersion,
    /// Certificates to trust in place of the system's.
    pub authorities: Option<PathBuf>,
    pub authority_folder: Option<PathBuf>,
    pub proxy: Option<String>,
    pub no_proxy: String,
    /// The first byte to fetch, and the last.
    pub range: Option<(u64, Option<u64>)>,
    /// What happened, without any password or header of the request.
    pub log: String,
}

impl Transfer {
    /// The file that a `file://` address names.
    pub fn local_file(&self) -> Option<PathBuf> {
        let rest = self.url.strip_prefix("file://").or(self.url.strip_prefix("file:"))?;
        let rest = rest.strip_prefix("localhost").unwrap_or(rest);
        let bytes: Vec<_> = percent_encoding::percent_decode_str(rest).collect();
        Some(disk::path(&bytes).to_owned())
    }

    pub fn download(&mut self, output: &mut dyn Write, progress: Progress) -> Result<(), Status> {
        if let Some(path) = self.local_file() {
            let unreadable = |_| Status::UNREADABLE_FILE;
            let mut file = File::open(path).map_err(unreadable)?;
            let size = file.metadata().map_err(unreadable)?.len();
            let (first, last) = self.range.unwrap_or((0, None));
            file.seek(SeekFrom::Start(first)).map_err(unreadable)?;
            let length = last.map_or(size, |last| size.min(last.saturating_add(1)));
            let length = length.saturating_sub(first);
            return self.pour(&mut file.take(length), length, output, progress);
        }
        let mut request = self.request("GET")?;
        if let Some((first, last)) = self.range {
            let last = last.map(|last| last.to_string()).unwrap_or_default();
            request = request.header("Range", format!("bytes={first}-{last}"));
        }
        let body = self.send(request, ())?.into_body();
        let length = body.content_length().unwrap_or(0);
        self.pour(&mut body.into_reader(), length, output, progress)
    }

    /// Sends a file. The server's answer goes to the log.
    pub fn upload(&mut self, mut file: File, progress: Progress) -> Result<(), Status> {
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        if let Some(path) = self.local_file() {
            let mut output = File::create(path).map_err(|_| Status::WRITE_FAILED)?;
            return self.pour(&mut file, length, &mut output, progress);
        }
        let request = self.request("PUT")?;
        let answer = self.send(request, file)?.body_mut().read_to_vec();
        let answer = answer.map_err(|error| self.fail(&error))?;
        self.log += &format!("Response:\n{}\n", String::from_utf8_lossy(&answer));
        progress(length, length);
        Ok(())
    }

    fn request(&mut self, method: &str) -> Result<request::Builder, Status> {
        let url = if self.url.contains("://") { "" } else { "http://" }.to_owned() + &self.url;
        let uri: Uri = url.replace(' ', "%20").parse().map_err(|_| Status::BAD_URL)?;
        if !matches!(uri.scheme_str(), Some("http" | "https")) {
            self.log += "Only http, https and file addresses are supported.\n";
            return Err(Status::UNSUPPORTED_PROTOCOL);
        }
        self.log += &format!("{method} {} from {}\n", uri.path(), uri.host().unwrap_or_default());
        let login = login::choose(self.login.as_deref(), self.netrc.as_ref(), &uri)?;
        let mut request = Request::builder().method(method).uri(uri);
        for (name, value) in self.headers.iter().filter_map(|header| header.split_once(':')) {
            request = request.header(name.trim(), value.trim());
        }
        let has_own = request.headers_ref().is_some_and(|all| all.contains_key("authorization"));
        if let Some(login) = login.filter(|_| !has_own) {
            let encoded = base64::engine::general_purpose::STANDARD.encode(login);
            request = request.header("Authorization", format!("Basic {encoded}"));
        }
        Ok(request)
    }

    fn send(
        &mut self,
        request: request::Builder,
        body: impl ureq::AsSendBody,
    ) -> Result<Response<ureq::Body>, Status> {
        let request = request.body(body).map_err(|error| self.fail(&error.into()))?;
        let response = agent::build(self)?.run(request).map_err(|error| self.fail(&error))?;
        self.log += &format!("{:?} {}\n", response.version(), response.status());
        for (name, value) in response.headers() {
            self.log += &format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes()));
        }
        if response.status().as_u16() >= 400 {
            self.log +=
                &format!("The requested URL returned error: {}\n", response.status().as_u16());
            return Err(Status::HTTP_ERROR);
        }
        Ok(response)
    }

    fn pour(
        &mut self,
        input: &mut dyn Read,
        length: u64,
        output: &mut dyn Write,
        progress: Progress,
    ) -> Result<(), Status> {
        let (mut buffer, mut done) = (vec![0; 1 << 16], 0);
        loop {
            let count = match input.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(self.fail(&error.into())),
            };
            output.write_all(&buffer[..count]).map_err(|_| Status::WRITE_FAILED)?;
            done += count as u64;
            progress(done, length);
        }
    }

    fn fail(&mut self, error: &ureq::Error) -> Status {
        self.log += &format!("{error}\n");
        Status::of(error)
    }
}
