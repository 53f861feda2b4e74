#!/bin/sh
# Puts the command in ~/.local/bin and, on Linux, the app in the desktop's menu. The app stays where it is.
set -eu

case $#:${1-} in
  0: | 1:--force | 1:--remove) mode=${1-} ;;
  *)
    echo "Usage: install.sh [--force | --remove]" >&2
    exit 2
    ;;
esac

bin=$(dirname "$(readlink -f "$0")")
app=$(dirname "$bin")
top=$(dirname "$(dirname "$app")")
folder=$HOME/.local/bin
link=$folder/claude-loop
entry=${XDG_DATA_HOME:-$HOME/.local/share}/applications/claude-loop.desktop

say() { printf '%s\n' "$@"; }
shell_word() { printf "'%s'" "$(say "$1" | sed "s/'/'\\\\''/g")"; }
is_ours() { [ -L "$link" ] && [ "$(readlink "$link")" = "$bin/claude-loop" ]; }

# A desktop entry escapes a quoted argument twice, and % starts a field code.
exec_line="Exec=env \"$(say "$top/claude-loop-app" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')\""

if [ "$mode" = --remove ]; then
  if is_ours; then rm "$link" && say "Removed $link"; fi
  if grep -qsxF "$exec_line" "$entry"; then rm "$entry" && say "Removed $entry"; fi
  exit 0
fi

if [ -d "$link" ]; then
  say "$link is a folder. Move it away, then try again." >&2
  exit 1
fi
if { [ -e "$link" ] || [ -L "$link" ]; } && ! is_ours && [ "$mode" != --force ]; then
  say "$link is another file, and was left alone. To replace it: $(shell_word "$bin/install.sh") --force" >&2
  exit 1
fi
mkdir -p "$folder"
ln -sf "$bin/claude-loop" "$link"
say "Linked $link"

if [ -e "$bin/claude-loop.desktop" ]; then
  mkdir -p "$(dirname "$entry")"
  {
    grep -vE '^(Exec|Icon)=' "$bin/claude-loop.desktop"
    say "$exec_line" "Icon=$(say "$app/resources/icons/app.png" | sed 's/\\/\\\\/g')"
  } >"$entry"
  say "Added claude-loop to the desktop's menu"
  if command -v unshare >/dev/null && ! unshare --user --map-root-user true 2>/dev/null && [ ! -u "$top/chrome-sandbox" ]; then
    helper=$(shell_word "$top/chrome-sandbox")
    say "This system denies you user namespaces. The command works, but the app needs this after each unpacking:" \
      "  sudo chown root:root $helper && sudo chmod 4755 $helper"
  fi
fi

case :$PATH: in
  *":$folder:"*)
    first=$(command -v claude-loop || true)
    [ "$first" = "$link" ] || say "$first comes earlier on your PATH, and will run in its place."
    ;;
  *) say "$folder is not on your PATH. Add this to your shell's profile:" '  export PATH="$HOME/.local/bin:$PATH"' ;;
esac
command -v tmux >/dev/null || say "Loops need tmux 3.2 or newer. Install it with your system's package manager."
