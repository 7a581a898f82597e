//! What all replies share: their files, their paths, their optional members and their backtraces.

use std::rc::Rc;

use camino::Utf8Path;
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::queries::FOLDER;
use crate::describe::outline::{At, Line};
use crate::project::{Content, File, Named};

/// A file's name holds a digest of its content, since clients take a known name for known content.
#[derive(Default)]
pub struct Replies(IndexMap<String, String>);

impl Replies {
    /// Gives the file's name. It sorts before the index, and so is put in place before it.
    pub fn add(&mut self, stem: &str, content: &Value) -> String {
        self.insert(&format!("data-{stem}"), content)
    }

    pub fn finish(mut self, index: &Value) -> Vec<File> {
        self.insert("index", index);
        let file = |(name, text)| File {
            path: Named::ours(format!("{FOLDER}/reply/{name}")),
            content: Content::Text(text),
        };
        self.0.into_iter().map(file).collect()
    }

    fn insert(&mut self, stem: &str, content: &Value) -> String {
        let text = format!("{content:#}\n");
        let stem: String = stem
            .chars()
            .filter(|it| it.is_ascii_alphanumeric() || "_-".contains(*it))
            .take(100)
            .collect();
        let name = format!("{stem}-{}.json", &blake3::hash(text.as_bytes()).to_hex()[..20]);
        self.0.insert(name.clone(), text);
        name
    }
}

/// Relative to `top` if it lies in that.
pub fn within<'a>(top: &Utf8Path, path: &'a Utf8Path) -> &'a str {
    match path.strip_prefix(top).map(Utf8Path::as_str) {
        Ok("") => ".",
        Ok(inside) => inside,
        Err(_) => path.as_str(),
    }
}

/// The object without its members that are null, false or an empty list, which replies leave out.
pub fn sparse(mut object: Value) -> Value {
    let says_nothing = |value: &Value| {
        value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty)
    };
    object
        .as_object_mut()
        .into_iter()
        .for_each(|members| members.retain(|_, value| !says_nothing(value)));
    object
}

/// The lines that one reply refers to. Each stands alone, without the calls that led to it.
#[derive(Default)]
pub struct Backtraces(IndexSet<Rc<Line>>);

impl Backtraces {
    pub fn add(&mut self, at: &At) -> Option<usize> {
        Some(self.0.insert_full(at.clone()?).0)
    }

    pub fn graph(&self, source: &Utf8Path) -> Value {
        let (mut files, mut commands, mut nodes) = (IndexSet::new(), IndexSet::new(), Vec::new());
        for line in &self.0 {
            let file = files.insert_full(within(source, &line.file)).0;
            let command = (!line.command.is_empty()).then(|| commands.insert_full(&line.command).0);
            // Clients expect a command to have its file for a parent.
            nodes.push(sparse(json!({ "file": file, "line": line.number, "command": command, "parent": self.0.len() + file })));
        }
        nodes.extend((0..files.len()).map(|file| json!({ "file": file })));
        json!({ "nodes": nodes, "files": Vec::from_iter(files), "commands": Vec::from_iter(commands) })
    }
}
