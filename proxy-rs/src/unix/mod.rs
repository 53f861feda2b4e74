//! The four modes on Linux and macOS. Each returns the exit code.

mod child;
mod exec;
mod hook;
mod link;
mod pump;
mod run;
mod signals;
mod socket;
mod state_dir;
mod status_line;
mod summon;
mod terminal;
mod wait;

pub use exec::detach;
pub use hook::hook;
pub use run::run;
pub use status_line::status_line;
