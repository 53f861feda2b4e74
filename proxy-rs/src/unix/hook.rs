//! `hook` mode: one message to the kernel, one reply, and the spool if that fails.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::process;
use std::time::{Duration, Instant};

use super::socket::{self, Progress, Received};
use super::state_dir::{self, MAX_SPOOLED_FILES, MAX_SPOOLED_FILES_FOR_TOOLS};
use super::wait::wait_until;
use crate::args::KernelPaths;
use crate::hook_event::{HookEvent, MAX_PAYLOAD_BYTES};
use crate::protocol::FromKernel;

const REPLY_TIMEOUT: Duration = Duration::from_secs(2);

/// Always 0 and silent on failure: a broken loop must not break Claude.
pub fn hook(kernel: &KernelPaths) -> i32 {
    let _ = relay_hook(kernel);
    0
}

fn relay_hook(kernel: &KernelPaths) -> io::Result<()> {
    let since_epoch = state_dir::since_epoch();
    let stdin = read_stdin();
    if stdin.len() > MAX_PAYLOAD_BYTES {
        // Claude would report a broken pipe.
        return io::copy(&mut io::stdin(), &mut io::sink()).map(drop);
    }
    let json = String::from_utf8_lossy(&stdin);
    let event = HookEvent::new("hook", &json, since_epoch, process::id()).ok_or(ErrorKind::InvalidData)?;
    match ask(&kernel.socket, event.to_json(), REPLY_TIMEOUT) {
        Ok(stdout) => io::stdout().write_all(stdout.as_bytes()).and_then(|()| io::stdout().flush()),
        Err(_) => {
            let max_files =
                if event.is_about_a_tool() { MAX_SPOOLED_FILES_FOR_TOOLS } else { MAX_SPOOLED_FILES };
            let id = event.id.clone();
            state_dir::spool_event(&kernel.state_dir, &id, &event.into_spool_json(), max_files)
        }
    }
}

/// Stops one byte past the limit, so that the caller can tell it was passed.
pub fn read_stdin() -> Vec<u8> {
    let mut bytes = Vec::new();
    // What a failed read leaves is not JSON, and is dropped as such.
    let _ = io::stdin().take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut bytes);
    bytes
}

/// Sends `json` and returns the reply's `stdout`.
pub fn ask(path: &Path, json: String, timeout: Duration) -> io::Result<String> {
    let deadline = Instant::now() + timeout;
    let wait = |interest| wait_until(interest, deadline).then_some(()).ok_or(ErrorKind::TimedOut);
    let mut progress = socket::connect(path)?;
    let mut socket = loop {
        match progress {
            Progress::Open(socket) => break socket,
            Progress::Opening(opening) => {
                wait(opening.interest())?;
                progress = opening.advance()?;
            }
        }
    };
    socket.write(json)?;
    while Instant::now() < deadline {
        socket.flush()?;
        match socket.receive()? {
            Received::Text(text) => {
                if let Some(FromKernel::HookReply { stdout }) = FromKernel::parse(&text) {
                    socket.close();
                    return Ok(stdout);
                }
            }
            Received::Other => {}
            Received::Nothing => wait(socket.interest())?,
        }
    }
    Err(ErrorKind::TimedOut.into())
}
