//! `status-line` mode: tells the kernel, and runs the user's own status line.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read};
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{WaitOptions, wait};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::exec::exit_code;
use super::hook::{ask, read_stdin};
use super::state_dir;
use super::wait::{Interest, wait_until};
use crate::args::KernelPaths;
use crate::hook_event::{HookEvent, MAX_PAYLOAD_BYTES};

const REPLY_TIMEOUT: Duration = Duration::from_millis(500);
/// Counted from the fork. A healthy kernel answers within it, and then no process outlives us.
const COURIER_GRACE: Duration = Duration::from_millis(20);

pub fn status_line(kernel: &KernelPaths, then: Option<&OsStr>) -> i32 {
    let since_epoch = state_dir::since_epoch();
    let stdin = read_stdin();
    let deliver = || {
        let _ = tell_kernel(kernel, &stdin, since_epoch);
    };
    let Some(command) = then else {
        deliver();
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        return 0;
    };
    // Claude shows nothing until we exit, so a process of its own waits for the kernel.
    let grace_ends = Instant::now() + COURIER_GRACE;
    let courier = fork_courier(deliver);
    let code = run_shell(command, &stdin).unwrap_or(127);
    if courier.is_ok_and(|ended| wait_until(Interest::new(&ended, true, false), grace_ends)) {
        let _ = wait(WaitOptions::empty());
    } else {
        let _ = wait(WaitOptions::NOHANG);
    }
    code
}

fn tell_kernel(kernel: &KernelPaths, stdin: &[u8], since_epoch: Duration) -> io::Result<()> {
    if stdin.len() > MAX_PAYLOAD_BYTES {
        return Err(ErrorKind::InvalidData.into());
    }
    let json = String::from_utf8_lossy(stdin);
    let event =
        HookEvent::new("status-line", &json, since_epoch, process::id()).ok_or(ErrorKind::InvalidData)?;
    match ask(&kernel.socket, event.to_json(), REPLY_TIMEOUT) {
        Ok(_) => Ok(()),
        Err(_) => state_dir::spool_status_line(&kernel.state_dir, &event.into_spool_json()),
    }
}

/// Runs `errand` in a copy of this process. The pipe closes when that ends.
fn fork_courier(errand: impl FnOnce()) -> io::Result<PipeReader> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let (ended, _held_until_exit) = io::pipe()?;
    // SAFETY: this process has one thread.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            // Claude also waits for its pipes to close.
            let _ = (dup2_stdin(&null), dup2_stdout(&null), dup2_stderr(&null));
            errand();
            process::exit(0)
        }
        _ => Ok(ended),
    }
}

fn run_shell(command: &OsStr, stdin_head: &[u8]) -> io::Result<i32> {
    let spawn = |shell| Command::new(shell).arg("-c").arg(command).stdin(Stdio::piped()).spawn();
    let mut child = spawn("bash").or_else(|_| spawn("/bin/sh"))?;
    if let Some(mut pipe) = child.stdin.take() {
        // The command is free not to read it.
        let _ = io::copy(&mut stdin_head.chain(io::stdin()), &mut pipe);
    }
    child.wait().map(exit_code)
}
