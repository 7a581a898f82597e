//! `file(LOCK)`. The locks are those of `fcntl`, which CMake itself takes.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;

use crate::commands::system::keywords::{Grammar, usage};
use crate::commands::system::places::cannot;
use crate::commands::text::whole_integer;
use crate::{Arg, Error, Interpreter, Result, Until, Value, bail, disk, paths};

/// The files that are locked. Closing one releases it.
#[derive(Default, Clone)]
struct Locks(Rc<RefCell<Vec<(Value, File)>>>);

/// Releases a lock when its function or file ends.
struct Guard(Locks, Value);

impl Locks {
    fn release(&self, path: &Value) {
        self.0.borrow_mut().retain(|(held, _)| held != path);
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.release(&self.1);
    }
}

pub fn lock(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [path, options @ ..] = args else { return Err(usage("file(LOCK <path> [<option>...])")) };
    let singles = &["GUARD", "RESULT_VARIABLE", "TIMEOUT"];
    let options =
        Grammar { flags: &["DIRECTORY", "RELEASE"], singles, lists: &[] }.parse_all(options)?;
    let guard = match options.value("GUARD").map(|guard| &guard[..]) {
        None | Some(b"PROCESS") => None,
        Some(b"FUNCTION") => Some(Until::FunctionEnds),
        Some(b"FILE") => Some(Until::FileEnds),
        Some(_) => bail!("GUARD takes FUNCTION, FILE or PROCESS"),
    };
    let timeout = options.value("TIMEOUT").map(|text| {
        let seconds = whole_integer(text).and_then(|seconds| u64::try_from(seconds).ok());
        seconds.ok_or_else(|| {
            Error::new(format!("TIMEOUT needs a whole number of seconds, not `{text}`"))
        })
    });
    let timeout = timeout.transpose()?.map(Duration::from_secs);
    let mut path = paths::absolute(path, cx.source_dir());
    if options.has("DIRECTORY") {
        path.push(b"/cmake.lock");
    }
    cx.note_written(path.path());
    let is_held = cx.state::<Locks>().0.borrow().iter().any(|(held, _)| *held == path);
    // Opening a file that we hold and closing it again would release it.
    let file = if is_held { None } else { Some(open(&path).map_err(cannot("create", &path))?) };
    let outcome = match file {
        _ if options.has("RELEASE") => {
            cx.state::<Locks>().release(&path);
            Ok(())
        }
        None => Err("File already locked".to_owned()),
        Some(file) => take(cx, &path, file, guard, timeout),
    };
    options
        .conclude(cx, "RESULT_VARIABLE", outcome, |reason| Error::io("lock", path.path(), reason))
}

fn open(path: &Value) -> io::Result<File> {
    disk::make_parent(path.path())?;
    File::options().append(true).create(true).open(path.path())
}

fn take(
    cx: &mut Interpreter,
    path: &Value,
    file: File,
    guard: Option<Until>,
    timeout: Option<Duration>,
) -> Result<(), String> {
    cx.flush();
    let start = Instant::now();
    let operation = match timeout {
        Some(_) => FlockOperation::NonBlockingLockExclusive,
        None => FlockOperation::LockExclusive,
    };
    loop {
        match fcntl_lock(&file, operation) {
            Ok(()) => break,
            Err(Errno::AGAIN | Errno::ACCESS) if Some(start.elapsed()) >= timeout => {
                return Err("Timeout reached".to_owned());
            }
            Err(Errno::AGAIN | Errno::ACCESS | Errno::INTR) => {
                std::thread::sleep(Duration::from_millis(20))
            }
            Err(cause) => return Err(disk::reason(&cause.into())),
        }
    }
    let locks = cx.state::<Locks>().clone();
    locks.0.borrow_mut().push((path.clone(), file));
    if guard.is_some_and(|until| !cx.keep_until(until, Box::new(Guard(locks, path.clone())))) {
        return Err("'GUARD FUNCTION' not used in function definition".to_owned());
    }
    Ok(())
}
