//! The architectures of a GPU language, where `-Darch` and the run nodes have a say.

use super::machine::Gpus;
use super::state::{self, Describer};
use crate::{CacheType, Error, Result, Value, list};

const ARCHITECTURES: &str = "CMAKE_@_ARCHITECTURES";

/// Fills them in with what the user asked of us, unless they are set.
pub fn choose(to: &mut Describer, gpus: Gpus) -> Result<()> {
    let name = to.name(ARCHITECTURES);
    match to.cx.get(&name) {
        Some(given) if given.is_empty() => {
            let error = Error::new(format!("{name} is set, but empty"));
            Err(error.help("list architectures, give OFF for no flags, or leave it unset"))
        }
        Some(_) => Ok(()),
        None => {
            let wanted = list::join(state::machine(to.cx)?.wanted_architectures(gpus)?);
            if !wanted.is_empty() {
                state::note(to.cx, format!("{name} is {wanted}, from -Darch or the run nodes"));
                default_to(to, wanted);
            }
            Ok(())
        }
    }
}

/// Gives them this value if they have none. The next run works it out again.
pub fn default_to(to: &mut Describer, architectures: impl Into<Value>) {
    let name = to.name(ARCHITECTURES);
    if to.cx.get(&name).is_none() {
        to.cx.set_cache(&name, architectures, CacheType::String, to.name("@ architectures"));
        state::mark_probed(to.cx, name);
    }
}

/// The GPUs that `native` stands for. If the user named them, the generator spells them out, where
/// the compiler would look at this machine.
pub fn native(to: &mut Describer, gpus: Gpus) -> Result<Vec<String>> {
    let machine = state::machine(to.cx)?;
    let native = machine.native_architectures(gpus)?;
    let is_given = !native.is_empty() && !machine.wanted_architectures(gpus)?.is_empty();
    to.set("_CMAKE_@_NATIVE_IS_GIVEN", is_given);
    Ok(native)
}
