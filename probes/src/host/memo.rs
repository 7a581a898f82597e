//! Answers that cost a process, kept for as long as their trail holds.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Host, Result, Trail, lock};

#[derive(Debug, Default)]
pub struct Memo {
    earlier: Mutex<BTreeMap<String, Entry>>,
    current: Mutex<BTreeMap<String, Entry>>,
    /// Held while an answer is worked out, so that another thread waits for it.
    turns: Mutex<BTreeMap<String, Arc<Mutex<()>>>>,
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
        Memo { earlier, ..Memo::default() }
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
        let turn = lock(&self.memo.turns).entry(key.to_owned()).or_default().clone();
        let _turn = lock(&turn);
        self.recall(key).map_or_else(|| self.learn(key, probe), Ok)
    }

    /// The remembered answer, if its trail holds. That trail joins this host's.
    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let key = self.memo_key(key);
        let current = lock(&self.memo.current).get(&key).cloned();
        let current = current.filter(|entry| entry.trail.variables_hold(&self.environment));
        let entry = current.or_else(|| {
            let earlier = lock(&self.memo.earlier).remove(&key);
            earlier.filter(|entry| entry.trail.holds(&self.environment))
        })?;
        let answer = T::deserialize(&entry.answer).ok()?;
        self.keep(key, entry);
        Some(answer)
    }

    /// Runs `probe`, and remembers its answer in place of any other under `key`.
    pub fn learn<T: Serialize>(
        &self,
        key: &str,
        probe: impl FnOnce(&Host) -> Result<T>,
    ) -> Result<T> {
        let inner = Host { log: Default::default(), ..self.fork() };
        let answer = probe(&inner);
        let (trail, log) = (inner.trail(), inner.log());
        match answer.as_ref().ok().and_then(|answer| serde_json::to_value(answer).ok()) {
            Some(answer) => {
                lock(&self.memo.current).remove(&self.memo_key(key));
                self.keep(self.memo_key(key), Entry { answer, trail, log });
            }
            None => {
                lock(&self.trail).merge(&Trail { volatile: true, ..trail });
                lock(&self.log).push_str(&log);
            }
        }
        answer
    }

    fn memo_key(&self, key: &str) -> String {
        format!("{key} {}", self.root().map_or("", |root| root.as_str()))
    }

    fn keep(&self, key: String, entry: Entry) {
        lock(&self.trail).merge(&entry.trail);
        let log = entry.log.clone();
        if lock(&self.memo.current).insert(key, entry).is_none() {
            lock(&self.log).push_str(&log);
        }
    }
}
