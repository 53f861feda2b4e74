//! The real binary, on a real PTY, against a WebSocket server that each test starts.
#![cfg(unix)]

mod command_line;
mod events;
mod hooks;
mod injection;
mod lifecycle;
mod passthrough;
mod reconnection;
mod support;
