//! The system calls that name a file, and the kernel filter that stops a process at each.

use libc::{c_long, sock_filter};

/// What a call does to the file that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Asks whether it is there, or what it links to.
    Look,
    /// Reads a file, or lists a folder.
    Read,
    Run,
    /// Changes it, so that the result depends on what it held.
    Edit,
    /// Writes it afresh, through any link.
    Overwrite,
    /// Makes or removes the name itself.
    Replace,
    /// Reads it, and removes the name.
    Take,
    /// Gives the name to something else, which may be a whole folder.
    Put,
}

/// How a call tells its [`Use`].
#[derive(Clone, Copy)]
pub enum Purpose {
    Fixed(Use),
    /// By the flags of `open`, in the argument after the path.
    Flags,
    /// By those flags, at the address that this argument holds.
    FlagsBehindPointer,
}

/// Which arguments of a call name one file.
#[derive(Clone, Copy)]
pub struct Operand {
    /// The descriptor of the folder that a relative path starts from.
    pub folder: Option<usize>,
    pub path: usize,
    pub purpose: Purpose,
}

type Call = (c_long, &'static [Operand]);

const fn plain(path: usize, purpose: Purpose) -> Operand {
    Operand { folder: None, path, purpose }
}

const fn at(folder: usize, purpose: Purpose) -> Operand {
    Operand { folder: Some(folder), path: folder + 1, purpose }
}

const LOOK: Purpose = Purpose::Fixed(Use::Look);
const READ: Purpose = Purpose::Fixed(Use::Read);
const RUN: Purpose = Purpose::Fixed(Use::Run);
const EDIT: Purpose = Purpose::Fixed(Use::Edit);
const REPLACE: Purpose = Purpose::Fixed(Use::Replace);
const TAKE: Purpose = Purpose::Fixed(Use::Take);
const PUT: Purpose = Purpose::Fixed(Use::Put);

const EVERYWHERE: &[Call] = &[
    (libc::SYS_openat, &[at(0, Purpose::Flags)]),
    (libc::SYS_openat2, &[at(0, Purpose::FlagsBehindPointer)]),
    (libc::SYS_newfstatat, &[at(0, LOOK)]),
    (libc::SYS_statx, &[at(0, LOOK)]),
    (libc::SYS_faccessat, &[at(0, LOOK)]),
    (libc::SYS_faccessat2, &[at(0, LOOK)]),
    (libc::SYS_readlinkat, &[at(0, LOOK)]),
    (libc::SYS_chdir, &[plain(0, LOOK)]),
    (libc::SYS_execve, &[plain(0, RUN)]),
    (libc::SYS_execveat, &[at(0, RUN)]),
    (libc::SYS_truncate, &[plain(0, EDIT)]),
    (libc::SYS_fchmodat, &[at(0, EDIT)]),
    (libc::SYS_unlinkat, &[at(0, REPLACE)]),
    (libc::SYS_mkdirat, &[at(0, REPLACE)]),
    (libc::SYS_symlinkat, &[at(1, REPLACE)]),
    (libc::SYS_linkat, &[at(0, READ), at(2, REPLACE)]),
    (libc::SYS_renameat2, &[at(0, TAKE), at(2, PUT)]),
    #[cfg(not(any(target_arch = "riscv64", target_arch = "loongarch64")))]
    (libc::SYS_renameat, &[at(0, TAKE), at(2, PUT)]),
];

#[cfg(any(target_arch = "x86_64", target_arch = "powerpc64", target_arch = "s390x"))]
const OLDER: &[Call] = &[
    (libc::SYS_open, &[plain(0, Purpose::Flags)]),
    (libc::SYS_creat, &[plain(0, Purpose::Fixed(Use::Overwrite))]),
    (libc::SYS_stat, &[plain(0, LOOK)]),
    (libc::SYS_lstat, &[plain(0, LOOK)]),
    (libc::SYS_access, &[plain(0, LOOK)]),
    (libc::SYS_readlink, &[plain(0, LOOK)]),
    (libc::SYS_chmod, &[plain(0, EDIT)]),
    (libc::SYS_unlink, &[plain(0, REPLACE)]),
    (libc::SYS_rmdir, &[plain(0, REPLACE)]),
    (libc::SYS_mkdir, &[plain(0, REPLACE)]),
    (libc::SYS_symlink, &[plain(1, REPLACE)]),
    (libc::SYS_link, &[plain(0, READ), plain(1, REPLACE)]),
    (libc::SYS_rename, &[plain(0, TAKE), plain(1, PUT)]),
];
#[cfg(not(any(target_arch = "x86_64", target_arch = "powerpc64", target_arch = "s390x")))]
const OLDER: &[Call] = &[];

/// Where a call's first four arguments lie among the general registers.
#[cfg(target_arch = "x86_64")]
pub const ARGUMENTS: [usize; 4] = [14, 13, 12, 7];
#[cfg(target_arch = "aarch64")]
pub const ARGUMENTS: [usize; 4] = [0, 1, 2, 3];
#[cfg(target_arch = "powerpc64")]
pub const ARGUMENTS: [usize; 4] = [3, 4, 5, 6];
#[cfg(target_arch = "riscv64")]
pub const ARGUMENTS: [usize; 4] = [10, 11, 12, 13];
#[cfg(any(target_arch = "s390x", target_arch = "loongarch64"))]
pub const ARGUMENTS: [usize; 4] = [4, 5, 6, 7];

fn calls() -> impl Iterator<Item = &'static Call> {
    EVERYWHERE.iter().chain(OLDER)
}

