//! `file(DOWNLOAD)` and `file(UPLOAD)`.

use std::fs::File;
use std::io;
use std::time::Duration;

use bstr::ByteSlice;

use crate::commands::system::keywords::{Grammar, Keywords, usage};
use crate::commands::system::places::{cannot, in_binary, in_working};
use crate::commands::text::lenient_integer;
use crate::hash::Algorithm;
use crate::net::{Netrc, Status, TlsVersion, Transfer};
use crate::{Arg, Category, Error, Interpreter, Result, Value, bail, disk, value};

const GRAMMAR: Grammar = Grammar {
    flags: &["SHOW_PROGRESS"],
    singles: &[
        "EXPECTED_HASH",
        "EXPECTED_MD5",
        "HTTPHEADER",
        "INACTIVITY_TIMEOUT",
        "LOG",
        "NETRC",
        "NETRC_FILE",
        "RANGE_END",
        "RANGE_START",
        "STATUS",
        "TIMEOUT",
        "TLS_CAINFO",
        "TLS_VERIFY",
        "TLS_VERSION",
        "USERPWD",
    ],
    lists: &[],
};

struct Expected {
    name: Value,
    algorithm: Algorithm,
    digest: String,
}

pub fn download(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [url, options @ ..] = args else {
        return Err(usage("file(DOWNLOAD <url> [<file>] [...])"));
    };
    let options = GRAMMAR.parse(options)?;
    warn_of(cx, options.loose.get(1..).unwrap_or_default())?;
    let path =
        options.loose.first().filter(|file| !file.is_empty()).map(|file| in_binary(cx, file));
    let expected = expected(&options)?;
    let mut transfer = prepare(cx, url, &options)?;
    match transfer.local_file() {
        Some(source) => cx.consult(source),
        None if expected.is_none() => cx.mark_volatile(),
        None => {}
    }
    let Some(path) = path else {
        if expected.is_some() {
            bail!("a hash can be checked only if the download is saved to a file");
        }
        let outcome = transfer.download(&mut io::sink(), &mut progress(cx, &options, "download"));
        conclude(cx, &options, &transfer, outcome);
        return Ok(());
    };
    cx.note_written(path.path());
    let digest_of = |path, algorithm: Algorithm| algorithm.hex_of_reader(File::open(path)?);
    if let Some(expected) = &expected
        && digest_of(path.path().to_owned(), expected.algorithm)
            .is_ok_and(|digest| digest == expected.digest)
    {
        let words = if options.has("EXPECTED_HASH") { "hash" } else { "sum" };
        let text = format!(
            "skipping download as file already exists with expected {} {words}",
            expected.name
        );
        set_status(cx, &options, format!("0;\"{text}\""));
        return Ok(());
    }
    let failed = cannot("write", &path);
    disk::make_parent(path.path()).map_err(&failed)?;
    if path.path().metadata().is_ok_and(|old| !old.is_file()) && expected.is_none() {
        let mut device = File::options().write(true).open(path.path()).map_err(&failed)?;
        let outcome = transfer.download(&mut device, &mut progress(cx, &options, "download"));
        conclude(cx, &options, &transfer, outcome);
        return Ok(());
    }
    // The file gets its name only when it is whole and checked, so nothing can use a bad one.
    let mut file = disk::temporary_beside(path.path()).map_err(&failed)?;
    let outcome = transfer.download(&mut file, &mut progress(cx, &options, "download"));
    conclude(cx, &options, &transfer, outcome);
    match (outcome, expected) {
        (Err(Status(code, words)), Some(_)) => {
            cx.send_error(Error::new(format!("cannot download {url}: {words} (status {code})")));
            return Ok(());
        }
        // A script may take the size of the file to learn whether the download worked.
        (Err(_), None) => file.as_file().set_len(0).map_err(&failed)?,
        (Ok(()), Some(Expected { algorithm, digest: wanted, .. })) => {
            let actual = digest_of(file.path().to_owned(), algorithm).map_err(&failed)?;
            if actual != wanted {
                set_status(
                    cx,
                    &options,
                    format!("1;HASH mismatch: expected: {wanted} actual: {actual}"),
                );
                let error = Error::new(format!(
                    "the download of {url} has the hash {actual}, not {wanted}"
                ));
                cx.send_error(
                    error.help("it was not saved; check the address and the expected hash"),
                );
                return Ok(());
            }
        }
        (Ok(()), None) => {}
    }
    file.persist(path.path()).map(drop).map_err(|error| failed(error.error))
}

pub fn upload(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path, url, options @ ..] = args else {
        return Err(usage("file(UPLOAD <file> <url> [...])"));
    };
    let options = GRAMMAR.parse(options)?;
    warn_of(cx, &options.loose)?;
    let mut transfer = prepare(cx, url, &options)?;
    let path = in_working(cx, path);
    cx.consult(path.path());
    let file = File::open(path.path()).map_err(cannot("read", &path))?;
    let outcome = transfer.upload(file, &mut progress(cx, &options, "upload"));
    conclude(cx, &options, &transfer, outcome);
    Ok(())
}

fn warn_of(cx: &mut Interpreter, unexpected: &[&Arg]) -> Result<()> {
    unexpected
        .iter()
        .try_for_each(|arg| cx.diagnose(Category::Author, format!("Unexpected argument: {arg}")))
}

