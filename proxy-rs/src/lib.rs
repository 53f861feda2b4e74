//! The terminal proxy and hook client of claude-loop; `docs/proxy.md` is the manual.
//!
//! Only `unix` talks to the operating system. The rest is given its bytes and its time.

pub mod args;
pub mod guard;
pub mod hook_event;
pub mod input;
pub mod keys;
pub mod output;
pub mod protocol;
pub mod quiet;
pub mod relay;
#[cfg(unix)]
pub mod unix;
