//! Calls into each library that the build script found.

unsafe extern "C" {
    #[cfg(cuda)]
    safe fn cuInit(flags: u32) -> i32;
    #[cfg(hsa)]
    safe fn hsa_init() -> u32;
    #[cfg(llvm)]
    safe fn LLVMIsMultithreaded() -> i32;
}

fn main() {
    #[cfg(cuda)]
    println!("cuInit: {}", cuInit(0));
    #[cfg(hsa)]
    println!("hsa_init: {}", hsa_init());
    #[cfg(llvm)]
    println!("LLVMIsMultithreaded: {}", LLVMIsMultithreaded());
}
