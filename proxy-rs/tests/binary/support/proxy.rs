use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd, ioctl_fionbio};
use rustix::process::{Pid, Signal, ioctl_tiocsctty, kill_process, setsid};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::{Folder, wait_for, wait_until};

fn process_state(pid: &str) -> String {
    let output = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap();
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub fn is_running(pid: &str) -> bool {
    let state = process_state(pid);
    !state.is_empty() && !state.starts_with('Z')
}

/// The PTY that stands for tmux. It reads only when asked to, so by default it is a stalled one.
pub struct Terminal {
    pub master: File,
    pub slave: File,
    pub shown: Vec<u8>,
}

impl Terminal {
    pub fn open() -> Self {
        // Asked for atomically where possible: a master leaked to another test would hide a hang-up.
        #[cfg(target_os = "linux")]
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        #[cfg(not(target_os = "linux"))]
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY;
        let master = openpt(flags).unwrap();
        fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        grantpt(&master).unwrap();
        unlockpt(&master).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(ptsname(&master, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        ioctl_fionbio(&master, true).unwrap();
        let terminal = Self { master: master.into(), slave: slave.into(), shown: Vec::new() };
        terminal.resize(24, 80);
        terminal
    }

    pub fn resize(&self, rows: u16, columns: u16) {
        tcsetwinsize(&self.master, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
    }

    pub fn read(&mut self) {
        let _ = (&self.master).take(1 << 20).read_to_end(&mut self.shown);
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        let mut rest = bytes.as_ref();
        wait_until("the proxy to take input", || {
            while let Ok(count @ 1..) = self.master.write(rest) {
                rest = &rest[count..];
            }
            rest.is_empty()
        });
    }

    pub fn expect(&mut self, text: &str) {
        wait_until(text, || {
            self.read();
            memchr::memmem::find(&self.shown, text.as_bytes()).is_some()
        });
    }
}

pub struct Proxy(pub Child);

impl Proxy {
    /// Runs `script` in `sh`, where `await NAME` waits for the test to touch that file, or to end.
    pub fn spawn(folder: &Folder, terminal: &Terminal, options: &[&str], script: &str) -> Self {
        let prelude = format!(
            "await() {{ while [ ! -e \"$1\" ]; do [ -d '{}' ] || exit; sleep 0.02; done; }}",
            folder.path("").display()
        );
        let mut command = folder.command("run");
        command.args(options).args(["--", "sh", "-c", &format!("{prelude}\n{script}")]);
        Self::spawn_command(command, terminal)
    }

    pub fn spawn_command(mut command: Command, terminal: &Terminal) -> Self {
        let slave = || terminal.slave.try_clone().unwrap();
        command.stdin(slave()).stdout(slave()).stderr(slave());
        // SAFETY: two system calls, which neither allocate nor lock.
        unsafe {
            command.pre_exec(|| {
                setsid()?;
                Ok(ioctl_tiocsctty(rustix::stdio::stdin())?)
            });
        }
        Self(command.spawn().unwrap())
    }

    /// Returns once the child's terminal is raw, as Claude's is.
    pub fn raw(folder: &Folder, script: &str) -> (Self, Terminal) {
        let mut terminal = Terminal::open();
        let proxy =
            Self::spawn(folder, &terminal, &[], &format!("stty raw -echo -iexten; printf ready; {script}"));
        terminal.expect("ready");
        terminal.shown.drain(.."ready".len());
        (proxy, terminal)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Whatever `action` sends is all there at once when the proxy next looks.
    pub fn while_stopped(&self, action: impl FnOnce()) {
        self.signal(Signal::STOP);
        wait_until("the proxy to stop", || process_state(&self.0.id().to_string()).starts_with('T'));
        action();
        self.signal(Signal::CONT);
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_for("the proxy to exit", || self.0.try_wait().unwrap()).code()
    }

    /// Like `exit_code`, with a terminal that keeps reading.
    pub fn finish(&mut self, terminal: &mut Terminal) -> Option<i32> {
        wait_until("the proxy to exit", || {
            let ended = self.0.try_wait().unwrap().is_some();
            terminal.read();
            ended
        });
        self.exit_code()
    }
}

impl Drop for Proxy {
    /// Closing its PTY hangs up the child; scripts that ignore that end with their folder.
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
