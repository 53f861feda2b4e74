// Reads the colours and weights of a tmux capture. A terminal emulator for each of ten previews would cost far more.
import { BACKGROUND, FOREGROUND, PALETTE } from './palette.ts';

export interface Run {
  text: string;
  colour: string | undefined;
  ground: string | undefined;
  bold: boolean;
  dim: boolean;
}

type Pen = Omit<Run, 'text'> & { inverse: boolean };
const PLAIN: Pen = { colour: undefined, ground: undefined, bold: false, dim: false, inverse: false };
const NAMED = Object.values(PALETTE);
const SWITCHES: Record<number, Partial<Pen>> = {
  0: PLAIN,
  1: { bold: true },
  2: { dim: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  27: { inverse: false },
  39: { colour: undefined },
  49: { ground: undefined },
};

const rgb = (levels: number[]): string => `rgb(${levels.join(' ')})`;

function indexed(index: number): string | undefined {
  if (index < 16) return NAMED[index];
  if (index >= 232) return rgb(Array<number>(3).fill(8 + (index - 232) * 10));
  return rgb(
    [36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6).map((level) => level && 55 + level * 40),
  );
}

function restyled(before: Pen, parameters: string): Pen {
  const pen = { ...before };
  // Sub-parameters, as of a curly underline, make a code that is not a number, and so is passed over.
  const codes = parameters.split(';').map(Number);
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const tens = Math.floor(code / 10);
    const side = tens === 3 || tens === 9 ? 'colour' : 'ground';
    if (code === 38 || code === 48 || code === 58) {
      const colour = codes.shift() === 5 ? indexed(codes.shift() ?? 0) : rgb(codes.splice(0, 3));
      if (code !== 58) pen[side] = colour;
    } else if ([3, 4, 9, 10].includes(tens) && code % 10 < 8)
      pen[side] = NAMED[(code % 10) + (tens > 4 ? 8 : 0)];
    else Object.assign(pen, SWITCHES[code]);
  }
  return pen;
}

export const textOf = (line: Run[]): string => line.map(({ text }) => text).join('');

/** The lines of a capture, with no blank ones at its ends, and no two in a row. */
export function styledLines(capture: string): Run[][] {
  let pen = PLAIN;
  const lines = capture.split('\n').map((line) =>
    line.split(/\p{Cc}\[([\d;:]*)m/u).flatMap((part, index): Run[] => {
      if (index % 2 === 1) pen = restyled(pen, part);
      if (index % 2 === 1 || part === '') return [];
      const { inverse, ...look } = pen;
      const swapped = inverse ? { colour: look.ground ?? BACKGROUND, ground: look.colour ?? FOREGROUND } : {};
      return [{ text: part, ...look, ...swapped }];
    }),
  );
  const blank = lines.map((line) => textOf(line).trim() === '');
  const last = blank.lastIndexOf(false);
  return lines.filter((_line, at) => at <= last && !(blank[at] === true && (blank[at - 1] ?? true)));
}

export const isRule = (line: Run[]): boolean => /[─━╌═▔▁]{20}/.test(textOf(line));

/** What a glance needs: the last words, without Claude's empty prompt box and its footer. */
export function gist(lines: Run[][], count: number): Run[][] {
  const rules = lines.flatMap((line, at) => (isRule(line) ? [at] : []));
  const [top = 0, bottom = 0] = rules.slice(-2);
  // A suggestion is dim, but for the cursor on its first letter.
  const promptText = textOf(
    (lines[top + 1] ?? []).filter(({ dim, ground }) => !dim && ground === undefined),
  ).trim();
  const boxed = rules.length >= 2 && promptText.startsWith('❯');
  const shown = boxed ? lines.slice(0, promptText === '❯' ? top : bottom) : lines;
  return shown.filter((line) => textOf(line).trim() !== '' && !isRule(line)).slice(-count);
}
