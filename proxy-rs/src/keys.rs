//! Keys, whatever their encoding, and the `--afk-key` syntax that names them.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Char(char),
    Function(u32),
    Escape,
    Tab,
    Enter,
    Backspace,
    Delete,
    /// A key that no spec can name, such as an arrow.
    Other,
}

/// Modifier bits, numbered as xterm and kitty do.
pub const SHIFT: u32 = 1;
pub const ALT: u32 = 2;
pub const CTRL: u32 = 4;

/// A key and its modifiers. Shift is part of a character: `A`, never shift+`a`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chord {
    pub key: Key,
    pub modifiers: u32,
}

impl Chord {
    pub const fn new(key: Key, modifiers: u32) -> Self {
        Self { key, modifiers }
    }
}

impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut name = text;
        let mut modifiers = 0;
        while let Some((prefix, rest)) = name.split_once('+') {
            modifiers |= match prefix.to_ascii_lowercase().as_str() {
                "ctrl" => CTRL,
                "alt" => ALT,
                _ => break,
            };
            name = rest;
        }
        match key_named(name) {
            // Terminals send the same byte for Ctrl+G and Ctrl+g.
            Some(Key::Char(letter)) if modifiers & CTRL != 0 => {
                Ok(Self::new(Key::Char(letter.to_ascii_lowercase()), modifiers))
            }
            Some(key) => Ok(Self::new(key, modifiers)),
            None => Err(format!(
                "unknown key {text:?}: expected [ctrl+][alt+] and one character, f1-f12, esc, tab, enter, space, bs or del"
            )),
        }
    }
}

fn key_named(name: &str) -> Option<Key> {
    if let Ok(character) = name.parse::<char>() {
        return (!character.is_control()).then_some(Key::Char(character));
    }
    match name.to_ascii_lowercase().as_str() {
        "esc" => Some(Key::Escape),
        "tab" => Some(Key::Tab),
        "enter" => Some(Key::Enter),
        "space" => Some(Key::Char(' ')),
        "bs" => Some(Key::Backspace),
        "del" => Some(Key::Delete),
        other => (1..=12).find(|number| other == format!("f{number}")).map(Key::Function),
    }
}

/// One or more alternative chords.
#[derive(Clone, Debug, PartialEq)]
pub struct KeySpec(Vec<Chord>);

impl KeySpec {
    pub fn matches(&self, chord: Chord) -> bool {
        self.0.contains(&chord)
    }
}

impl Default for KeySpec {
    fn default() -> Self {
        Self(vec![Chord::new(Key::Function(9), 0)])
    }
}

impl FromStr for KeySpec {
    type Err = String;

    fn from_str(spec: &str) -> Result<Self, String> {
        let chords: Vec<Chord> = spec.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        if chords.is_empty() {
            return Err("the AFK key is empty".into());
        }
        Ok(Self(chords))
    }
}
