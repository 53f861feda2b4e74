use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

#[test]
fn the_exit_code_is_passed_on_and_told_to_the_kernel() {
    for (script, code) in [("exit 7", 7), ("kill -9 $$", 137)] {
        let folder = Folder::new();
        let kernel = Kernel::listen(&folder);
        let (mut proxy, mut terminal) = Proxy::raw(&folder, &format!("await go; {script}"));
        let (mut connection, _) = kernel.greet();
        assert_eq!(fs::read_to_string(folder.path("proxy-alive")).unwrap().trim(), proxy.0.id().to_string());
        folder.touch("go");
        assert_eq!(proxy.finish(&mut terminal), Some(code));
        assert_eq!(connection.next(), json!({"type": "proxy.exit", "code": code}));
        assert!(!folder.path("proxy-alive").exists());
        assert_eq!(folder.spooled(), []);
    }
}

#[test]
fn the_exit_is_spooled_when_the_kernel_is_absent_or_hung() {
    for hung in [false, true] {
        let folder = Folder::new();
        let _kernel = hung.then(|| Kernel::listen(&folder));
        let (mut proxy, mut terminal) = Proxy::raw(&folder, "exit 3");
        assert_eq!(proxy.finish(&mut terminal), Some(3));
        assert_eq!(folder.spooled()[0].1, json!({"version": 1, "type": "proxy.exit", "code": 3}));
    }
}

#[test]
fn a_successors_alive_file_is_left() {
    let folder = Folder::new();
    let (mut proxy, mut terminal) = Proxy::raw(&folder, "echo 1 > proxy-alive");
    proxy.finish(&mut terminal);
    assert!(folder.path("proxy-alive").exists());
}

#[test]
fn a_grandchild_on_the_pty_does_not_keep_the_proxy() {
    for grandchild in ["await never", "yes"] {
        let folder = Folder::new();
        let (mut proxy, mut terminal) = Proxy::raw(&folder, &format!("trap '' HUP; {grandchild} & exit 4"));
        assert_eq!(proxy.finish(&mut terminal), Some(4));
    }
}

#[test]
fn a_signal_hangs_up_the_child() {
    for signal in [Signal::HUP, Signal::TERM] {
        let folder = Folder::new();
        let (mut proxy, mut terminal) = Proxy::raw(&folder, "exec cat");
        proxy.signal(signal);
        assert_eq!(proxy.finish(&mut terminal), Some(129));
    }
}

#[test]
fn losing_the_terminal_hangs_up_the_child() {
    let folder = Folder::new();
    let (mut proxy, terminal) = Proxy::raw(&folder, "exec yes");
    drop(terminal);
    assert_eq!(proxy.exit_code(), Some(129));
    assert!(!folder.path("proxy-alive").exists());
}

#[test]
fn a_child_that_ignores_the_hang_up_is_killed_even_behind_a_stalled_terminal() {
    let folder = Folder::new();
    let (mut proxy, _terminal) = Proxy::raw(&folder, "trap '' HUP; : > deaf; exec yes");
    folder.wait_for_file("deaf");
    proxy.signal(Signal::TERM);
    assert_eq!(proxy.exit_code(), Some(137));
}

#[test]
fn the_rest_of_the_group_is_killed_though_its_leader_has_gone() {
    let folder = Folder::new();
    let script = "(trap '' HUP; : > deaf; await never) & echo $! > pid; : > written; exec cat";
    let (mut proxy, mut terminal) = Proxy::raw(&folder, script);
    folder.wait_for_file("deaf");
    folder.wait_for_file("written");
    proxy.signal(Signal::TERM);
    assert_eq!(proxy.finish(&mut terminal), Some(129));
    let pid = fs::read_to_string(folder.path("pid")).unwrap();
    wait_until("the grandchild to end", || !is_running(&pid));
}

#[test]
fn a_missing_command_is_one_line_and_127() {
    let (folder, mut terminal) = (Folder::new(), Terminal::open());
    let mut command = folder.command("run");
    command.args(["--", "./absent"]);
    assert_eq!(Proxy::spawn_command(command, &terminal).finish(&mut terminal), Some(127));
    assert_eq!(terminal.shown, b"cl-proxy: ./absent: command not found\r\n");
    assert!(!folder.path("proxy-alive").exists());
}

#[test]
fn with_no_terminal_the_proxy_becomes_the_command() {
    let output =
        Folder::new().command("run").args(["--", "sh", "-c", "echo $PPID; exit 5"]).output().unwrap();
    assert_eq!(output.status.code(), Some(5));
    assert_eq!(output.stdout, format!("{}\n", std::process::id()).as_bytes());
}
