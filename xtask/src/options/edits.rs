//! `-D`, `-U` and `-C`, which act in the order they were typed.

use clap::{Arg, ArgAction, ArgMatches, Command};

#[derive(Debug, Default, Clone)]
pub struct Edits(pub Vec<Edit>);

#[derive(Debug, Clone)]
pub enum Edit {
    Define(String),
    Undefine(String),
    Script(String),
}

type Flag = (char, &'static str, &'static str, fn(String) -> Edit);

const FLAGS: [Flag; 3] = [
    ('D', "NAME=VALUE", "Sets an option, which the build directory keeps", Edit::Define),
    ('U', "GLOB", "Forgets the options whose name matches", Edit::Undefine),
    ('C', "SCRIPT", "Takes options from a CMake cache script", Edit::Script),
];

impl clap::Args for Edits {
    fn augment_args(command: Command) -> Command {
        command.args(FLAGS.map(|(letter, id, help, _)| {
            Arg::new(id).short(letter).value_name(id).help(help).action(ArgAction::Append)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Edits::augment_args(command)
    }
}

impl clap::FromArgMatches for Edits {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Edits, clap::Error> {
        let mut edits = Vec::new();
        for (_, id, _, edit) in FLAGS {
            let values = matches.get_many::<String>(id).into_iter().flatten().cloned().map(edit);
            edits.extend(matches.indices_of(id).into_iter().flatten().zip(values));
        }
        edits.sort_by_key(|(index, _)| *index);
        Ok(Edits(edits.into_iter().map(|(_, edit)| edit).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Edits::from_arg_matches(matches)?;
        Ok(())
    }
}
