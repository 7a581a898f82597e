//! The project's own options, which join the built-in ones.

use super::Text;
use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use crate::error::Error;

pub const SHAPE: Shape = Shape::Named(&Shape::Table(&[
    Key::required(
        "type",
        Shape::Choice(&["bool", "choice", "string", "path", "list"]),
        "What values it takes.",
    ),
    Key::new(
        "default",
        Shape::Either(&[Shape::Bool, Shape::Text, TEXTS]),
        "Its value until the user sets one. Default: false, the first choice, or empty.",
    ),
    Key::new("choices", TEXTS, "The values of a `choice`."),
    Key::new("help", Shape::Text, "A sentence for `offconf options`."),
    Key::new("aliases", TEXTS, "Its names in CMake, which work with `-D` and in templates."),
]));

#[derive(Debug)]
pub struct ProjectOption {
    pub name: Text,
    pub kind: Kind,
    /// As the command line would spell it: `on` or `off`, a `;` list, an absolute path.
    pub default: String,
    pub help: String,
    pub aliases: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Choice(Vec<String>),
    String,
    Path,
    List,
}

pub fn read(root: &Table, problems: &mut Error) -> Vec<ProjectOption> {
    let options = root.named("options").into_iter();
    options.filter_map(|(name, table)| read_one(name, &table, problems)).collect()
}

fn read_one(name: Text, table: &Table, problems: &mut Error) -> Option<ProjectOption> {
    let choices = table.strings("choices");
    let type_name = table.text("type")?;
    if (type_name.value == "choice") == choices.is_empty() {
        problems.add(type_name.error("`type = \"choice\"` and a list of `choices` go together"));
    }
    let kind = match type_name.as_str() {
        "bool" => Kind::Bool,
        "choice" => Kind::Choice(choices),
        "path" => Kind::Path,
        "list" => Kind::List,
        _ => Kind::String,
    };
    let default = match (&kind, table.bool("default"), table.text("default")) {
        (Kind::Bool, Some(true), _) => "on".to_owned(),
        (Kind::Choice(choices), _, Some(text)) if !choices.contains(&text.value) => {
            let error = text.error(format!("`{}` is not one of the choices", text.value));
            problems.add(error.suggest(text.as_str(), choices.iter().map(String::as_str)));
            text.value
        }
        (Kind::Path, _, Some(text)) if !text.value.is_empty() => text.path().into(),
        (Kind::Choice(_) | Kind::String | Kind::Path | Kind::List, _, Some(text)) => text.value,
        (Kind::List, None, None) => table.strings("default").join(";"),
        (_, flag, _) => {
            if table.has("default") && !(kind == Kind::Bool && flag.is_some()) {
                let message =
                    format!("the default of `{}` is not a {}", name.value, type_name.value);
                problems.add(name.error(message));
            }
            match &kind {
                Kind::Bool => "off".to_owned(),
                Kind::Choice(choices) => choices.first().cloned().unwrap_or_default(),
                _ => String::new(),
            }
        }
    };
    let help = table.text("help").map(|help| help.value).unwrap_or_default();
    Some(ProjectOption { name, kind, default, help, aliases: table.strings("aliases") })
}