fn expected(options: &Keywords) -> Result<Option<Expected>> {
    let (name, digest) = match (options.value("EXPECTED_HASH"), options.value("EXPECTED_MD5")) {
        (Some(text), _) => match text.split_once_str("=") {
            Some(parts) => parts,
            None => bail!("EXPECTED_HASH takes ALGORITHM=value, not `{text}`"),
        },
        (None, Some(digest)) => (&b"MD5"[..], &digest[..]),
        (None, None) => return Ok(None),
    };
    let Some(algorithm) = Algorithm::from_name(name) else {
        bail!("`{}` is not a hash", name.as_bstr())
    };
    Ok(Some(Expected {
        name: name.into(),
        algorithm,
        digest: digest.to_str_lossy().to_lowercase(),
    }))
}

fn prepare(cx: &mut Interpreter, url: &Value, options: &Keywords) -> Result<Transfer> {
    let setting = |cx: &Interpreter, keyword: &str| {
        let variable = || cx.get(format!("CMAKE_{keyword}").as_str());
        options.value(keyword).or_else(variable).cloned()
    };
    let verify = setting(cx, "TLS_VERIFY").or_else(|| cx.env("CMAKE_TLS_VERIFY"));
    let version = setting(cx, "TLS_VERSION").or_else(|| cx.env("CMAKE_TLS_VERSION"));
    let tls_version = match version.as_deref() {
        None | Some(b"" | b"1.0" | b"1.1" | b"1.2") => TlsVersion::V1_2,
        Some(b"1.3") => TlsVersion::V1_3,
        Some(other) => bail!("`{}` is not a version of TLS; use 1.2 or 1.3", other.as_bstr()),
    };
    let netrc = match setting(cx, "NETRC").as_deref() {
        None | Some(b"" | b"IGNORED") => None,
        Some(level @ (b"OPTIONAL" | b"REQUIRED")) => {
            let file = match setting(cx, "NETRC_FILE").filter(|file| !file.is_empty()) {
                Some(file) => in_working(cx, &file).path().to_owned(),
                None => cx.env("HOME").unwrap_or_default().path().join(".netrc"),
            };
            Some(Netrc { file, required: level == b"REQUIRED" })
        }
        Some(other) => {
            bail!("NETRC takes OPTIONAL, IGNORED or REQUIRED, not `{}`", other.as_bstr())
        }
    };
    let seconds = |keyword| {
        let seconds = u64::try_from(lenient_integer(options.value(keyword)?)).ok()?;
        (seconds > 0).then(|| Duration::from_secs(seconds))
    };
    let authorities = setting(cx, "TLS_CAINFO").filter(|file| !file.is_empty());
    let first_set =
        |names: &[&str]| names.iter().find_map(|name| cx.env(name).filter(|v| !v.is_empty()));
    let proxy = match url.starts_with(b"https:") {
        true => first_set(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
        false => first_set(&["http_proxy", "all_proxy", "ALL_PROXY"]),
    };
    let no_proxy = first_set(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    let folder = if authorities.is_none() { first_set(&["SSL_CERT_DIR"]) } else { None };
    let authorities = authorities.or_else(|| first_set(&["SSL_CERT_FILE"]));
    cx.flush();
    Ok(Transfer {
        url: url.to_string(),
        headers: options.values("HTTPHEADER").map(ToString::to_string).collect(),
        login: options.filled("USERPWD").map(ToString::to_string),
        netrc,
        timeout: seconds("TIMEOUT"),
        inactivity_timeout: seconds("INACTIVITY_TIMEOUT"),
        skip_verification: verify.is_some_and(|verify| !value::is_on(&verify)),
        tls_version,
        authorities: authorities.map(|file| in_working(cx, &file).path().to_owned()),
        authority_folder: folder.map(|folder| folder.path().to_owned()),
        proxy: proxy.map(|proxy| proxy.to_string()),
        no_proxy: no_proxy.to_string(),
        range: range(options)?,
        log: String::new(),
    })
}

fn range(options: &Keywords) -> Result<Option<(u64, Option<u64>)>> {
    let offset = |keyword| {
        let parse = |text: &Value| {
            text.text()
                .parse()
                .map_err(|_| Error::new(format!("{keyword} needs a number of bytes")))
        };
        options.value(keyword).map(parse).transpose()
    };
    Ok(match (offset("RANGE_START")?, offset("RANGE_END")?) {
        (None, None) => None,
        (first, last) => Some((first.unwrap_or(0), last)),
    })
}

fn progress<'a>(
    cx: &'a mut Interpreter,
    options: &Keywords,
    what: &'a str,
) -> impl FnMut(u64, u64) + use<'a> {
    let (is_shown, mut shown) = (options.has("SHOW_PROGRESS"), None);
    move |done, length| {
        let percent = (done * 100 + length / 2).checked_div(length).map(|percent| percent.min(100));
        if is_shown && percent != shown {
            shown = percent;
            cx.status(format!("[{what} {}% complete]", percent.unwrap_or(0)).as_bytes());
            cx.flush();
        }
    }
}

fn conclude(
    cx: &mut Interpreter,
    options: &Keywords,
    transfer: &Transfer,
    outcome: Result<(), Status>,
) {
    if outcome.is_err() {
        cx.mark_volatile();
    }
    let status = outcome.err().unwrap_or(Status::OK);
    set_status(cx, options, format!("{};\"{}\"", status.0, status.1));
    if let Some(variable) = options.value("LOG") {
        cx.set(variable, transfer.log.as_str());
    }
}

fn set_status(cx: &mut Interpreter, options: &Keywords, status: String) {
    if let Some(variable) = options.value("STATUS") {
        cx.set(variable, status);
    }
}
