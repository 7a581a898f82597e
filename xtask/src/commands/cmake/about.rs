//! What `cmake` says of itself.

use offconf_cmake::{VERSION, tool};
use serde_json::json;

use crate::error::{Error, Result};

pub const USAGE: &str = "\
Usage

  cmake [options] <source folder or build directory>
  cmake [options] -S <source folder> -B <build directory>
  cmake --build <dir> [options] [-- <options for Ninja>]
  cmake --install <dir> [options]
  cmake --workflow <preset> [--fresh]
  cmake [-D <name>=<value>]... -P <script>
  cmake -E <command> [arguments]

This is offconf, which stands in for CMake.

Options for configuring
  -D <name>[:<type>]=<value>   Set an entry of the cache.
  -U <glob>                    Remove entries of the cache.
  -C <script>                  Fill the cache from a script.
  -G <generator>               Choose one of the generators below.
  --toolchain <file>           Set CMAKE_TOOLCHAIN_FILE.
  --install-prefix <dir>       Set CMAKE_INSTALL_PREFIX.
  --fresh                      Forget the cache first.
  --preset <name>, --presets-file <file>, --list-presets[=<type>]
  -L[A][H], -LR[A][H] <regex>  List the cache; A adds advanced entries, and H their help.
  -N                           Only read the cache.
  --graphviz=<file>            Draw the targets and what they link.
  -W[no-][error=]<kind>        Choose what a kind of warning does.
  --log-level=<level>, --log-context
  --trace, --trace-expand, --trace-source=<file>, --trace-format=<format>, --trace-redirect=<file>
  --debug-find, --debug-find-pkg=<names>, --debug-find-var=<names>
  --profiling-format=google-trace, --profiling-output=<file>
  --compile-no-warning-as-error, --link-no-warning-as-error
  --node <file>                Build for the run node that `offconf probe -o` described.
  --from cmake                 Run CMakeLists.txt where there is an offload.toml too.
  --version[=json-v1], --help

Options for --build
  -t, --target <name>...       Build these instead of `all`.
  -j, --parallel [<jobs>]      Run this many commands at once.
  --clean-first, -v, --verbose, --config <type>
  --preset <name>, --presets-file <file>, --list-presets

Options for --install
  --prefix <dir>, --component <name>..., --strip, --config <type>
  --default-directory-permissions <u=rwx,g=rx,o=rx>

Generators

The following generators are available on this platform (* marks default):
* Ninja                        = Writes build.ninja.
  Unix Makefiles               = Also writes a Makefile that runs Ninja.
";

/// Nothing after the first line has a number in it, since scripts search all of it for one.
pub fn version(format: Option<&str>) -> Result<String> {
    match format {
        None => {
            Ok(format!("cmake version {VERSION}\n\nThis is offconf, which stands in for CMake.\n"))
        }
        Some("json-v1") => {
            let description = json!({
                "dependencies": [],
                "program": { "name": "cmake", "version": tool::version() },
                "version": { "major": 1, "minor": 0 },
            });
            Ok(format!("{description:#}\n"))
        }
        Some(other) => Err(Error::usage(format!("--version has no format `{other}`"))),
    }
}