/// The files of the call for which the [`filter`] gave `tag`. There is no answer for a 32-bit
/// process, whose calls have other numbers.
pub fn operands(tag: usize) -> Option<&'static [Operand]> {
    calls().nth(tag).map(|(_, operands)| *operands)
}

pub fn use_of_open(flags: i32) -> Use {
    let has = |flag| flags & flag == flag;
    if has(libc::O_PATH) || has(libc::O_TMPFILE) {
        Use::Look
    } else if has(libc::O_TRUNC) || has(libc::O_CREAT | libc::O_EXCL) {
        Use::Overwrite
    } else if flags & libc::O_ACCMODE == libc::O_RDONLY && !has(libc::O_CREAT) {
        Use::Read
    } else {
        Use::Edit
    }
}

/// A seccomp program. It refuses nothing, and calls that name no file run at full speed.
pub fn filter() -> Vec<sock_filter> {
    // Offsets in the kernel's `seccomp_data`.
    const NUMBER: u32 = 0;
    const ARCHITECTURE: u32 = 4;
    const FOURTH_ARGUMENT: u32 = if cfg!(target_endian = "little") { 40 } else { 44 };
    const IS_64_BIT: u32 = 0x8000_0000;

    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    let skip_if_set = |bits| step(libc::BPF_JMP | libc::BPF_JSET, bits, 1, 0);
    let skip_unless = |number, steps| step(libc::BPF_JMP | libc::BPF_JEQ, number, 0, steps);
    let stop = |tag| step(libc::BPF_RET, libc::SECCOMP_RET_TRACE | tag, 0, 0);
    let allow = step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);

    let mut program = vec![load(ARCHITECTURE), skip_if_set(IS_64_BIT), stop(0xffff), load(NUMBER)];
    for (tag, (number, _)) in (0..).zip(calls()) {
        let steps = if *number == libc::SYS_newfstatat {
            // glibc's `fstat` is this call with no path, and is a third of all.
            vec![load(FOURTH_ARGUMENT), skip_if_set(libc::AT_EMPTY_PATH as u32), stop(tag), allow]
        } else {
            vec![stop(tag)]
        };
        program.push(skip_unless(*number as u32, steps.len() as u8));
        program.extend(steps);
    }
    program.push(allow);
    program
}
