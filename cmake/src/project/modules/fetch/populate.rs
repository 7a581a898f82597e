//! Fills a source folder, or brings it up to date. What it holds is replaced only once the new
//! content is whole, and only if an earlier run put it there.

use std::fs;

use sha2::{Digest, Sha256};

use super::archive;
use super::content::{Content, SIGNATURE};
use super::git::Git;
use crate::project::modules::calling::write;
use crate::{Error, Interpreter, Result, Value, bail, disk, list, paths};

pub fn populate(cx: &mut Interpreter, content: &Content, is_disconnected: bool) -> Result<()> {
    let (options, source) = (&content.options, &content.source_dir);
    SIGNATURE.refuse_loose("FetchContent", options)?;
    if let Some(keyword) =
        ["SVN_REPOSITORY", "HG_REPOSITORY", "CVS_REPOSITORY"].into_iter().find(|it| options.has(it))
    {
        bail!("offconf does not support {keyword}");
    }
    for folder in [&content.binary_dir, &paths::folder(source)] {
        fs::create_dir_all(folder.path())
            .map_err(|cause| Error::io("make", folder.path(), cause))?;
    }
    let is_git = options.value("GIT_REPOSITORY").is_some() && !options.has("DOWNLOAD_COMMAND");
    let record = paths::absolute(b"populated.txt", &content.work_dir);
    let recorded = fs::read_to_string(record.path()).unwrap_or_default();
    // The record names the folder only if we made it, since that allows us to replace it.
    let is_fetched =
        !options.has("DOWNLOAD_COMMAND") && (is_git || !content.items("URL").is_empty());
    let claim = if is_fetched { format!("{source}\n") } else { "\n".to_owned() };
    let wanted = format!("{claim}{}\n", fingerprint(cx, content));
    // Without its `.git`, git would work on the repository around the folder.
    let is_current =
        recorded == wanted && source.path().join(if is_git { ".git" } else { "" }).exists();
    let downloaded = paths::absolute(&archive::file_name(content), source);
    if !is_current {
        download(cx, content, recorded.starts_with(&claim))?;
        // Until the patch has worked, the folder is ours but holds nothing that counts.
        write(cx, &record, &claim)?;
    }
    let is_disconnected = content.switch("UPDATE_DISCONNECTED").unwrap_or(is_disconnected);
    if options.has("UPDATE_COMMAND") {
        if !is_disconnected {
            content.run_step(cx, "UPDATE_COMMAND", source, &downloaded)?;
        }
    } else if is_git && is_current {
        Git::new(cx, content)?.update(cx, is_disconnected)?;
    }
    if !is_current {
        content.run_step(cx, "PATCH_COMMAND", source, &downloaded)?;
        write(cx, &record, &wanted)?;
    }
    Ok(())
}

/// Changes when the content must be fetched anew. A clone can move to another tag, unless it is patched.
fn fingerprint(cx: &Interpreter, content: &Content) -> String {
    let keywords = "URL URL_HASH URL_MD5 DOWNLOAD_NAME DOWNLOAD_NO_EXTRACT DOWNLOAD_COMMAND \
        GIT_REPOSITORY GIT_REMOTE_NAME GIT_SUBMODULES GIT_CONFIG PATCH_COMMAND";
    let mut parts: Vec<Value> =
        keywords.split_whitespace().map(|it| list::join(content.items(it))).collect();
    if !content.items("PATCH_COMMAND").is_empty() || content.options.has("UPDATE_COMMAND") {
        parts.extend(content.items("GIT_TAG"));
    }
    if let Some(path) = archive::local_path(content) {
        cx.consult(path.path());
        let changed = path.path().metadata().and_then(|it| it.modified());
        parts.push(format!("{:?}", changed.ok()).into());
    }
    hex::encode(Sha256::digest(list::join_with(parts, b"\n")))
}

fn download(cx: &mut Interpreter, content: &Content, is_ours: bool) -> Result<()> {
    let (options, source) = (&content.options, &content.source_dir);
    let failed = |cause| Error::io("fill", source.path(), cause);
    if options.has("DOWNLOAD_COMMAND") {
        fs::create_dir_all(source.path()).map_err(failed)?;
        content.run_step(cx, "DOWNLOAD_COMMAND", &paths::folder(source), &Value::EMPTY)?;
        return Ok(());
    }
    let has_files = source.path().read_dir().is_ok_and(|mut entries| entries.next().is_some());
    let is_git = options.value("GIT_REPOSITORY").is_some();
    if !is_git && content.items("URL").is_empty() {
        if !has_files {
            bail!(
                "{} has no URL, GIT_REPOSITORY or DOWNLOAD_COMMAND, and {source} holds nothing",
                content.name
            );
        }
        return Ok(());
    }
    if [cx.source_dir(), cx.binary_dir()]
        .iter()
        .any(|folder| folder.path().starts_with(source.path()))
    {
        bail!(
            "the SOURCE_DIR of {}, {source}, holds the project, and cannot be replaced",
            content.name
        );
    }
    let staging = tempfile::Builder::new()
        .prefix(".fetching-")
        .tempdir_in(paths::folder(source).path())
        .map_err(failed)?;
    let mut fresh = Value::from(staging.path().join("content"));
    if is_git {
        Git::new(cx, content)?.clone_into(cx, &fresh)?;
    } else {
        fresh = archive::fetch_into(cx, content, &fresh)?;
    }
    if has_files && !is_ours {
        let mut names = (1..).map(|number| Value::from(format!("{source}.old{number}")));
        let aside = names.find(|name| !disk::is_taken(name.path())).unwrap_or_default();
        fs::rename(source.path(), aside.path()).map_err(failed)?;
        cx.warn(format!(
            "{source} held files that this build did not fetch.  They are now in {aside}."
        ));
    } else if disk::is_taken(source.path()) {
        fs::rename(source.path(), staging.path().join("replaced")).map_err(failed)?;
    }
    fs::rename(fresh.path(), source.path()).map_err(failed)?;
    Ok(())
}
