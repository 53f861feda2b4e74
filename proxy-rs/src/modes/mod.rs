//! The modes that every system shares. Each returns the exit code.

mod hook;
mod link;
mod marks;
mod pump;
mod run;
mod socket;
mod state_dir;
mod status_line;
mod summon;

pub use hook::hook;
pub use run::run;
pub use status_line::status_line;
