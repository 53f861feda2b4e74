use std::process::{Command, Output};

use crate::support::*;

fn run(line: &str) -> Output {
    let folder = Folder::new();
    Command::new(BINARY).current_dir(folder.path("")).args(line.split_whitespace()).output().unwrap()
}

#[test]
fn the_version_is_printed() {
    assert_eq!(run("--version").stdout, format!("cl-proxy {}\n", env!("CARGO_PKG_VERSION")).as_bytes());
}

#[test]
fn bad_arguments_print_the_usage_and_exit_2() {
    for line in [
        "",
        "dance",
        "detach",
        "detach --",
        "detach true",
        "run --socket s -- true",
        "run --socket s --state-dir d",
        "run --socket s --state-dir d --afk-key f13 -- true",
        "run --socket s --state-dir d --then x -- true",
        "status-line --socket s --state-dir",
    ] {
        let output = run(line);
        assert_eq!(output.status.code(), Some(2), "{line}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("usage:"), "{line}");
    }
}

#[test]
fn a_misconfigured_hook_does_not_deny_claudes_tools() {
    let output = run("hook --socket");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b""[..]));
}

#[test]
fn detach_closes_leaked_descriptors_and_keeps_the_pid() {
    let probe = "echo $$; if (: <&7) 2>/dev/null; then echo open; else echo closed; fi";
    for (through, expected) in [("", "open"), (r#""$0" detach --"#, "closed")] {
        let script = format!(r#"echo $$; exec {through} sh -c "$1" 7</dev/null"#);
        let output = Command::new("sh").args(["-c", &script, BINARY, probe]).output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let lines: Vec<_> = stdout.lines().collect();
        assert_eq!(lines, [lines[0], lines[0], expected]);
    }
    assert_eq!(run("detach -- ./absent").status.code(), Some(127));
}
