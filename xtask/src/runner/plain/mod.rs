//! Plain tests: commands with CTest's properties, from `add_test` or a manifest's `[tests]`.

// Each module imports only from those above it.
mod test;

mod options;
mod suite;

mod gpu_code;
mod history;
mod order;
mod test_files;

mod child;
mod descendants;
mod verdict;

mod devices;
mod launch;
mod resources;

mod schedule;

mod local;
mod remote;

pub use self::child::{Ending, Job};
pub use self::gpu_code::{find_gpu_code, library_folders};
pub use self::history::{History, TEMPORARY};
pub use self::launch::locate;
pub use self::local::{Request, run};
pub use self::options::{Options, PlanHead};
pub use self::order::{FixtureLimits, with_fixtures};
pub use self::remote::{run_elsewhere, run_shard, targets};
pub use self::schedule::{Listener, Repeat, Rules, Scheduler, Until};
pub use self::suite::Suite;
pub use self::test::SUITE;
pub use self::test::{Needs, Test};
pub use self::test_files::{has_test_file, read};
pub use self::verdict::{Outcome, Status};
