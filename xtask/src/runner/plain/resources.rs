//! CTest's resource allocation: `RESOURCE_GROUPS`, met from a resource specification file.

use std::collections::BTreeMap;

use camino::Utf8Path;
use itertools::Itertools;
use offconf_cmake::process::environment::Changes;
use serde::Deserialize;

use crate::error::{Error, Result};

/// By type, such as `gpus`.
pub struct Resources(BTreeMap<String, Vec<Resource>>);

#[derive(Clone, Deserialize)]
struct Resource {
    id: String,
    #[serde(default = "one")]
    slots: u64,
    #[serde(skip)]
    taken: u64,
}

/// What a test asks for.
pub struct Demand {
    groups: usize,
    parts: Vec<Part>,
}

/// Slots of one resource.
struct Part {
    group: usize,
    kind: String,
    slots: u64,
    /// Its position among those of its kind, once it is chosen.
    resource: usize,
}

fn one() -> u64 {
    1
}

impl Demand {
    /// From a list such as `2,gpus:2;gpus:4,chips:1`.
    pub fn parse(text: &str) -> Result<Demand, String> {
        let wrong = || format!("`{text}` is not a list of resource groups");
        let mut demand = Demand { groups: 0, parts: Vec::new() };
        for group in text.split(';').filter(|group| !group.is_empty()) {
            let mut words = group.split(',').filter(|word| !word.is_empty()).peekable();
            let count = words.next_if(|word| !word.contains(':')).map_or(Ok(1), str::parse::<u16>);
            let needs = words.map(|word| {
                let (kind, slots) = word.split_once(':')?;
                Some((kind, slots.parse().ok()?))
            });
            let needs = needs.collect::<Option<Vec<_>>>().ok_or_else(wrong)?;
            for _ in 0..count.map_err(|_| wrong())? {
                for &(kind, slots) in &needs {
                    let (group, kind) = (demand.groups, kind.to_owned());
                    demand.parts.push(Part { group, kind, slots, resource: 0 });
                }
                demand.groups += 1;
            }
        }
        // The largest are the hardest to place.
        demand.parts.sort_by_key(|part| std::cmp::Reverse(part.slots));
        Ok(demand)
    }
}

impl Resources {
    pub fn load(path: &Utf8Path) -> Result<Resources> {
        #[derive(Deserialize)]
        struct Specification {
            version: BTreeMap<String, u64>,
            local: [BTreeMap<String, Vec<Resource>>; 1],
        }
        let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, error))?;
        let Specification { version, local: [local] } =
            serde_json::from_slice(&bytes).map_err(|error| Error::io("read", path, error))?;
        if (version.get("major"), version.get("minor")) != (Some(&1), Some(&0)) {
            return Err(Error::new(format!("{path} is not of version 1.0")));
        }
        Ok(Resources(local))
    }

    /// Whether the demand could be met if no other test ran.
    pub fn could_meet(&self, demand: &mut Demand) -> bool {
        let mut idle = Resources(self.0.clone());
        idle.0.values_mut().flatten().for_each(|resource| resource.taken = 0);
        idle.take(demand)
    }

    /// Takes all that is asked for, or else nothing.
    pub fn take(&mut self, demand: &mut Demand) -> bool {
        self.place(&mut demand.parts)
    }

    fn place(&mut self, parts: &mut [Part]) -> bool {
        let Some((part, rest)) = parts.split_first_mut() else { return true };
        let all = self.0.get(&part.kind).into_iter().flatten();
        let free = all.map(|resource| resource.slots - resource.taken).enumerate();
        // Two with the same room would lead to the same end.
        let roomiest = free.sorted_by_key(|(_, free)| std::cmp::Reverse(*free));
        for (at, free) in roomiest.dedup_by(|a, b| a.1 == b.1) {
            if free < part.slots {
                break;
            }
            part.resource = at;
            self.change(part, |taken| taken + part.slots);
            if self.place(rest) {
                return true;
            }
            self.change(part, |taken| taken - part.slots);
        }
        false
    }

    pub fn give_back(&mut self, demand: &Demand) {
        demand.parts.iter().for_each(|part| self.change(part, |taken| taken - part.slots));
    }

    fn change(&mut self, part: &Part, change: impl Fn(u64) -> u64) {
        if let Some(all) = self.0.get_mut(&part.kind) {
            all[part.resource].taken = change(all[part.resource].taken);
        }
    }

    /// Tells a test what it was given.
    pub fn describe(&self, demand: &Demand, variables: &mut Changes) {
        let mut put = |name: String, value: String| {
            variables.put(format!("CTEST_RESOURCE_GROUP_{name}={value}").as_bytes());
        };
        put("COUNT".to_owned(), demand.groups.to_string());
        for group in 0..demand.groups {
            let mut kinds = BTreeMap::<_, Vec<_>>::new();
            for part in demand.parts.iter().filter(|part| part.group == group) {
                let id = &self.0[&part.kind][part.resource].id;
                kinds.entry(&part.kind).or_default().push(format!("id:{id},slots:{}", part.slots));
            }
            put(group.to_string(), kinds.keys().join(","));
            for (kind, given) in kinds {
                put(format!("{group}_{}", kind.to_uppercase()), given.join(";"));
            }
        }
    }
}
