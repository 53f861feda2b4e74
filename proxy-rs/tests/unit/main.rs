//! The platform-neutral modules, with no process, socket or real clock.

mod console;
mod guard;
mod input;
mod keys;
mod output;
mod properties;
mod quoting;
mod relay;
