use rustix::termios::{OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

use crate::support::*;

fn noise(length_bytes: usize) -> Vec<u8> {
    let mut bytes = vec![0; length_bytes];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

#[test]
fn input_is_byte_exact() {
    let folder = Folder::new();
    let (_proxy, mut terminal) = Proxy::raw(&folder, "exec cat > received");
    terminal.send(noise(300_000));
    folder.expect_received(noise(300_000));
}

#[test]
fn output_is_byte_exact_and_drained_before_exit() {
    let folder = Folder::new();
    let output = [noise(1_000_000), b"\x1b]7501;?\x07\x1b]7501;state=idle\x1b\\".to_vec()].concat();
    std::fs::write(folder.path("output"), &output).unwrap();
    let (mut proxy, mut terminal) = Proxy::raw(&folder, "cat output");
    assert_eq!(proxy.finish(&mut terminal), Some(0));
    assert!(terminal.shown == output);
}

#[test]
fn size_and_modes_are_copied_and_the_terminal_restored() {
    let (folder, mut terminal) = (Folder::new(), Terminal::open());
    terminal.resize(31, 97);
    let mut modes = tcgetattr(&terminal.slave).unwrap();
    modes.special_codes[SpecialCodeIndex::VINTR] = 0x18;
    tcsetattr(&terminal.slave, OptionalActions::Now, &modes).unwrap();
    let state = |terminal: &Terminal| {
        format!("{:?}", (tcgetattr(&terminal.slave), rustix::fs::fcntl_getfl(&terminal.slave)))
    };
    let before = state(&terminal);

    let mut proxy = Proxy::spawn(
        &folder,
        &terminal,
        &[],
        "trap 'stty size; exit' WINCH; stty size; stty -a; await never",
    );
    terminal.expect("31 97");
    terminal.expect("intr = ^X");
    terminal.resize(40, 120);
    terminal.expect("40 120");
    proxy.finish(&mut terminal);
    assert_eq!(state(&terminal), before);
}

#[test]
fn a_child_that_writes_without_reading_does_not_deadlock() {
    let folder = Folder::new();
    let script = "await go; head -c 2000000 /dev/zero; printf done; exec cat > received";
    let (_proxy, mut terminal) = Proxy::raw(&folder, script);
    terminal.send("a".repeat(500_000));
    folder.touch("go");
    terminal.expect("done");
    folder.expect_received("a".repeat(500_000));
}

#[test]
fn keys_reach_the_child_while_the_terminal_is_stalled() {
    let folder = Folder::new();
    let (_proxy, mut terminal) = Proxy::raw(&folder, "head -c 300000 /dev/zero & exec cat > received");
    terminal.send("abc");
    folder.expect_received("abc");
}

/// Context switches are the one sign of polling that does not depend on the machine's speed.
#[cfg(target_os = "linux")]
#[test]
fn an_idle_proxy_does_not_wake() {
    let folder = Folder::new();
    let kernel = Kernel::listen(&folder);
    let (proxy, _terminal) = Proxy::raw(&folder, "exec cat");
    let _connection = kernel.greet();
    let status = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", proxy.0.id())).unwrap();
        status
            .lines()
            .filter(|line| line.contains("ctxt_switches") || line.starts_with("State"))
            .collect::<String>()
    };
    let mut samples = Vec::new();
    wait_until("a long unbroken sleep", || {
        samples.push(status());
        samples
            .rchunks_exact(300)
            .next()
            .is_some_and(|last| last.iter().all(|one| one == &last[0] && one.contains("sleeping")))
    });
}
