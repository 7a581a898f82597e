//! Keeping a rehearsal from having any effect. The kernel does that, so no command can forget to.
//!
//! It may read files and use memory. What would change a file seems to succeed and does nothing,
//! so that the project goes on. All else fails, such as starting a program or opening a socket.

use std::os::fd::RawFd;

use libc::{c_long, sock_filter};

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    libc::SYS_read, libc::SYS_readv, libc::SYS_pread64, libc::SYS_write, libc::SYS_writev,
    libc::SYS_lseek, libc::SYS_fcntl, libc::SYS_fstat, libc::SYS_newfstatat, libc::SYS_statx,
    libc::SYS_getdents64, libc::SYS_readlinkat, libc::SYS_faccessat, libc::SYS_faccessat2,
    libc::SYS_getcwd, libc::SYS_brk, libc::SYS_mmap, libc::SYS_munmap, libc::SYS_mremap,
    libc::SYS_mprotect, libc::SYS_madvise, libc::SYS_futex, libc::SYS_clock_gettime,
    libc::SYS_clock_nanosleep, libc::SYS_getrandom, libc::SYS_uname, libc::SYS_sysinfo,
    libc::SYS_sched_getaffinity, libc::SYS_getpid, libc::SYS_gettid, libc::SYS_getuid,
    libc::SYS_geteuid, libc::SYS_getgid, libc::SYS_getegid, libc::SYS_rt_sigreturn, libc::SYS_exit,
    libc::SYS_exit_group,
    #[cfg(target_arch = "x86_64")] libc::SYS_stat,
    #[cfg(target_arch = "x86_64")] libc::SYS_lstat,
    #[cfg(target_arch = "x86_64")] libc::SYS_access,
    #[cfg(target_arch = "x86_64")] libc::SYS_readlink,
];

#[rustfmt::skip]
const FEIGNED: &[c_long] = &[
    libc::SYS_mkdirat, libc::SYS_unlinkat, libc::SYS_renameat2, libc::SYS_symlinkat,
    libc::SYS_fchmod, libc::SYS_fchmodat, libc::SYS_utimensat, libc::SYS_ftruncate, libc::SYS_fsync,
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))] libc::SYS_renameat,
    #[cfg(target_arch = "x86_64")] libc::SYS_mkdir,
    #[cfg(target_arch = "x86_64")] libc::SYS_rmdir,
    #[cfg(target_arch = "x86_64")] libc::SYS_unlink,
    #[cfg(target_arch = "x86_64")] libc::SYS_rename,
    #[cfg(target_arch = "x86_64")] libc::SYS_symlink,
    #[cfg(target_arch = "x86_64")] libc::SYS_chmod,
];

/// Leaves this process `/dev/null` and the descriptor `kept` to write to. Says whether it could.
pub fn enter(kept: RawFd) -> bool {
    let mut filter = filter();
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the pointers are to a constant text and to `program`, which outlives the call that
    // copies it. Every descriptor stays open, though on another file.
    unsafe {
        let null = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        let silence = |descriptor| descriptor == kept || libc::dup2(null, descriptor) == descriptor;
        let Ok(open) = std::fs::read_dir("/proc/self/fd") else { return false };
        let open: Vec<RawFd> =
            open.flatten().filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
        kept > 0
            && open.into_iter().chain([0]).all(silence)
            && libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as usize, 0usize, 0usize, 0usize)
                == 0
            && libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) == 0
            && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program) == 0
    }
}

/// A seccomp program.
fn filter() -> Vec<sock_filter> {
    // Offsets in the kernel's `seccomp_data`.
    const NUMBER: u32 = 0;
    let argument = |at: u32| 16 + 8 * at + if cfg!(target_endian = "little") { 0 } else { 4 };
    const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    let skip_unless = |value, steps| step(libc::BPF_JMP | libc::BPF_JEQ, value, 0, steps);
    let skip_unless_set = |bits| step(libc::BPF_JMP | libc::BPF_JSET, bits, 0, 1);
    let allow = step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);
    // The call is not made, and gives 0.
    let feign = step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO, 0, 0);
    let refuse = step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0, 0);

    let mut rules: Vec<(c_long, Vec<sock_filter>)> = vec![
        // A file that is opened for writing is descriptor 0, which is `/dev/null` and stays open.
        (libc::SYS_openat, vec![load(argument(2)), skip_unless_set(WRITING as u32), feign, allow]),
        (libc::SYS_close, vec![load(argument(0)), skip_unless(0, 1), feign, allow]),
    ];
    rules.extend(ALLOWED.iter().map(|call| (*call, vec![allow])));
    rules.extend(FEIGNED.iter().map(|call| (*call, vec![feign])));
    let mut program = vec![load(NUMBER)];
    for (call, steps) in rules {
        program.push(skip_unless(call as u32, steps.len() as u8));
        program.extend(steps);
    }
    program.push(refuse);
    program
}
