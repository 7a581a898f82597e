//! `explain NAME`: a variable or a cache entry of a CMake project.

use super::lines::Lines;

/// Empty if there is none of this name.
pub fn explain(lines: &Lines, name: &str) -> String {
    let mut text = String::new();
    for (position, folder) in lines.origins.folders.iter().enumerate() {
        let Some((_, value, line)) = folder.variables.iter().find(|(known, ..)| known == name)
        else {
            continue;
        };
        let folder = if position == 0 { "the top folder" } else { lines.short(&folder.path) };
        text += &match value {
            Some(value) => format!("{name} = \"{value}\" at the end of {folder}\n"),
            None => format!("{name} is unset at the end of {folder}\n"),
        };
        let origin = lines.locate(*line).map(|line| lines.show(line));
        text += &format!("  {}\n", origin.as_deref().unwrap_or("set by offconf"));
    }
    if let Some(entry) = lines.cache.get(name) {
        let hidden = if text.is_empty() { "" } else { ", which a variable of that name hides" };
        let origin = match &entry.line {
            Some((file, line)) => lines.show((file, *line)),
            None => "from the command line, a preset or an edit of CMakeCache.txt".to_owned(),
        };
        text += &format!("{name} = \"{}\" in the cache{hidden}\n  {origin}\n", entry.value);
    }
    text
}

pub fn names<'a>(lines: &'a Lines) -> impl Iterator<Item = &'a str> {
    let variables = lines.origins.folders.iter().flat_map(|folder| &folder.variables);
    variables.map(|(name, ..)| name).chain(lines.cache.keys()).map(String::as_str)
}
