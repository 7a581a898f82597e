//! C and C++ compilers: what they are, and what they can compile.

pub mod checks;
pub mod cross;
mod diagnostics;
mod identify;
pub mod names;

use std::sync::atomic::{AtomicUsize, Ordering};

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

pub use self::identify::{Invocation, identify};
use crate::{Result, Triple, Version};

/// Login nodes have many CPUs, and many users.
const MOST_JOBS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Gcc,
    Clang,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Dialect {
    C,
    Cxx,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Compiler {
    /// The program that is started, which may be a wrapper such as ccache.
    pub path: Utf8PathBuf,
    /// Arguments that came with the name, as in `CC="ccache gcc -m64"`, and those for the target.
    pub args: Vec<String>,
    pub family: Family,
    pub version: Version,
    /// What it builds for, given its flags.
    pub triple: Triple,
    /// The gcc or clang behind any wrapper.
    pub driver: Utf8PathBuf,
    /// The programs that the driver starts.
    pub backend: Option<Utf8PathBuf>,
    pub assembler: Option<Utf8PathBuf>,
    pub linker: Option<Utf8PathBuf>,
    pub sysroot: Option<Utf8PathBuf>,
    /// Where it looks, in order. Folders that flags add are included.
    pub include_dirs: Vec<Utf8PathBuf>,
    pub library_dirs: Vec<Utf8PathBuf>,
}

impl Dialect {
    /// As `-x` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::C => "c",
            Dialect::Cxx => "c++",
        }
    }
}

impl Compiler {
    /// The start of every command line.
    pub fn words(&self) -> Vec<String> {
        [self.path.to_string()].into_iter().chain(self.args.iter().cloned()).collect()
    }
}

/// Does `work` on every item, on as many threads as there are CPUs, and keeps their order. After
/// an error no further item is started.
fn each<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return done };
            let result = work(item);
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            done.push((index, result));
        }
    };
    let threads = match items.len() {
        few @ 0..=2 => few,
        many => {
            std::thread::available_parallelism().map_or(1, usize::from).min(MOST_JOBS).min(many)
        }
    };
    let mut done = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
        let mut done = worker();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
