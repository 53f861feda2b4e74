use serde_json::json;
use tungstenite::Message;

use crate::support::*;

#[test]
fn hello_names_the_processes_and_a_fresh_state() {
    let folder = Folder::new();
    let kernel = Kernel::listen(&folder);
    let (proxy, mut terminal) = Proxy::raw(&folder, "printf '<%s>' $$; exec cat");
    let (_, hello) = kernel.greet();
    terminal.expect(&format!("<{}>", hello["childPid"]));
    let expected = json!({
        "type": "proxy.hello", "protocol": 1, "proxyPid": proxy.0.id(), "childPid": hello["childPid"],
        "counters": {"input": 0, "report": 0}, "report": null,
        "inputAgeMs": null, "typingAgeMs": null, "submits": 0, "afkPresses": 0,
    });
    assert_eq!(hello, expected);
}

#[test]
fn only_human_input_is_told_and_only_the_afk_key_is_swallowed() {
    let folder = Folder::new();
    let kernel = Kernel::listen(&folder);
    let (_proxy, mut terminal) = Proxy::raw(&folder, "exec cat > received");
    let (mut connection, _) = kernel.greet();
    let mut sent = "\x1bP>|tmux 3.3a\x1b\\\x1b[?1;2c\x1b[I\x1b[<35;1;1M".to_owned();
    terminal.send(format!("{sent}\x1b[20~"));
    assert_eq!(connection.next(), json!({"type": "proxy.afk"}));
    let steps = [
        ("a", "key", 0),
        ("\x1b", "escape", 0),
        ("\x1b]", "key", 0),
        ("\x1b[200~\r\x1b[20~\x1b[201~", "paste", 0),
        ("\x1b[<0;1;1M", "click", 0),
        ("\r", "key", 1),
    ];
    for (input, (bytes, kind, submits)) in (1..).zip(steps) {
        terminal.send(bytes);
        sent += bytes;
        let counters = json!({"input": input, "report": 0});
        assert_eq!(
            connection.next(),
            json!({"type": "proxy.input", "kind": kind, "counters": counters, "submits": submits})
        );
    }
    folder.expect_received(sent);
}

#[test]
fn the_afk_key_can_be_chosen() {
    let (folder, mut terminal) = (Folder::new(), Terminal::open());
    let kernel = Kernel::listen(&folder);
    let _proxy = Proxy::spawn(&folder, &terminal, &["--afk-key", "f2 ctrl+g"], "exec cat");
    let (mut connection, _) = kernel.greet();
    terminal.send("\x07\x1bOQ\x1b[20~");
    for r#type in ["proxy.afk", "proxy.afk", "proxy.input"] {
        assert_eq!(connection.next()["type"], r#type);
    }
}

#[test]
fn the_query_is_answered_and_changes_of_report_are_relayed() {
    let folder = Folder::new();
    let kernel = Kernel::listen(&folder);
    let script = r"await go
        printf '\033]7501;%s\007' '?' state=idle state=idle state=working:id=1 state=blocked:kind=permission:msg=aGk=
        exec cat > received";
    let (_proxy, _terminal) = Proxy::raw(&folder, script);
    let (mut connection, _) = kernel.greet();
    folder.touch("go");
    let idle = json!({"state": "idle", "kind": null, "message": null});
    let blocked = json!({"state": "blocked", "kind": "permission", "message": "hi"});
    for (count, report) in [(1, idle), (2, blocked)] {
        let counters = json!({"input": 0, "report": count});
        assert_eq!(
            connection.next(),
            json!({"type": "proxy.report", "report": report, "counters": counters})
        );
    }
    folder.expect_received("\x1b]7501;?\x1b\\");
}

#[test]
fn output_is_told() {
    let folder = Folder::new();
    let kernel = Kernel::listen(&folder);
    let (_proxy, mut terminal) = Proxy::raw(&folder, "exec cat");
    let (mut connection, _) = kernel.greet();
    terminal.send("a");
    connection.skip_to("proxy.input");
    assert_eq!(connection.try_next(), Some(json!({"type": "proxy.output"})));
}

#[test]
fn pings_are_answered_and_unknown_messages_ignored() {
    let folder = Folder::new();
    let kernel = Kernel::listen(&folder);
    let (_proxy, _terminal) = Proxy::raw(&folder, "exec cat");
    let (mut connection, _) = kernel.greet();
    connection.send(json!({"type": "from-the-future", "id": 7}));
    for message in [Message::text("{"), Message::binary(vec![0]), Message::Ping("there?".into())] {
        connection.0.send(message).unwrap();
    }
    while connection.0.read().unwrap() != Message::Pong("there?".into()) {}
}
