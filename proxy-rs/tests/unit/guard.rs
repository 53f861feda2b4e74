use cl_proxy::guard::{Situation, admit};
use cl_proxy::protocol::{Counters, Injection, Refusal};

fn injection(paste: Option<&str>, keys: &str) -> Injection {
    Injection { counters: Counters::default(), paste: paste.map(Into::into), keys: keys.into() }
}

#[test]
fn text_is_bracketed_and_keys_are_not() {
    let calm = Situation::default();
    assert_eq!(admit(&injection(Some("é\n\t"), "\r"), calm).unwrap(), "\x1b[200~é\n\t\x1b[201~\r".as_bytes());
    assert_eq!(admit(&injection(None, "\x1b"), calm).unwrap(), b"\x1b");
    assert!(admit(&injection(Some(&"a".repeat(1 << 20)), "12345678"), calm).is_ok());
}

#[test]
fn control_characters_and_excess_are_invalid() {
    for paste in ["\x1b[201~", "\r", "\0", "\x7f", "\u{9b}", &"a".repeat((1 << 20) + 1)] {
        assert_eq!(admit(&injection(Some(paste), ""), Situation::default()), Err(Refusal::Invalid));
    }
    assert_eq!(admit(&injection(None, "123456789"), Situation::default()), Err(Refusal::Invalid));
}

#[test]
fn refusals_come_in_order() {
    let busy = Situation { injecting: true, ..Situation::default() };
    for (situation, refusal) in [
        (Situation { counters: Counters { input: 1, report: 1 }, ..busy }, Refusal::Input),
        (Situation { input_pending: true, ..busy }, Refusal::Input),
        (Situation { counters: Counters { input: 0, report: 1 }, ..busy }, Refusal::Report),
        (Situation { output_pending: true, ..busy }, Refusal::Report),
        (busy, Refusal::Busy),
    ] {
        assert_eq!(admit(&injection(Some("\0"), ""), situation), Err(refusal));
    }
}
