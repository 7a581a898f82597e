//! `cmake -P` and `cmake -E`, without the rest of offconf.

fn main() -> std::io::Result<()> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    std::process::exit(offconf_cmake::command_line::run(&std::env::current_exe()?.into(), &args))
}
