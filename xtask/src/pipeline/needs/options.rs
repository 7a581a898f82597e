//! What a manifest declares that options go by.

use crate::manifest::Manifest;
use crate::manifest::options::{self as own, Kind};
use crate::options::{Declarations, Name, ProjectOption, Syntax};

pub fn declarations(manifest: &Manifest) -> Declarations {
    let plugins = manifest.plugins().into_iter();
    Declarations {
        folder: manifest.folder.clone(),
        build_type: manifest.build_type.as_ref().map(Name::from),
        options: manifest.options.iter().map(option).collect(),
        plugins: plugins.map(|(name, backend, _)| (name.to_owned(), backend)).collect(),
        dependencies: manifest.dependencies.list.iter().map(|it| it.name.value.clone()).collect(),
    }
}

fn option(option: &own::ProjectOption) -> ProjectOption {
    let (syntax, choices) = match &option.kind {
        Kind::Bool => (Syntax::Bool, Vec::new()),
        Kind::Choice(choices) => (Syntax::Choice(&[]), choices.clone()),
        Kind::String => (Syntax::Text, Vec::new()),
        Kind::Path => (Syntax::Path, Vec::new()),
        Kind::List => (Syntax::List, Vec::new()),
    };
    ProjectOption {
        name: (&option.name).into(),
        syntax,
        choices,
        default: option.default.clone(),
        help: option.help.clone(),
        aliases: option.aliases.clone(),
    }
}
