//! Running a command under `ptrace`, to see each file that it or its children name.
//!
//! A process is stopped before each such call, so the observer sees the file as the call will.

use std::fs;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use libc::{c_int, c_void, pid_t};

use super::syscalls::{self, Operand, Purpose, Use};

const OPTIONS: c_int = libc::PTRACE_O_TRACESECCOMP
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_EXITKILL;
/// How the child says that it could not be put under observation.
const FORBIDDEN: c_int = 125;

/// Gives the command's exit code, or minus the signal that ended it. Any process that it leaves
/// behind ends with this one. An error completes a sentence that starts with the command's name.
pub fn run(mut command: Command, mut observer: impl FnMut(Use, &Utf8Path)) -> Result<i32, String> {
    let filter = syscalls::filter();
    // SAFETY: the child only replaces itself or exits, and no other thread holds a lock it needs.
    let first = match unsafe { libc::fork() } {
        0 => start(&mut command, filter),
        -1 => return Err(format!("could not be started: {}", io::Error::last_os_error())),
        child => child,
    };
    let (mut has_options, mut has_started) = (false, false);
    loop {
        let (pid, status) = wait().map_err(|error| format!("was lost from sight: {error}"))?;
        if !libc::WIFSTOPPED(status) {
            if pid == first {
                return ending(status, has_started);
            }
            continue;
        }
        let process = Process(pid);
        if !has_options {
            has_options = true;
            process.request(libc::PTRACE_SETOPTIONS as _, 0, OPTIONS as usize);
        }
        let event = status >> 16;
        has_started |= event == libc::PTRACE_EVENT_EXEC;
        if event == libc::PTRACE_EVENT_SECCOMP {
            process.report_call(&mut observer)?;
        }
        // Each new process begins with a SIGSTOP that is meant for us.
        let is_ours = event != 0 || libc::WSTOPSIG(status) == libc::SIGSTOP;
        let signal = if is_ours { 0 } else { libc::WSTOPSIG(status) };
        process.request(libc::PTRACE_CONT as _, 0, signal as usize);
    }
}

fn start(command: &mut Command, mut filter: Vec<libc::sock_filter>) -> ! {
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the only pointer is to `program`, which outlives the call that copies it.
    unsafe {
        let is_observed = libc::ptrace(libc::PTRACE_TRACEME, 0, 0usize, 0usize) == 0
            && libc::raise(libc::SIGSTOP) == 0
            && libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) == 0
            && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program) == 0;
        if !is_observed {
            libc::_exit(FORBIDDEN);
        }
        let _ = command.exec();
        libc::_exit(127)
    }
}

