import type { ReactNode } from 'react';
import { needAdvice } from '../../kernel/contract/next-action.ts';
import {
  changeWords,
  effortWords,
  landedWords,
  momentWords,
  sizeWords,
  spanWords,
  typedLabel,
  withoutRepeats,
} from '../../kernel/contract/report-words.ts';
import type { LoopReport, Report, TimeKind } from '../../kernel/contract/report.ts';
import { plural } from '../../kernel/contract/text.ts';
import { capitalised, shortPath } from '../format.ts';
import { useAppState } from '../state/store.ts';
import { Badge, type DisplayTone, displayToneOfOutcome } from '../ui/badge.tsx';
import { Link } from '../ui/link.tsx';
import { markdownWords } from '../ui/markdown.tsx';
import { ProgramOutput } from '../ui/shell-command.tsx';
import { WithCode } from '../ui/with-code.tsx';
import { TimeBar } from './time-bar.tsx';

interface Props {
  loop: LoopReport;
  report: Report;
}

const TIME_KIND_TONES: Record<TimeKind, DisplayTone> = {
  working: 'busy',
  idle: 'idle',
  held: 'held',
  limited: 'trouble',
  down: 'trouble',
};

function StatusBadge({ loop: { name, outcome, now, timeline }, report }: Props): ReactNode {
  const flagged = report.needsYou.some(({ loop, reason }) => loop === name && reason === 'flagged');
  if (outcome !== null)
    return <Badge tone={flagged ? 'trouble' : displayToneOfOutcome(outcome.outcome)}>{outcome.label}</Badge>;
  if (report.needsYou.some(({ loop, reason }) => loop === name && reason === now.reason))
    return <Badge tone="needs-you">Needs you</Badge>;
  if (timeline.at(-1)?.off === true) return <Badge tone="stopped">Stopped</Badge>;
  return <Badge tone={TIME_KIND_TONES[now.kind]}>{capitalised(now.kind)}</Badge>;
}

function Detail({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Changes({ loop: { changes } }: Props): ReactNode {
  const words = changeWords(changes);
  if (words === null) return null;
  return (
    <Detail label="Changes">
      {changes.commits.length === 0 ? (
        capitalised(words)
      ) : (
        <details>
          <summary>{words}</summary>
          {changes.commits.map((commit) => (
            <p key={commit.id}>
              <code>{commit.id.slice(0, 7)}</code> {commit.subject}{' '}
              <span className="hint">{sizeWords(commit)}</span>
            </p>
          ))}
        </details>
      )}
    </Detail>
  );
}

function TypedTexts({ loop: { typed, typedCount }, report }: Props): ReactNode {
  if (typedCount === 0) return null;
  return (
    <Detail label="We typed">
      <details>
        <summary>{plural(typedCount, 'text')}</summary>
        {typedCount > typed.length && (
          <p className="hint">The first {typedCount - typed.length} are under Events.</p>
        )}
        {withoutRepeats(typed).map((each, index) => (
          <div key={index}>
            <p className="hint">
              {momentWords(each.at, report.to)}, {typedLabel(each)}
            </p>
            <p className="prose">{each.text}</p>
          </div>
        ))}
      </details>
    </Detail>
  );
}

export function LoopReportCard({ loop, report }: Props): ReactNode {
  const { home } = useAppState();
  const { name, outcome, now, verdict, lastMessage, lost, problems } = loop;
  const moment = (at: string): ReactNode => <span className="hint">({momentWords(at, report.to)})</span>;
  return (
    <article className="account" aria-label={name}>
      <header>
        <h2>
          <Link to={{ page: 'loop', name }}>{name}</Link>
        </h2>
        <StatusBadge loop={loop} report={report} />
        <span className="folder hint">{shortPath(loop.worksIn ?? loop.cwd, home)}</span>
        <span>{effortWords(loop)}</span>
      </header>
      <TimeBar loop={loop} report={report} />
      <dl>
        {outcome !== null && (
          <Detail label="Outcome">
            <WithCode text={needAdvice(name, null, outcome.text).text} /> {moment(outcome.at)}
          </Detail>
        )}
        {outcome === null && now.reason !== null && (
          <Detail label="Now">
            {needAdvice(name, now.reason, now.text).text} {moment(now.since)}
          </Detail>
        )}
        {verdict !== null && (
          <Detail label="Verifier">
            <p>
              {verdict.passed ? 'Passed' : 'Failed'}
              {verdict.item !== null && ` on “${verdict.item}”`}: <WithCode text={verdict.summary} />
            </p>
            <ProgramOutput label={`Why the verifier of ${name} failed`} text={verdict.excerpt} />
            {verdict.output !== verdict.excerpt && (
              <details>
                <summary>Its output</summary>
                <ProgramOutput label={`What the verifier of ${name} printed`} text={verdict.output} />
              </details>
            )}
          </Detail>
        )}
        {lastMessage !== null && (
          <Detail label="Last said">
            <p className="prose">
              {lastMessage.item !== null && <span className="hint">{lastMessage.item}: </span>}
              {markdownWords(lastMessage.text)} {moment(lastMessage.at)}
            </p>
          </Detail>
        )}
        <Changes loop={loop} report={report} />
        {loop.landed !== undefined && <Detail label="Landed">{landedWords(loop.landed)}</Detail>}
        {loop.earlierRuns !== undefined && (
          <Detail label="Earlier runs">
            {loop.earlierRuns.map(({ text, at }) => (
              <p key={at}>
                {needAdvice(name, null, text).text} {moment(at)}
              </p>
            ))}
          </Detail>
        )}
        {lost.length > 0 && (
          <Detail label="Time lost">
            {lost.map(({ kind, reason, text, ms }) => (
              <p key={`${kind} ${reason} ${text}`}>
                <strong>{spanWords(ms)}</strong> {needAdvice(name, reason, text).text}
              </p>
            ))}
          </Detail>
        )}
        {problems.length > 0 && (
          <Detail label="Problems">
            {problems.map((problem) => (
              <p key={problem}>{needAdvice(name, null, problem).text}</p>
            ))}
          </Detail>
        )}
        <TypedTexts loop={loop} report={report} />
      </dl>
    </article>
  );
}
