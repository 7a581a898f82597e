fn main() -> std::process::ExitCode {
    offconf::main()
}
