//! The script that every build command starts with.

pub mod notes;

use std::fmt::Write;

use offconf_probes::host::{Seen, TOOL_VARIABLES, Trail};

use super::shell::quote;
use crate::plan::Plan;

pub const PATH: &str = ".offconf/env.sh";

/// Restores the variables that the tools had at configure time, so any shell builds alike. On
/// another node it first checks that the tools are the same ones.
pub fn script(plan: &Plan, machine: &Trail, host_name: &str) -> String {
    let mut text = String::from("# Written by offconf. Every build command starts here.\n");
    for name in TOOL_VARIABLES {
        let _ = match machine.vars.get(*name) {
            _ if *name == "PATH" => writeln!(text, "export PATH={}", quote(&search_path(machine))),
            Some(Some(value)) => writeln!(text, "export {name}={}", quote(value)),
            _ => writeln!(text, "unset {name}"),
        };
    }
    let _ = write!(
        text,
        r#"offconf_host={}
offconf_same() {{
  [ "$(stat -L -c '%s %Y' "$1" 2>/dev/null)" = "$2" ] && return
  echo "error: $1 is missing here, or differs from the one on $offconf_host, where this build was configured" >&2
  echo "help: build there, or run \`offconf configure\` here" >&2
  exit 1
}}
read -r offconf_here </proc/sys/kernel/hostname || offconf_here=$(uname -n)
if [ "$offconf_here" != "$offconf_host" ]; then
  :
"#,
        quote(host_name)
    );
    for tool in plan.graph.tools() {
        if let Some(stamp) = machine.paths.get(tool).and_then(Seen::stamp) {
            let (size, time) = (stamp.size, stamp.modified_seconds());
            let _ = writeln!(text, "  offconf_same {} '{size} {time}'", quote(tool));
        }
    }
    text + "fi\n" + &notes::functions()
}

/// The recorded PATH without relative entries, and then the folders of `rm`, `touch` and the like.
fn search_path(machine: &Trail) -> String {
    let recorded = machine.vars.get("PATH").and_then(Option::as_deref).unwrap_or_default();
    let folders = recorded.split(':').filter(|folder| folder.starts_with('/'));
    folders.chain(["/usr/bin", "/bin"]).collect::<Vec<_>>().join(":")
}
