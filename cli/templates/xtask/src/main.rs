fn main() -> std::process::ExitCode {
    clbake_cli::main()
}
