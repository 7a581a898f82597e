//! Libraries from pkg-config, llvm-config and install prefixes.
