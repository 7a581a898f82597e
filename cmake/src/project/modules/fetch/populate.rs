//! Fills a source folder, or brings it up to date. What it holds is replaced only once the new
//! content is whole, and only if an earlier run put it there.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::archive;
use super::content::{Content, SIGNATURE};
use super::git::Git;
use crate::project::modules::calling::write;
use crate::{Error, Interpreter, Result, Value, bail, disk, list, paths};

/// What the source folder was filled with.
struct Record {
    path: Value,
    /// Names the folder only if we make it, since that allows us to replace it.
    claim: String,
    wanted: String,
    is_ours: bool,
    is_current: bool,
}

impl Record {
    fn read(cx: &Interpreter, content: &Content) -> Record {
        let (source, is_git) = (&content.source_dir, content.is_git());
        let path = paths::absolute(b"populated.txt", &content.work_dir);
        let recorded = fs::read_to_string(path.path()).unwrap_or_default();
        let is_fetched = !content.options.has("DOWNLOAD_COMMAND")
            && (is_git || !content.items("URL").is_empty());
        let claim = if is_fetched { format!("{source}\n") } else { "\n".to_owned() };
        let wanted = format!("{claim}{}\n", fingerprint(cx, content));
        // Without its `.git`, git would work on the repository around the folder.
        let is_current =
            recorded == wanted && source.path().join(if is_git { ".git" } else { "" }).exists();
        Record { path, is_ours: recorded.starts_with(&claim), claim, wanted, is_current }
    }
}

pub fn populate(cx: &mut Interpreter, content: &Content, is_disconnected: bool) -> Result<()> {
    let (options, source, is_git) = (&content.options, &content.source_dir, content.is_git());
    SIGNATURE.refuse_loose("FetchContent", options)?;
    refuse_other_tools(content)?;
    make_folders(content)?;
    let Record { path: record, claim, wanted, is_ours, is_current } = Record::read(cx, content);
    let downloaded = paths::absolute(&archive::file_name(content), source);
    if !is_current {
        download(cx, content, is_ours)?;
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

/// ExternalProject's download step. An archive is unpacked anew, since its patch step comes again.
pub fn fill_for_build(cx: &mut Interpreter, content: &Content) -> Result<()> {
    let record = Record::read(cx, content);
    if record.is_current && content.is_git() {
        return Ok(());
    }
    download(cx, content, record.is_ours)?;
    // The binary folder may have been in the one that was replaced.
    make_folders(content)?;
    write(cx, &record.path, &record.wanted)
}

pub fn refuse_other_tools(content: &Content) -> Result<()> {
    let keywords = ["SVN_REPOSITORY", "HG_REPOSITORY", "CVS_REPOSITORY"];
    match keywords.into_iter().find(|it| content.options.value(it).is_some()) {
        Some(keyword) => bail!("offconf does not support {keyword}"),
        None => Ok(()),
    }
}

pub fn refuse_replacing_project(cx: &Interpreter, content: &Content) -> Result<()> {
    let (name, source) = (&content.name, &content.source_dir);
    if [cx.source_dir(), cx.binary_dir()].iter().any(|it| it.path().starts_with(source.path())) {
        bail!("the SOURCE_DIR of {name}, {source}, holds the project, and cannot be replaced");
    }
    Ok(())
}

fn make_folders(content: &Content) -> Result<()> {
    for folder in [&content.binary_dir, &paths::folder(&content.source_dir)] {
        fs::create_dir_all(folder.path())
            .map_err(|cause| Error::io("make", folder.path(), cause))?;
    }
    Ok(())
}

/// At any depth. Empty folders are no one's work.
fn holds_files(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .any(|entry| !entry.file_type().is_ok_and(|it| it.is_dir()) || holds_files(&entry.path()))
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
    let (has_files, is_git) = (holds_files(source.path()), content.is_git());
    if !is_git && content.items("URL").is_empty() {
        if !has_files {
            bail!(
                "{} has no URL, GIT_REPOSITORY or DOWNLOAD_COMMAND, and {source} holds nothing",
                content.name
            );
        }
        return Ok(());
    }
    refuse_replacing_project(cx, content)?;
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
