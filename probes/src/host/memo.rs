//! Answers that cost a process, kept for as long as their trail holds.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Host, Result, Trail, lock};

#[derive(Debug, Default)]
pub struct Memo {
    earlier: Mutex<BTreeMap<String, Entry>>,
    current: Mutex<BTreeMap<String, Entry>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    answer: serde_json::Value,
    trail: Trail,
    log: String,
}

impl Memo {
    /// Reads what [`Memo::to_bytes`] wrote. Damaged input gives an empty memo.
    pub fn from_bytes(bytes: &[u8]) -> Memo {
        let earlier = Mutex::new(serde_json::from_slice(bytes).unwrap_or_default());
        Memo { earlier, current: Mutex::default() }
    }

    /// The answers that this run used.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(&*lock(&self.current)).unwrap_or_default()
    }
}

impl Host {
    /// The answer of `probe`, from the memo if nothing that it looked at has changed. `key` must
    /// hold every argument of the probe. An error is never remembered.
    pub fn remember<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        probe: impl FnOnce(&Host) -> Result<T>,
    ) -> Result<T> {
        let key = format!("{key} {}", self.root().map_or("", |root| root.as_str()));
        let current = lock(&self.memo.current).get(&key).cloned();
        let known = current.or_else(|| {
            let entry = lock(&self.memo.earlier).remove(&key)?;
            entry.trail.holds(&self.environment).then_some(entry)
        });
        if let Some((Ok(answer), entry)) = known.map(|entry| (T::deserialize(&entry.answer), entry))
        {
            self.keep(key, entry);
            return Ok(answer);
        }

        let inner = Host { log: Default::default(), ..self.fork() };
        let answer = probe(&inner);
        let (trail, log) = (inner.trail(), inner.log());
        match answer.as_ref().ok().and_then(|answer| serde_json::to_value(answer).ok()) {
            Some(answer) => self.keep(key, Entry { answer, trail, log }),
            None => {
                lock(&self.trail).merge(&Trail { volatile: true, ..trail });
                lock(&self.log).push_str(&log);
            }
        }
        answer
    }

    fn keep(&self, key: String, entry: Entry) {
        lock(&self.trail).merge(&entry.trail);
        let log = entry.log.clone();
        if lock(&self.memo.current).insert(key, entry).is_none() {
            lock(&self.log).push_str(&log);
        }
    }
}
