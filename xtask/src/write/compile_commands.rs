//! `compile_commands.json`, from the same argument lists as the Ninja file.

use std::io::{self, Write};

use super::shell;
use crate::plan::Plan;

pub fn write(plan: &Plan, out: &mut impl Write) -> io::Result<()> {
    let directory = serde_json::to_string(&plan.build)?;
    let mut separator = "";
    out.write_all(b"[")?;
    for group in &plan.graph.compiles {
        // All but the last few words are the same for the whole group, so they are escaped once.
        let command = escape(&shell::join(&group.command));
        let head = format!("\n{{\"directory\":{directory},\"command\":\"{command} -c ");
        for source in &group.sources {
            let (file, object) = (group.source(source).concat(), group.object(source));
            let [file_word, object_word] = [&file, &object].map(|path| escape(&shell::quote(path)));
            let (file, object) = (escape(&file), escape(&object));
            let parts = [separator, &head, &file_word, " -o ", &object_word];
            let rest = ["\",\"file\":\"", &file, "\",\"output\":\"", &object, "\"}"];
            parts.iter().chain(&rest).try_for_each(|part| out.write_all(part.as_bytes()))?;
            separator = ",";
        }
    }
    out.write_all(b"\n]\n")
}

/// The inside of a JSON string.
fn escape(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
