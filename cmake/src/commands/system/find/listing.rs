//! The names in a folder, which are read again whenever the folder has changed.

use std::os::unix::fs::MetadataExt;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use crate::{Interpreter, Value};

/// The device, the inode, and the time of the last change.
type Stamp = (u64, u64, i64, i64);

#[derive(Default)]
struct Listings(FxHashMap<Value, (Stamp, Rc<[Value]>)>);

/// A folder that changed more recently than this may change again without a new time.
const SETTLED: Duration = Duration::from_secs(3);

/// The names that may be folders: plain files are left out. They are in the order of the disk.
pub fn subfolders(cx: &mut Interpreter, folder: &Value) -> Rc<[Value]> {
    cx.consult(folder.path());
    let Ok(metadata) = folder.path().metadata() else { return Rc::default() };
    let stamp = (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
    let listings = &mut cx.state::<Listings>().0;
    if let Some((_, names)) = listings.get(folder).filter(|(known, _)| *known == stamp) {
        return names.clone();
    }
    let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(metadata.ctime().max(0) as u64);
    let is_settled = changed.elapsed().is_ok_and(|age| age > SETTLED);
    let entries = folder.path().read_dir().into_iter().flatten().flatten();
    let entries = entries.filter(|entry| !entry.file_type().is_ok_and(|kind| kind.is_file()));
    let names: Rc<[Value]> = entries.map(|entry| entry.file_name().as_os_str().into()).collect();
    if is_settled {
        listings.insert(folder.clone(), (stamp, names.clone()));
    }
    names
}

/// Only a folder's absence is recorded here: the caller records what it takes from one.
pub fn is_folder(cx: &Interpreter, path: &Value) -> bool {
    let is_folder = path.path().is_dir();
    if !is_folder {
        cx.consult(path.path());
    }
    is_folder
}
