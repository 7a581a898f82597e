//! Nothing is lost, written in the wrong place, or left running.

use std::fs;
use std::path::Path;

use tar::{EntryType, Header};

use super::interpreter;

/// Writes `archive.tar` from names, kinds and link targets, which are stored unchecked.
fn write_archive(folder: &Path, entries: &[(&str, EntryType, &str)]) {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, kind, target) in entries {
        let mut header = Header::new_ustar();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(*kind);
        header.set_mode(0o777);
        header.set_size(0);
        header.set_mtime(1);
        header.set_cksum();
        archive.append(&header, std::io::empty()).unwrap();
    }
    fs::write(folder.join("archive.tar"), archive.into_inner().unwrap()).unwrap();
}

#[test]
fn an_archive_stays_in_its_destination() {
    use EntryType::{Directory, Link, Regular, Symlink};
    let scratch = tempfile::tempdir().unwrap();
    let (folder, kept) = (scratch.path(), scratch.path().join("kept"));
    fs::write(&kept, "kept").unwrap();
    let state = || (fs::read(&kept).unwrap(), kept.metadata().unwrap().modified().unwrap());
    let before = state();
    for (entries, is_accepted) in [
        (vec![("../kept", Regular, "")], false),
        (vec![(kept.to_str().unwrap(), Regular, "")], false),
        (vec![("up", Symlink, ".."), ("up/kept", Regular, "")], false),
        (vec![("hard", Link, "../kept")], false),
        (vec![("up", Symlink, ".."), ("hard", Link, "up/kept")], false),
        (vec![("d", Directory, ""), ("d/x", Regular, ""), ("d", Symlink, "..")], false),
        (vec![("link", Symlink, "../kept"), ("link", Regular, "")], true),
        (vec![("up", Symlink, ".."), ("up", Directory, ""), ("up/kept", Regular, "")], true),
    ] {
        write_archive(folder, &entries);
        let script =
            "file(REMOVE_RECURSE out)\nfile(ARCHIVE_EXTRACT INPUT archive.tar DESTINATION out)";
        assert_eq!(
            interpreter(folder).evaluate(&script.into()).is_ok(),
            is_accepted,
            "{entries:?}"
        );
        assert_eq!(state(), before, "{entries:?}");
    }
}

#[test]
fn a_damaged_archive_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let mut cx = interpreter(folder.path());
    let numbers: String = (0..5000).map(|number| number.to_string()).collect();
    fs::write(folder.path().join("data"), numbers).unwrap();
    for method in ["None", "GZip", "BZip2", "XZ", "Zstd", "Deflate FORMAT zip", "LZMA FORMAT 7zip"]
    {
        cx.evaluate(
            &format!("file(ARCHIVE_CREATE OUTPUT a PATHS data COMPRESSION {method})").into(),
        )
        .unwrap();
        let whole = fs::read(folder.path().join("a")).unwrap();
        fs::write(folder.path().join("a"), &whole[..whole.len() / 2]).unwrap();
        assert!(
            cx.evaluate(&"file(ARCHIVE_EXTRACT INPUT a DESTINATION out)".into()).is_err(),
            "{method}"
        );
    }
}

#[test]
fn copies_and_links_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut cx = interpreter(folder.path());
    let script = "
        file(WRITE d/only first)
        file(CREATE_LINK d/only d/../d/only)
        file(CREATE_LINK d/only ./d/only SYMBOLIC RESULT ignored)
        execute_process(COMMAND touch -d @1000.1 d/only)
        file(COPY d DESTINATION d/inside)
        file(COPY d/only DESTINATION out)
        file(WRITE d/only again)
        execute_process(COMMAND touch -d @1000.2 d/only)
        file(COPY d/only DESTINATION out)
        file(READ d/inside/d/only inside)
        file(READ out/only copy)";
    cx.evaluate(&script.into()).unwrap();
    assert_eq!([cx.value("inside"), cx.value("copy")], ["first", "again"]);
}

#[test]
fn a_timeout_ends_what_the_program_started() {
    let folder = tempfile::tempdir().unwrap();
    let mut cx = interpreter(folder.path());
    // The lock is free again only when the grandchild that holds it is gone.
    let script = r#"
        while(NOT output)
          execute_process(COMMAND sh -c "flock lock sh -c 'echo held && sleep 600' & wait"
            TIMEOUT 0.2 OUTPUT_VARIABLE output)
        endwhile()
        execute_process(COMMAND flock --timeout 300 lock true RESULT_VARIABLE result)"#;
    cx.evaluate(&script.into()).unwrap();
    assert_eq!(cx.value("result"), "0");
}
