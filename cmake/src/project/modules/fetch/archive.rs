//! Content from a URL: an archive, a single file or a local folder.

use std::fs;

use super::content::Content;
use crate::project::modules::calling::Call;
use crate::{Error, Interpreter, PolicyState, Result, Value, bail, disk, list, paths};

/// The path, if the URL names something on this machine.
pub fn local_path(content: &Content) -> Option<Value> {
    let [url] = &content.items("URL")[..] else { return None };
    let path = url.strip_prefix(b"file://").unwrap_or(url);
    (!Value::from(path).text().contains("://")).then(|| paths::absolute(path, &content.declared_in))
}

pub fn file_name(content: &Content) -> Value {
    let url = content.items("URL").first().map(Value::to_string).unwrap_or_default();
    let last = url.split(['?', '#']).next().and_then(|path| path.rsplit('/').next());
    let last = last.filter(|name| !matches!(*name, "" | "." | "..")).unwrap_or("archive.tar");
    content.options.value("DOWNLOAD_NAME").cloned().unwrap_or_else(|| last.into())
}

/// Fills `folder`, which is not there yet, and returns the folder within it that holds the content.
pub fn fetch_into(cx: &mut Interpreter, content: &Content, folder: &Value) -> Result<Value> {
    let failed = |cause| Error::io("fill", content.source_dir.path(), cause);
    fs::create_dir_all(folder.path()).map_err(failed)?;
    if let Some(path) = local_path(content).filter(|path| path.path().is_dir()) {
        disk::copy_tree(path.path(), folder.path(), disk::When::Always).map_err(failed)?;
        return Ok(folder.clone());
    }
    let file = fetch_file(cx, content)?;
    if content.switch("DOWNLOAD_NO_EXTRACT") == Some(true) {
        fs::copy(file.path(), folder.path().join(file_name(content).path())).map_err(failed)?;
        return Ok(folder.clone());
    }
    let keeps_times = content
        .switch("DOWNLOAD_EXTRACT_TIMESTAMP")
        .unwrap_or(content.policies.get(135) != PolicyState::New);
    let extract =
        Call::new("file").words("ARCHIVE_EXTRACT INPUT").arg(&file).arg("DESTINATION").arg(folder);
    extract.args((!keeps_times).then_some("TOUCH")).run(cx)?;
    let entries: Vec<_> = folder.path().read_dir().map_err(failed)?.flatten().collect();
    Ok(match &entries[..] {
        [only] if only.file_type().is_ok_and(|kind| kind.is_dir()) => only.path().into(),
        _ => folder.clone(),
    })
}

/// The file itself, with its hash checked.
pub fn fetch_file(cx: &mut Interpreter, content: &Content) -> Result<Value> {
    match local_path(content) {
        Some(path) => check_hash(cx, content, &path).map(|()| path),
        None => download(cx, content),
    }
}

fn expected_hash(content: &Content) -> Option<String> {
    let md5 = || content.options.value("URL_MD5").map(|hash| format!("MD5={hash}"));
    content.options.value("URL_HASH").map(Value::to_string).or_else(md5)
}

fn check_hash(cx: &mut Interpreter, content: &Content, file: &Value) -> Result<()> {
    let Some(hash) = expected_hash(content) else { return Ok(()) };
    let Some((algorithm, expected)) = hash.split_once('=') else {
        bail!("URL_HASH takes the form SHA256=…, not `{hash}`")
    };
    let actual = cx.in_scope(|cx| {
        Call::new("file").arg(algorithm).arg(file).arg("hash").run(cx).map(|()| cx.value("hash"))
    })?;
    if !actual.eq_ignore_ascii_case(expected.as_bytes()) {
        bail!(
            "the {algorithm} hash of {file} is {actual}, but {} expects {expected}",
            content.name
        );
    }
    Ok(())
}

/// Tries each URL in turn.
fn download(cx: &mut Interpreter, content: &Content) -> Result<Value> {
    let options = &content.options;
    let folder = paths::absolute(
        options.value("DOWNLOAD_DIR").unwrap_or(&content.work_dir),
        cx.binary_dir(),
    );
    let file = paths::absolute(&file_name(content), &folder);
    if expected_hash(content).is_some()
        && file.path().exists()
        && check_hash(cx, content, &file).is_ok()
    {
        return Ok(file);
    }
    let mut settings: Vec<Value> = Vec::new();
    for keyword in
        "TIMEOUT INACTIVITY_TIMEOUT TLS_VERSION TLS_VERIFY TLS_CAINFO NETRC NETRC_FILE".split(' ')
    {
        settings.extend(
            options.value(keyword).into_iter().flat_map(|value| [keyword.into(), value.clone()]),
        );
    }
    if let Some(user) = options.value("HTTP_USERNAME") {
        let password = options.value("HTTP_PASSWORD").cloned().unwrap_or_default();
        settings.extend(["USERPWD".into(), format!("{user}:{password}").into()]);
    }
    settings.extend(
        content.items("HTTP_HEADER").into_iter().flat_map(|header| ["HTTPHEADER".into(), header]),
    );
    let mut error = Error::new(format!("cannot download {}", content.name));
    for url in content.items("URL") {
        let call = Call::new("file")
            .arg("DOWNLOAD")
            .arg(&url)
            .arg(&file)
            .args(&settings)
            .words("STATUS status");
        let status = cx.in_scope(|cx| call.run(cx).map(|()| list::split(&cx.value("status"))))?;
        let outcome = match &status[..] {
            [code, ..] if code == "0" => {
                check_hash(cx, content, &file).map_err(|error| error.message.clone())
            }
            _ => Err(status.last().map(Value::to_string).unwrap_or_default()),
        };
        match outcome {
            Ok(()) => return Ok(file),
            Err(reason) => error = error.help(format!("{}: {reason}", without_login(&url.text()))),
        }
    }
    Err(error)
}

fn without_login(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let host_end = rest.find('/').unwrap_or(rest.len());
    format!("{scheme}://{}", &rest[rest[..host_end].rfind('@').map_or(0, |at| at + 1)..])
}
