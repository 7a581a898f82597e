//! CMake's File API: a client leaves queries in the build directory, and finds JSON replies there.

mod objects;
mod queries;

mod codemodel;
mod target;

mod text;

use std::collections::BTreeMap;

use offconf_cmake::tool;
use serde_json::{Map, Value, json};

pub use self::queries::{FOLDER, Queries, define_query_command};
use self::queries::{Kind, Query};
use self::text::Replies;
use super::outline::Outline;
use crate::project::File;

struct Index<'a> {
    outline: &'a Outline,
    replies: Replies,
    /// The reference to each object that was written.
    objects: BTreeMap<Kind, Value>,
}

pub fn reply(queries: &Queries, outline: &Outline) -> Vec<File> {
    if queries.is_empty() {
        return Vec::new();
    }
    let mut index = Index { outline, replies: Replies::default(), objects: BTreeMap::new() };
    let reply = index.answer_all(&queries.named);
    queries.of_project.iter().for_each(|kind| drop(index.object(*kind)));
    let tools = outline.program.parent().unwrap_or(&outline.program);
    let content = json!({
        "cmake": {
            "version": tool::version(),
            "paths": {
                "cmake": outline.program,
                "ctest": tools.join("ctest"),
                "cpack": tools.join("cpack"),
                "root": outline.cmake_root.as_deref().unwrap_or(tools),
            },
            "generator": { "multiConfig": false, "name": "Ninja" },
        },
        "objects": Vec::from_iter(index.objects.values()),
        "reply": reply,
    });
    index.replies.finish(&content)
}

impl Index<'_> {
    fn answer_all(&mut self, queries: &BTreeMap<String, Query>) -> Value {
        queries
            .iter()
            .map(|(name, query)| (name.clone(), self.answer(query)))
            .collect::<Map<_, _>>()
            .into()
    }

    fn answer(&mut self, query: &Query) -> Value {
        match query {
            Query::Object(kind) => self.object(*kind),
            Query::Mistake(problem) => json!({ "error": problem }),
            Query::Client(queries) => self.answer_all(queries),
            Query::List(queries) => queries.iter().map(|query| self.answer(query)).collect(),
            Query::Stateful { echoed, requests } => {
                let mut answer = echoed.clone();
                answer.insert("responses".to_owned(), self.answer(requests));
                answer.into()
            }
        }
    }

    fn object(&mut self, kind: Kind) -> Value {
        let Index { outline, replies, objects } = self;
        let (name, major, minor) = kind;
        let write = || {
            let mut object = match name {
                "codemodel" => codemodel::write(outline, replies),
                "cache" => objects::cache(outline),
                "cmakeFiles" => objects::inputs(outline),
                _ => objects::toolchains(outline),
            };
            let version = json!({ "major": major, "minor": minor });
            (object["kind"], object["version"]) = (name.into(), version.clone());
            json!({ "kind": name, "version": version, "jsonFile": replies.add(name, &object) })
        };
        objects.entry(kind).or_insert_with(write).clone()
    }
}
