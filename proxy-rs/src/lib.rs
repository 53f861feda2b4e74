//! The terminal proxy and hook client of claude-loop; `docs/proxy.md` is the manual.
//!
//! `modes` does the I/O, through `os`, which is `unix` or `windows`. The rest is given its bytes and its time.

pub mod args;
pub mod guard;
pub mod hook_event;
pub mod input;
pub mod keys;
pub mod modes;
pub mod os;
pub mod output;
pub mod protocol;
pub mod quiet;
pub mod quoting;
pub mod relay;
#[cfg(unix)]
mod unix;
mod untold;
#[cfg(windows)]
mod windows;
