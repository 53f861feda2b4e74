//! Sleeping until a descriptor is ready. `filedescriptor::poll` uses `select` on macOS, whose own
//! `poll` does not work on terminals.

use std::os::fd::{AsFd, AsRawFd};
use std::time::{Duration, Instant};

use filedescriptor::{POLLERR, POLLHUP, POLLIN, POLLOUT, pollfd};

use crate::os::Ready;

#[derive(Clone, Copy)]
pub struct Interest(pollfd);

impl Interest {
    pub fn new(fd: impl AsFd, read: bool, write: bool) -> Self {
        let events = if read { POLLIN } else { 0 } | if write { POLLOUT } else { 0 };
        Self(pollfd { fd: fd.as_fd().as_raw_fd(), events, revents: 0 })
    }
}

/// `None` if a signal cut the wait short, when nothing is known of any descriptor.
pub fn wait<const N: usize>(
    interests: [Option<Interest>; N],
    deadline: Option<Instant>,
) -> Option<[Ready; N]> {
    let mut fds: Vec<pollfd> = interests.iter().flatten().map(|interest| interest.0).collect();
    // Rounded up, since poll counts in milliseconds and waking early would spin.
    let timeout = deadline.map(|deadline| {
        let left = deadline.saturating_duration_since(Instant::now());
        Duration::from_millis(left.as_micros().div_ceil(1000) as u64)
    });
    filedescriptor::poll(&mut fds, timeout).ok()?;
    let mut results = fds.iter().map(|fd| Ready {
        any: fd.revents != 0,
        readable: fd.revents & POLLIN != 0,
        hung_up: fd.revents & (POLLHUP | POLLERR | libc::POLLNVAL) != 0,
    });
    Some(interests.map(|interest| interest.and_then(|_| results.next()).unwrap_or_default()))
}
