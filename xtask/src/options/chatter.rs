//! Flags that only change what a CMake project prints. A manifest accepts them, with nothing to do.

#[derive(Debug, Default, Clone, clap::Args)]
pub struct Chatter {
    #[arg(short = 'W', hide = true)]
    warnings: Vec<String>,
    #[arg(long, alias = "loglevel", hide = true)]
    log_level: Vec<String>,
    #[arg(long, hide = true, overrides_with = "log_context")]
    log_context: bool,
    #[arg(long, hide = true, overrides_with = "no_warn_unused_cli")]
    no_warn_unused_cli: bool,
    #[arg(long, hide = true, overrides_with = "warn_uninitialized")]
    warn_uninitialized: bool,
    /// Prints each command of a CMake project as it runs
    #[arg(long)]
    trace: bool,
    /// The same, with variables replaced
    #[arg(long)]
    trace_expand: bool,
    #[arg(long, hide = true)]
    trace_source: Vec<String>,
    #[arg(long, hide = true)]
    trace_format: Vec<String>,
    #[arg(long, hide = true)]
    trace_redirect: Vec<String>,
    #[arg(long, hide = true)]
    profiling_output: Vec<String>,
    #[arg(long, hide = true)]
    profiling_format: Vec<String>,
    #[arg(long = "warn-unused-vars", aliases = ["debug-output", "debug-find"], action = clap::ArgAction::Count, hide = true)]
    _without_effect: u8,
}

impl Chatter {
    /// As CMake's command line has them.
    pub fn flags(&self) -> Vec<String> {
        let switches = [
            ("--log-context", self.log_context),
            ("--no-warn-unused-cli", self.no_warn_unused_cli),
            ("--warn-uninitialized", self.warn_uninitialized),
            ("--trace", self.trace),
            ("--trace-expand", self.trace_expand),
        ];
        let with_values = [
            ("-W", &self.warnings),
            ("--log-level=", &self.log_level),
            ("--trace-source=", &self.trace_source),
            ("--trace-format=", &self.trace_format),
            ("--trace-redirect=", &self.trace_redirect),
            ("--profiling-output=", &self.profiling_output),
            ("--profiling-format=", &self.profiling_format),
        ];
        let on = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned());
        let given = with_values
            .into_iter()
            .flat_map(|(flag, all)| all.iter().map(move |it| format!("{flag}{it}")));
        on.chain(given).collect()
    }
}
