//! The platform-neutral modules, with no process, socket or real clock.

mod guard;
mod input;
mod keys;
mod output;
mod properties;
mod relay;
