// Results as a Markdown table, which reads well in a terminal too.
import { type Figure, isMet, ratioOf, type Unit } from './figure.ts';

export interface Result extends Figure {
  row: string;
}

const HEADINGS = ['Row', 'Figure', 'Measured', 'Baseline', 'Ratio', 'Target', 'Result'];

const rounded = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
const amount = (value: number, unit: Unit): string => `${rounded(value)} ${unit}`.trim();

function targetWords({ target, unit }: Figure): string {
  const [sign, bound] = 'atMost' in target ? ['≤', target.atMost] : ['≥', target.atLeast];
  const words = { value: amount(bound, unit), ratio: `${bound}x`, added: `${amount(bound, unit)} added` };
  return `${sign} ${words[target.of]}`;
}

function cellsOf(result: Result): string[] {
  const { row, name, value, unit, baseline } = result;
  const ratio = ratioOf(result);
  return [
    `\`${row}\``,
    name,
    amount(value, unit),
    baseline === undefined ? '' : `${amount(baseline.value, unit)} (${baseline.name})`,
    ratio === null ? '' : `${ratio.toFixed(2)}x`,
    targetWords(result),
    isMet(result) ? 'met' : 'missed',
  ];
}

export function tableOf(results: readonly Result[]): string {
  const body = results.map(cellsOf);
  const widths = HEADINGS.map((heading, at) =>
    Math.max(heading.length, ...body.map((cells) => cells[at]?.length ?? 0)),
  );
  return [HEADINGS, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(' | ')} |`)
    .join('\n');
}
