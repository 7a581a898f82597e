//! Choosing among the build types that an imported target was made for.

use super::target::{Target, TargetKind};
use crate::list;
use crate::value::Value;

impl Target {
    /// A property such as `IMPORTED_LOCATION`, for the imported build type that serves this one.
    pub fn imported(&self, property: &str, build_type: &[u8]) -> Option<Value> {
        let suffix = self.imported_suffix(build_type)?;
        let own = self.properties.get(format!("{property}{suffix}"));
        // Under the old rule a build type that has a file to link does not borrow a location.
        let has_file = || self.properties.has(format!("IMPORTED_IMPLIB{suffix}"));
        if own.is_some() || property == "IMPORTED_LOCATION" && !self.is_new(200) && has_file() {
            return own;
        }
        self.properties.get(property)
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
        let has_file = |suffix: &str| {
            let names = [location, "IMPORTED_IMPLIB"];
            names.iter().any(|name| self.properties.has(format!("{name}{suffix}")))
        };
        let is_interface = self.kind == TargetKind::Interface;
        let mapped = suffixes(&format!("MAP_IMPORTED_CONFIG{wanted}"));
        let offered = suffixes("IMPORTED_CONFIGURATIONS");
        let mut candidates = if mapped.is_empty() { vec![wanted] } else { mapped.clone() };
        let found = if !self.is_new(200) {
            let last = offered.last().filter(|_| is_interface && mapped.is_empty()).cloned();
            if mapped.is_empty() {
                candidates.push(String::new());
                candidates.extend(offered);
            }
            candidates.into_iter().find(|suffix| has_file(suffix)).or(last)
        } else if offered.is_empty() {
            candidates.into_iter().find(|suffix| is_interface || has_file(suffix) || has_file(""))
        } else {
            let first = offered.first().filter(|_| mapped.is_empty()).cloned();
            candidates.into_iter().find(|suffix| offered.contains(suffix)).or(first)
        };
        // An interface library needs no file.
        found.or(is_interface.then(String::new))
    }
}
