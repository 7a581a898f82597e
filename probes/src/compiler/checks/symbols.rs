//! What an object file asks of a link, and what it brings to one.

use object::{File, Object, ObjectSection, ObjectSymbol};

pub struct Symbols {
    pub undefined: Vec<String>,
    /// Whether it defines anything that another object could use, weak symbols aside.
    pub defines_any: bool,
}

impl Symbols {
    /// `None` for an object that is compiled at link time.
    pub fn of(bytes: &[u8]) -> Option<Symbols> {
        let file = File::parse(bytes).ok()?;
        if file
            .sections()
            .any(|section| section.name().is_ok_and(|name| name.starts_with(".gnu.lto_")))
        {
            return None;
        }
        let undefined = file.symbols().filter(ObjectSymbol::is_undefined);
        Some(Symbols {
            undefined: undefined
                .filter_map(|symbol| symbol.name().ok().map(str::to_owned))
                .collect(),
            defines_any: file
                .symbols()
                .any(|own| own.is_global() && !own.is_undefined() && !own.is_weak()),
        })
    }
}
