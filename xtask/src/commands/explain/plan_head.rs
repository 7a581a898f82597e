//! Reading `plan.json` as far as its graph, which is last and may be huge.

use std::fs::File;
use std::io::BufReader;

use serde::Deserializer as _;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde_json::{Map, Value};

use crate::build_dir::BuildDir;
use crate::error::{Error, Result, check_format};
use crate::plan;

#[derive(Default)]
struct Head {
    keys: Map<String, Value>,
    reached_graph: bool,
}

/// `T` takes the keys that it wants out of all but `graph`.
pub fn read<T: DeserializeOwned>(dir: &BuildDir) -> Result<T> {
    let path = dir.path.join("plan.json");
    let damaged = |error: &dyn std::fmt::Display| {
        Error::io("read", &path, error).help("run `offconf configure` to write it again")
    };
    let file = File::open(&path).map_err(|error| damaged(&error))?;
    let mut head = Head::default();
    let end =
        serde_json::Deserializer::from_reader(BufReader::new(file)).deserialize_map(&mut head);
    check_format(
        &path,
        head.keys.get("format").and_then(Value::as_u64).unwrap_or(0),
        plan::FORMAT,
    )?;
    match end {
        // Stopping early looks like an error to the parser.
        Err(error) if !head.reached_graph => Err(damaged(&error)),
        _ => serde_json::from_value(head.keys.into()).map_err(|error| damaged(&error)),
    }
}

impl<'de> Visitor<'de> for &mut Head {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a plan")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == "graph" {
                self.reached_graph = true;
                break;
            }
            self.keys.insert(key, map.next_value()?);
        }
        Ok(())
    }
}
