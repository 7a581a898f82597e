//! Choosing among the build types that an imported target was made for.

use super::target::{Target, TargetKind};
use crate::list;
use crate::value::Value;

impl Target {
    /// A property such as `IMPORTED_LOCATION`, for the imported build type that serves this one.
    pub fn imported(&self, property: &str, build_type: &[u8]) -> Option<Value> {
        let suffix = self.imported_suffix(build_type)?;
        self.properties.get(format!("{property}{suffix}")).or_else(|| self.properties.get(property))
    }

    /// What ends the names of those properties: `_RELEASE`, say, or nothing.
    pub fn imported_suffix(&self, build_type: &[u8]) -> Option<String> {
        let location = match self.kind {
            TargetKind::Interface => "IMPORTED_LIBNAME",
            TargetKind::Object => "IMPORTED_OBJECTS",
            _ => "IMPORTED_LOCATION",
        };
        let suffix = |name: &[u8]| match name {
            [] => String::new(),
            _ => format!("_{}", String::from_utf8_lossy(name).to_uppercase()),
        };
        let suffixes = |property: &str| {
            let names = self.properties.get(property).unwrap_or_default();
            list::all_items(&names).map(|name| suffix(&name)).collect::<Vec<_>>()
        };
        let wanted = suffix(if build_type.is_empty() { b"NOCONFIG" } else { build_type });
        let mut candidates = suffixes(&format!("MAP_IMPORTED_CONFIG{wanted}"));
        if candidates.is_empty() {
            candidates = vec![wanted, String::new()];
            candidates.extend(suffixes("IMPORTED_CONFIGURATIONS"));
        }
        let found = candidates.into_iter().find(|suffix| {
            [location, "IMPORTED_IMPLIB"]
                .iter()
                .any(|name| self.properties.has(format!("{name}{suffix}")))
        });
        // An interface library needs no file.
        found.or((self.kind == TargetKind::Interface).then(String::new))
    }
}
