//! What a Python interpreter says about itself.

use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::project::modules::calling::{ask, program};
use crate::{Interpreter, Value};

/// Prints lines of `NAME=value`, under Python 2 as well.
const QUESTIONS: &str = r#"
import sys, sysconfig
def say(name, value): sys.stdout.write("%s=%s\n" % (name, value))
say("VERSION", "%d.%d.%d" % tuple(sys.version_info[:3]))
for name, part in zip(("MAJOR", "MINOR", "PATCH"), sys.version_info): say("VERSION_" + name, part)
for name, path in ("STDLIB", "stdlib"), ("STDARCH", "platstdlib"), ("SITELIB", "purelib"), ("SITEARCH", "platlib"):
    say(name, sysconfig.get_path(path))
say("SOABI", sysconfig.get_config_var("SOABI") or "")
is_free = sysconfig.get_config_var("Py_GIL_DISABLED")
say("FREE_THREADED", "ON" if is_free else "OFF")
say("SOSABI", "abi3t" if is_free else "abi3")
setting = lambda name: sysconfig.get_config_var(name) or ""
say("_INCLUDE", sysconfig.get_path("include"))
say("_LIBRARY", "libpython" + (setting("LDVERSION") or setting("VERSION")))
base = getattr(sys, "base_prefix", sys.prefix)
say("_LIBRARY_FOLDERS", ";".join([base + ("/lib/" + setting("MULTIARCH")).rstrip("/"), base + "/lib", setting("LIBDIR"), setting("LIBPL")]))
say("_NEEDED", ";".join((setting("LIBS") + " " + setting("SYSLIBS")).split()))
say("_EXPORTING", "SHELL:" + setting("LINKFORSHARED"))
about = sys.version + sys.copyright
makers = ("PyPy", "PyPy"), ("Anaconda", "Anaconda"), ("Enthought", "Canopy"), ("ActiveState", "ActivePython")
say("INTERPRETER_ID", ([name for word, name in makers if word in about] + ["Python"])[0])
"#;

/// The endings of the result variables, with their values. One that starts with `_` is only for us.
pub struct Facts(pub Vec<(Value, Value)>);

/// Each path is asked once in a run, since an interpreter is slow to start.
#[derive(Default)]
struct Asked(FxHashMap<Value, Option<Rc<Facts>>>);

impl Facts {
    /// Returns `None` for a program that does not work.
    pub fn of(cx: &mut Interpreter, path: &Value) -> Option<Rc<Facts>> {
        if let Some(known) = cx.state::<Asked>().0.get(path) {
            return known.clone();
        }
        // A shim may lead to another interpreter with no change to its file.
        cx.mark_volatile();
        let mut command = program(cx, path);
        command.args(["-c", QUESTIONS]);
        let answer = ask(command);
        let pairs = answer.output.lines().filter_map(|line| line.split_once_str("="));
        let facts = Facts(pairs.map(|(name, value)| (name.into(), value.into())).collect());
        let facts = (answer.succeeded && !facts.get("VERSION").is_empty()).then(|| Rc::new(facts));
        cx.state::<Asked>().0.insert(path.clone(), facts.clone());
        facts
    }

    pub fn get(&self, name: &str) -> Value {
        self.0
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.clone())
            .unwrap_or_default()
    }
}
