//! `offconf schema`.

use std::process::ExitCode;

use crate::error::Result;
use crate::manifest::schema;
use crate::plan::Plan;

#[derive(Debug, clap::Args)]
pub struct Args {
    subject: Subject,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// The schema of offload.toml, for editors
    Manifest,
    /// The schema of plan.json
    Plan,
    /// The keys of offload.toml, as Markdown
    Keys,
}

pub fn run(args: Args) -> Result<ExitCode> {
    super::print(&match args.subject {
        Subject::Manifest => format!("{:#}\n", schema::json_schema()),
        Subject::Plan => {
            // A plan is only ever written, and leaves out some lists when they are empty.
            let settings = schemars::generate::SchemaSettings::draft07().for_serialize();
            format!("{:#}\n", settings.into_generator().into_root_schema_for::<Plan>().as_value())
        }
        Subject::Keys => schema::key_reference(),
    })
}
