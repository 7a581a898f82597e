//! The project's own options, which join the built-in ones.

use super::Text;
use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use crate::options::{ProjectOption, Syntax};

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

pub fn read(name: Text, table: &Table) -> Option<ProjectOption> {
    let (choices, type_name) = (table.strings("choices"), table.text("type")?);
    if (type_name.value == "choice") == choices.is_empty() {
        table.report(type_name.error("`type = \"choice\"` and a list of `choices` go together"));
    }
    let (syntax, usual) = match type_name.as_str() {
        "bool" => (Syntax::Bool, "off"),
        "choice" => (Syntax::Choice(&[]), choices.first().map_or("", String::as_str)),
        "path" => (Syntax::Path, ""),
        "list" => (Syntax::List, ""),
        _ => (Syntax::Text, ""),
    };
    let default = match (syntax, table.bool("default"), table.text("default")) {
        _ if !table.has("default") => usual.to_owned(),
        (Syntax::Bool, Some(is_on), _) => if is_on { "on" } else { "off" }.to_owned(),
        (Syntax::Choice(_), _, Some(text)) if !choices.contains(&text.value) => {
            let error = text.error(format!("`{}` is not one of the choices", text.value));
            return table
                .keep(Err(error.suggest(text.as_str(), choices.iter().map(String::as_str))));
        }
        (Syntax::Path, _, Some(text)) if !text.value.is_empty() => text.path().into(),
        (Syntax::List, None, None) => table.strings("default").join(";"),
        (Syntax::Bool, ..) | (_, _, None) => {
            let message = format!("the default of `{}` is not a {}", name.value, type_name.value);
            return table.keep(Err(name.error(message)));
        }
        (_, _, Some(text)) => text.value,
    };
    let (help, aliases) = (table.string("help").unwrap_or_default(), table.strings("aliases"));
    Some(ProjectOption { name: (&name).into(), syntax, choices, default, help, aliases })
}
