use serde_json::json;

use crate::support::*;

#[test]
fn hello_carries_what_happened_with_no_kernel_and_tells_presses_once() {
    let folder = Folder::new();
    let (_proxy, mut terminal) =
        Proxy::raw(&folder, r"printf '\033]7501;state=idle\007'; exec cat > received");
    terminal.send("\x1b[20~\x1b[20~a\r");
    folder.expect_received("a\r");
    terminal.expect("idle");

    let kernel = Kernel::listen(&folder);
    let (mut connection, hello) = kernel.greet();
    assert_eq!(hello["counters"], json!({"input": 2, "report": 1}));
    assert_eq!(hello["report"]["state"], "idle");
    assert_eq!([&hello["submits"], &hello["afkPresses"]], [1, 2]);
    assert!(hello["inputAgeMs"].is_u64() && hello["typingAgeMs"].is_u64());
    terminal.send("\x1b[20~");
    assert_eq!(connection.next()["type"], "proxy.afk", "nothing is replayed");

    drop((connection, kernel));
    assert_eq!(Kernel::listen(&folder).greet().1["afkPresses"], 0);
}

#[test]
fn a_kernel_that_never_answers_delays_no_key_and_is_given_up_for_its_successor() {
    let folder = Folder::new();
    let _hung = Kernel::listen(&folder);
    let (_proxy, mut terminal) = Proxy::raw(&folder, "exec cat");
    terminal.send("echo");
    terminal.expect("echo");
    assert_eq!(Kernel::listen(&folder).greet().1["counters"]["input"], 4);
}

#[test]
fn a_kernel_that_stops_reading_is_dropped_and_no_press_is_lost_or_repeated() {
    const PRESSES: u64 = 100_000;
    let folder = Folder::new();
    let kernel = Kernel::listen(&folder);
    let (_proxy, mut terminal) = Proxy::raw(&folder, "exec cat");
    let (mut stalled, _) = kernel.greet();
    terminal.send("\x1b[20~".repeat(PRESSES as usize) + "end");
    terminal.expect("end");
    let (_, hello) = kernel.greet();
    let told =
        std::iter::from_fn(|| stalled.try_next()).filter(|message| message["type"] == "proxy.afk").count();
    assert_eq!(hello["afkPresses"], PRESSES - told as u64);
}
