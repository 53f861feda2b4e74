#!/bin/sh
# Renders the committed PNGs from the SVGs beside them. Needs rsvg-convert (Debian: librsvg2-bin).
set -eu
cd "$(dirname "$0")"
for tone in needs-you trouble held busy idle stopped; do
  rsvg-convert -w 16 "$tone.svg" -o "$tone.png"
  rsvg-convert -w 32 "$tone.svg" -o "$tone@2x.png"
  rsvg-convert -w 48 "$tone.svg" -o "$tone@3x.png"
done
rsvg-convert -w 256 app.svg -o app.png
