//! `run` mode, from set-up to exit.

use std::ffi::OsString;
use std::io;
use std::process;
use std::time::{Duration, Instant};

use super::link::Link;
use super::pump::Pump;
use super::state_dir::{self, AliveFile, MAX_SPOOLED_FILES};
use super::summon::Summons;
use crate::args::{CommandLine, KernelPaths};
use crate::hook_event::event_id;
use crate::keys::KeySpec;
use crate::os::{Child, Signals, Terminal, exec};
use crate::protocol::ToKernel;
use crate::relay::Relay;

const EXIT_FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

pub fn run(kernel: &KernelPaths, afk_key: KeySpec, summon: Option<OsString>, command: &CommandLine) -> i32 {
    // Claude without a proxy beats no Claude. If the command is at fault, `exec` says so.
    let Ok((terminal, signals, child)) = set_up(command) else {
        return exec(command);
    };
    let _alive = AliveFile::create(&kernel.state_dir);
    let child_pid = child.pid();
    let mut relay = Relay::new(afk_key);
    let mut link = Link::new(kernel.socket.clone(), summon.map(Summons::new), Instant::now());

    let code = Pump::new(terminal, signals, child, &mut relay, &mut link, &kernel.state_dir).run();

    let exit = ToKernel::Exit { code };
    let hello = |presses| relay.hello(process::id(), child_pid, presses, Instant::now());
    if !link.finish(&exit, Instant::now() + EXIT_FLUSH_TIMEOUT, hello) {
        let id = event_id(state_dir::since_epoch(), process::id());
        let _ = state_dir::spool_event(&kernel.state_dir, &id, &exit.to_json(), MAX_SPOOLED_FILES);
    }
    code
}

fn set_up(command: &CommandLine) -> io::Result<(Terminal, Signals, Child)> {
    let terminal = Terminal::take_over()?;
    // Before reading the size or spawning, so that no resize or exit is missed.
    let signals = Signals::install()?;
    let child = Child::spawn(command, &terminal)?;
    Ok((terminal, signals, child))
}
