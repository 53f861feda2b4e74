use std::io::Write;

use serde_json::{Value, json};

use crate::support::*;

fn connected(script: &str) -> (Proxy, Terminal, Connection, Kernel, Folder) {
    let folder = Folder::new();
    let kernel = Kernel::listen(&folder);
    let (proxy, terminal) = Proxy::raw(&folder, script);
    (proxy, terminal, kernel.greet().0, kernel, folder)
}

fn pasted(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~\r")
}

#[test]
fn an_injection_is_written_and_moves_no_counter() {
    let (_proxy, _terminal, mut connection, _kernel, folder) = connected("exec cat > received");
    connection.inject("a", [0, 0], Some("héllo\n"));
    assert_eq!(connection.next(), json!({"type": "proxy.injected", "id": "a", "refused": null}));
    connection.inject("b", [0, 0], None);
    assert_eq!(connection.refusal("b"), Value::Null);
    folder.expect_received(pasted("héllo\n") + "\r");
}

#[test]
fn bad_injections_are_refused_and_write_nothing() {
    let (_proxy, mut terminal, mut connection, _kernel, folder) = connected("exec cat > received");
    for paste in ["\x1b[201~", &"a".repeat((1 << 20) + 1)] {
        connection.inject("bad", [0, 0], Some(paste));
        assert_eq!(connection.refusal("bad"), "invalid");
    }
    connection.send(json!({"type": "inject", "id": "no counters", "keys": "\r"}));
    assert_eq!(connection.refusal("no counters"), "invalid");
    terminal.send(".");
    folder.expect_received(".");
}

#[test]
fn a_key_that_arrives_with_the_injection_wins() {
    let (proxy, mut terminal, mut connection, _kernel, folder) = connected("exec cat > received");
    proxy.while_stopped(|| {
        connection.inject("a", [0, 0], Some("late"));
        terminal.send("k");
    });
    assert_eq!(connection.refusal("a"), "input");
    folder.expect_received("k");
}

#[test]
fn a_report_that_arrives_with_the_injection_wins() {
    let script = r"await go; printf '\033]7501;state=blocked\007'; : > reported; exec cat";
    let (proxy, _terminal, mut connection, _kernel, folder) = connected(script);
    proxy.while_stopped(|| {
        connection.inject("a", [0, 0], Some("late"));
        folder.touch("go");
        folder.wait_for_file("reported");
    });
    assert_eq!(connection.refusal("a"), "report");
}

#[test]
fn input_that_the_child_has_not_taken_refuses() {
    let (_proxy, mut terminal, mut connection, _kernel, _folder) = connected("await never");
    terminal.send(format!("\x1b[200~{}\x1b[201~\x1b[20~", "a".repeat(300_000)));
    connection.skip_to("proxy.afk");
    connection.inject("a", [1, 0], None);
    assert_eq!(connection.refusal("a"), "input");
}

#[test]
fn nothing_lands_inside_a_humans_paste() {
    let script = r"await go; printf '\033]7501;?\007asked'; exec cat > received";
    let (_proxy, mut terminal, mut connection, _kernel, folder) = connected(script);
    terminal.send("\x1b[200~one");
    connection.skip_to("proxy.input");
    connection.inject("a", [1, 0], None);
    assert_eq!(connection.refusal("a"), "input");
    folder.touch("go");
    terminal.expect("asked");
    terminal.send("two\x1b[201~");
    folder.expect_received("\x1b[200~onetwo\x1b[201~\x1b]7501;?\x1b\\");
}

#[test]
fn a_long_injection_is_not_interrupted_by_another_a_human_or_the_kernels_death() {
    let (_proxy, mut terminal, mut connection, kernel, folder) = connected("await go; exec cat > received");
    let text = "a".repeat(1 << 20);
    connection.inject("long", [0, 0], Some(&text));
    connection.inject("next", [0, 0], None);
    assert_eq!(connection.refusal("next"), "busy");
    terminal.send("k");
    connection.skip_to("proxy.input");
    drop((connection, kernel));
    folder.touch("go");
    folder.expect_received(pasted(&text) + "k");
}

#[test]
fn an_injection_left_on_a_replaced_connection_is_never_performed() {
    let (_proxy, mut terminal, mut old, kernel, folder) = connected("exec cat > received");
    // One write, so that the injection is there, unread, when the proxy drops the connection.
    let inject = br#"{"type":"inject","id":"a","counters":{"input":0,"report":0},"paste":null,"keys":"x"}"#;
    let (close_frame, text_header) = ([0x88, 0], [0x81, inject.len() as u8]);
    old.0.get_mut().write_all(&[&close_frame[..], &text_header, inject].concat()).unwrap();
    let _new = kernel.greet();
    terminal.send(".");
    folder.expect_received(".");
}
