use cl_proxy::keys::{ALT, CTRL, Chord, Key, KeySpec};

#[test]
fn names_and_modifiers_parse() {
    for (text, key, modifiers) in [
        ("f1", Key::Function(1), 0),
        ("F12", Key::Function(12), 0),
        ("ctrl+G", Key::Char('g'), CTRL),
        ("alt+G", Key::Char('G'), ALT),
        ("ctrl+alt+del", Key::Delete, CTRL | ALT),
        ("alt++", Key::Char('+'), ALT),
        ("+", Key::Char('+'), 0),
        ("é", Key::Char('é'), 0),
        ("space", Key::Char(' '), 0),
    ] {
        assert_eq!(text.parse(), Ok(Chord::new(key, modifiers)), "{text}");
    }
}

#[test]
fn bad_specs_are_errors() {
    for spec in ["", " ", "f0", "f13", "f09", "ctrl+", "shift+a", "ab", "f9 nope", "\x07"] {
        assert!(spec.parse::<KeySpec>().is_err(), "{spec:?}");
    }
}
