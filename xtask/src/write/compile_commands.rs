//! `compile_commands.json`, from the same argument lists as the Ninja file.

use std::borrow::Cow;
use std::io::{self, Write};

use super::shell;
use crate::characters::has_byte;
use crate::plan::Plan;

pub fn write(plan: &Plan, out: &mut impl Write) -> io::Result<()> {
    let directory = escape(plan.build.as_str());
    let mut separator = "";
    out.write_all(b"[")?;
    for group in plan.graph.compiles.iter().filter(|group| !group.is_unlisted) {
        // All but the last few words are the same for the whole group, so they are escaped once.
        let command = shell::join(&group.command);
        let head = format!(
            "\n{{\"directory\":\"{directory}\",\"command\":\"{} {} ",
            escape(&command),
            group.stage
        );
        group.try_for_each(|source, object| {
            let (source_word, object_word) = (shell::quote(source), shell::quote(object));
            let command = [separator, &head, &escape(&source_word), " -o ", &escape(&object_word)];
            let rest =
                ["\",\"file\":\"", &escape(source), "\",\"output\":\"", &escape(object), "\"}"];
            separator = ",";
            command.iter().chain(&rest).try_for_each(|part| out.write_all(part.as_bytes()))
        })?;
    }
    out.write_all(b"\n]\n")
}

/// The inside of a JSON string.
fn escape(text: &str) -> Cow<'_, str> {
    if !has_byte(text, |byte| matches!(byte, b'"' | b'\\' | ..b' ')) {
        return Cow::Borrowed(text);
    }
    let quoted = serde_json::Value::from(text).to_string();
    Cow::Owned(quoted[1..quoted.len() - 1].to_owned())
}
