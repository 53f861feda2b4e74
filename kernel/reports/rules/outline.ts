// A report as headings, rows and quotations, which are then printed for the terminal or as Markdown.
import {
  changeWords,
  currentStateWords,
  effortWords,
  landedWords,
  momentWords,
  reviewCountWords,
  reviewTitleWords,
  sizeWords,
  spanWords,
  spendSourceWords,
  summaryWords,
  timeSums,
  typedLabel,
  withoutRepeats,
} from '../../contract/report-words.ts';
import { type LoopReport, type Report, TIME_KINDS, type TimeKind } from '../../contract/report.ts';

export interface OutlineRow {
  label: string;
  /** One line of prose. */
  text: string;
  /** Lines that must keep their exact characters. */
  code?: string[];
  /** Lines of outside text, shown as a quotation. */
  quote?: string;
}

export interface Outline {
  title: string;
  intro: string[];
  sections: { title: string; rows: OutlineRow[] }[];
  footnotes: string[];
}

const BAR_CELLS = 60;
/** For each loop. */
const REVIEW_ROWS_MAX = 20;
const MARKS: Record<TimeKind | 'off', string> = {
  working: '#',
  idle: '.',
  held: 'h',
  limited: 'L',
  down: 'x',
  off: ' ',
};

function barOf({ timeline }: LoopReport, { from, periodMs }: Report): string {
  const cellMs = periodMs / BAR_CELLS;
  const cells = Array.from({ length: BAR_CELLS }, (_, cell) => {
    const startMs = Date.parse(from) + cell * cellMs;
    const shares = new Map<string, number>();
    for (const span of timeline) {
      const ms = Math.min(Date.parse(span.to), startMs + cellMs) - Math.max(Date.parse(span.from), startMs);
      const mark = MARKS[span.kind];
      // A loop that ran for any part of a cell shows in it.
      if (ms > 0 && !span.off) shares.set(mark, (shares.get(mark) ?? 0) + ms);
    }
    return [...shares].sort(([, a], [, b]) => b - a)[0]?.[0] ?? MARKS.off;
  });
  return `|${cells.join('')}|`;
}

function rowsOf(loop: LoopReport, report: Report): OutlineRow[] {
  const { name, verdict, lastMessage, changes, typed, typedCount } = loop;
  const moment = (at: string): string => momentWords(at, report.to);
  const rows: OutlineRow[] = [];
  const add = (label: string, text: string, more: Pick<OutlineRow, 'code' | 'quote'> = {}): void => {
    rows.push({ label, text, ...more });
  };
  if (loop.outcome === null) add('now', `${currentStateWords(loop)} (since ${moment(loop.now.since)})`);
  else add('outcome', `${currentStateWords(loop)} (${moment(loop.outcome.at)})`);
  for (const { text, at } of loop.earlierRuns ?? []) add('earlier run', `${text} (${moment(at)})`);
  const about = ({ item }: { item: string | null }): string => (item === null ? '' : ` on "${item}"`);
  if (verdict !== null) {
    const { passed, summary, excerpt, output, iteration } = verdict;
    const whole = `claude-loop trace ${name} --type verdict --iteration ${iteration} --lines 1`;
    add('verifier', `${passed ? 'passed' : 'failed'}${about(verdict)}: ${summary}`, {
      quote: excerpt,
      ...(!passed && excerpt !== output && { code: [whole] }),
    });
  }
  if (lastMessage !== null)
    add('last said', `at ${moment(lastMessage.at)}${about(lastMessage)}`, { quote: lastMessage.text });
  const commits = changes.commits.map(
    (each) => `${each.id.slice(0, 7)} ${each.subject} (${sizeWords(each)})`,
  );
  const changed = changeWords(changes);
  if (changed !== null) add('changes', changed, { quote: commits.join('\n') });
  if (loop.landed !== undefined) add('landed', landedWords(loop.landed));
  add('effort', effortWords(loop));
  add('timeline', '', { code: [barOf(loop, report)] });
  add(
    'time',
    timeSums(loop)
      .map(({ label, ms }) => `${label} ${spanWords(ms)}`)
      .join(', '),
  );
  for (const { ms, text } of loop.lost) add('lost', `${spanWords(ms)}: ${text}`);
  for (const problem of loop.problems) add('problem', problem);
  if (typedCount > typed.length)
    add('typed', `${typedCount - typed.length} earlier ones are in`, {
      code: [`claude-loop trace ${name} --type wake.typed --lines ${typedCount}`],
    });
  for (const each of withoutRepeats(typed))
    add('typed', `at ${moment(each.at)} (${typedLabel(each)})`, { quote: each.text });
  return rows;
}

function reviewRows({ toReview }: Report): OutlineRow[] {
  return [...Map.groupBy(toReview, ({ loop }) => loop)].flatMap(([loop, pieces]) => {
    const rows = pieces.slice(0, REVIEW_ROWS_MAX).map((piece): OutlineRow => ({
      label: loop,
      text: reviewTitleWords(piece),
      code: [piece.land, piece.discard],
    }));
    const rest = pieces.length - rows.length;
    if (rest > 0) rows.push({ label: loop, text: `And ${rest} more`, code: [`claude-loop review ${loop}`] });
    const unflagged = pieces.filter(({ flagged }) => !flagged).length;
    const all = {
      label: loop,
      text: `All ${unflagged} that have no flag`,
      code: [`claude-loop land ${loop} --passed`],
    };
    return unflagged > 1 ? [...rows, all] : rows;
  });
}

export function outlineOf(report: Report): Outline {
  const { from, to, periodMs, needsYou, toReview, loops, dormant } = report;
  const needs = needsYou.map(({ loop, text, since, fix, quote }): OutlineRow => ({
    label: loop,
    text: `${text} (${momentWords(since, to)})`,
    ...(quote !== undefined && { quote }),
    ...(fix !== null && { code: [fix] }),
  }));
  const calm = needs.length === 0 ? ' Nothing needs you.' : '';
  const waiting = toReview.length === 0 ? null : ` ${reviewCountWords(toReview.length)}.`;
  const legend = TIME_KINDS.map((kind) => `${MARKS[kind]} ${kind}`).join(', ');
  return {
    title: `The last ${spanWords(periodMs)}: ${momentWords(from, to)} to ${momentWords(to, to)}`,
    intro: [
      loops.length === 0
        ? `No loop ran in this period.${waiting ?? ''}`
        : `${summaryWords(report)}.${waiting ?? calm}`,
      ...(report.leftOut ?? []).map(({ text }) => text),
    ],
    sections: [
      ...(needs.length === 0 ? [] : [{ title: 'Needs you', rows: needs }]),
      ...(toReview.length === 0 ? [] : [{ title: 'Waits for review', rows: reviewRows(report) }]),
      ...loops.map((loop) => ({
        title: `${loop.name} (${loop.kind} in ${loop.worksIn ?? loop.cwd})`,
        rows: rowsOf(loop, report),
      })),
    ],
    footnotes: [
      ...(loops.length === 0 ? [] : [`Timelines: ${legend}, blank not running. ${spendSourceWords(report)}`]),
      ...(dormant.length === 0 ? [] : [`Stopped throughout: ${dormant.join(', ')}.`]),
    ],
  };
}