fn wait() -> io::Result<(pid_t, c_int)> {
    loop {
        let mut status = 0;
        // SAFETY: `status` is a live integer.
        let pid = unsafe { libc::waitpid(-1, &mut status, libc::__WALL) };
        if pid > 0 {
            return Ok((pid, status));
        }
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}

fn ending(status: c_int, has_started: bool) -> Result<i32, String> {
    if libc::WIFSIGNALED(status) {
        return Ok(-libc::WTERMSIG(status));
    }
    match libc::WEXITSTATUS(status) {
        code if has_started => Ok(code),
        FORBIDDEN => Err("cannot be observed, since this node forbids ptrace or a debugger is \
                          attached; compile on another node, or use a full run"
            .to_owned()),
        _ => Err("was not found on the build node, or cannot start there".to_owned()),
    }
}

/// A stopped thread.
struct Process(pid_t);

impl Process {
    /// Gives false if the thread has been killed meanwhile.
    fn request(&self, request: c_int, address: usize, data: usize) -> bool {
        // SAFETY: where `data` is an address, the caller owns room there for the answer.
        unsafe { libc::ptrace(request as _, self.0, address, data) == 0 }
    }

    fn report_call(&self, observer: &mut impl FnMut(Use, &Utf8Path)) -> Result<(), String> {
        let (mut tag, mut registers) = (0usize, [0usize; 64]);
        let mut room = libc::iovec {
            iov_base: registers.as_mut_ptr().cast(),
            iov_len: size_of_val(&registers),
        };
        let general = libc::NT_PRSTATUS as usize;
        if !self.request(libc::PTRACE_GETEVENTMSG as _, 0, &raw mut tag as usize)
            || !self.request(libc::PTRACE_GETREGSET as _, general, &raw mut room as usize)
        {
            return Ok(());
        }
        let operands = syscalls::operands(tag);
        let operands = operands.ok_or("runs a 32-bit program, which cannot be observed")?;
        let arguments = syscalls::ARGUMENTS.map(|register| registers[register]);
        for operand in operands {
            match self.file(operand, arguments) {
                Ok(Some((how, path))) => observer(how, &path),
                Ok(None) => {}
                // The call itself will fail in the same way, or the thread is gone.
                Err(error) if error.raw_os_error().is_some_and(is_harmless) => {}
                Err(error) => return Err(format!("uses a file that cannot be followed: {error}")),
            }
        }
        Ok(())
    }

    fn file(
        &self,
        operand: &Operand,
        arguments: [usize; 4],
    ) -> io::Result<Option<(Use, Utf8PathBuf)>> {
        let name = self.text_at(arguments[operand.path])?;
        if name.is_empty() {
            return Ok(None);
        }
        let how = match operand.purpose {
            Purpose::Fixed(how) => how,
            Purpose::Flags => syscalls::use_of_open(arguments[operand.path + 1] as i32),
            Purpose::FlagsBehindPointer => {
                let mut flags = [0; 8];
                self.read(arguments[operand.path + 1], &mut flags)?;
                syscalls::use_of_open(u64::from_ne_bytes(flags) as i32)
            }
        };
        let descriptor = name.strip_prefix("/dev/fd/").or(name.strip_prefix("/proc/self/fd/"));
        let path = if let Some(Ok(number @ 3..)) = descriptor.map(str::parse::<u32>) {
            let path = self.link(&format!("fd/{number}"))?;
            if how == Use::Read && path.is_relative() {
                return Err(io::Error::other(format!("{name} is a pipe")));
            }
            path
        } else if name.starts_with('/') {
            name.into()
        } else {
            match operand.folder.map(|index| arguments[index] as i32) {
                None | Some(libc::AT_FDCWD) => self.link("cwd")?.join(name),
                Some(folder) => self.link(&format!("fd/{folder}"))?.join(name),
            }
        };
        Ok(path.is_absolute().then_some((how, path)))
    }

    fn link(&self, name: &str) -> io::Result<Utf8PathBuf> {
        let target = fs::read_link(format!("/proc/{}/{name}", self.0))?;
        target.try_into().map_err(io::Error::other)
    }

    fn text_at(&self, mut address: usize) -> io::Result<String> {
        // A piece never crosses the end of a page, after which nothing may be mapped.
        const PIECE: usize = 512;
        let mut text = Vec::new();
        loop {
            let piece = &mut [0; PIECE][address % PIECE..];
            self.read(address, piece)?;
            if let Ok(rest) = std::ffi::CStr::from_bytes_until_nul(piece) {
                text.extend_from_slice(rest.to_bytes());
                return String::from_utf8(text).map_err(io::Error::other);
            }
            text.extend_from_slice(piece);
            address += piece.len();
        }
    }

    fn read(&self, address: usize, into: &mut [u8]) -> io::Result<()> {
        let here = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
        let there = libc::iovec { iov_base: address as *mut c_void, iov_len: into.len() };
        // SAFETY: `here` describes `into`, and the kernel checks the other address.
        match unsafe { libc::process_vm_readv(self.0, &here, 1, &there, 1, 0) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

fn is_harmless(error: c_int) -> bool {
    matches!(error, libc::EFAULT | libc::ESRCH | libc::ENOENT)
}
