//! `--list-presets`, in CMake's form.

use std::fmt::Write;

use super::Presets;
use super::file::{Declared, Kind};
use super::lineage::Lineage;
use super::macros::Scope;
use crate::error::{Error, Result};
use crate::options::request::Generator;

impl Presets {
    /// `wanted` is a kind or `all`. With `-defined` after it, those that cannot be used are listed too.
    pub fn list(&self, wanted: &str) -> Result<String> {
        let (name, lists_all) = match wanted.strip_suffix("-defined") {
            Some(name) => (name, true),
            None if wanted == "defined" => ("configure", true),
            None => (wanted, false),
        };
        let kinds =
            Vec::from_iter(Kind::ALL.into_iter().filter(|it| ["all", it.name()].contains(&name)));
        if kinds.is_empty() {
            let error = Error::usage(format!("there is no type of preset `{name}`"));
            return Err(error.suggest(name, Kind::ALL.map(Kind::name).into_iter().chain(["all"])));
        }
        let mut sections = Vec::new();
        for kind in kinds {
            let mut rows = Vec::new();
            for preset in self.shown(kind) {
                let obstacle = self.obstacle(kind, preset)?;
                if lists_all || obstacle.is_none() {
                    rows.push((preset, obstacle));
                }
            }
            if !rows.is_empty() {
                let adjective = if lists_all { "Defined" } else { "Available" };
                sections.push(format!("{adjective} {} presets:\n\n{}", kind.name(), table(&rows)));
            }
        }
        Ok(sections.join("\n"))
    }

    /// Why the preset cannot be used here, if it cannot.
    fn obstacle(&self, kind: Kind, preset: &Declared) -> Result<Option<String>> {
        let of_other = |kind: Kind, other: &Declared| -> Result<Option<String>> {
            let reason = self.obstacle(kind, other)?;
            Ok(reason.map(|reason| format!("{} preset \"{}\": {reason}", kind.name(), other.name)))
        };
        if kind == Kind::Workflow {
            for (kind, name) in self.workflow(&preset.name)? {
                if let Some(reason) = of_other(kind, self.find(kind, name)?)? {
                    return Ok(Some(reason));
                }
            }
            return Ok(None);
        }
        let Lineage { presets, condition, .. } = Lineage::of(preset, self.of(kind))?;
        if kind != Kind::Configure
            && let Some(reason) = of_other(Kind::Configure, self.configure_preset_of(&presets)?)?
        {
            return Ok(Some(reason));
        }
        let scope = &mut Scope::new(&self.host, &self.source, &presets);
        let mut holds = scope.holds(condition);
        if matches!(holds, Ok(true)) && presets.iter().any(|it| it.mentions_vendor) {
            holds = self.expand(kind, &presets, scope).map(|_| true);
        }
        if scope.is_foreign {
            return Ok(Some("it is for another tool".to_owned()));
        }
        if !holds? {
            return Ok(Some("condition evaluated to false".to_owned()));
        }
        let generator = scope.field(|it| it.generator.as_ref());
        let lacking = generator.filter(|name| name.parse::<Generator>().is_err());
        Ok(lacking.map(|name| format!("generator \"{name}\" is not available")))
    }
}

fn table(rows: &[(&Declared, Option<String>)]) -> String {
    let width = rows.iter().map(|(preset, _)| preset.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    for (preset, obstacle) in rows {
        let _ = write!(text, "  \"{}\"", preset.name);
        if let Some(title) = preset.display_name.as_ref().filter(|title| !title.is_empty()) {
            let _ = write!(text, "{} - {title}", " ".repeat(width - preset.name.len()));
        }
        text.push('\n');
        if let Some(reason) = obstacle {
            let _ = writeln!(text, "    Unavailable: {reason}");
        }
    }
    text
}
