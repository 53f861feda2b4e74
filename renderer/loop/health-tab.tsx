import type { ReactNode } from 'react';
import type { HealthRecord, HealthReport } from '../../kernel/contract/health.ts';
import type { LoopStatus } from '../../kernel/contract/status.ts';
import { clock, duration, moment } from '../format.ts';
import { useStore } from '../state/store.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Checks, Grade, GRADES } from '../ui/checks.tsx';
import { Command } from '../ui/command.tsx';
import { Link } from '../ui/link.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Section, Sheet } from '../ui/page.tsx';
import { VerbButton } from '../ui/verb-button.tsx';

const CHANGES_LISTED = 20;
const CURES = [
  { verb: 'reload', label: 'Reload the kernel' },
  { verb: 'restart', label: 'Restart Claude' },
  { verb: 'resume', label: 'Start the loop' },
] as const;

/** A fix that is one of our verbs is a button. Any other is the user's to run. */
function Fix({ name, fix, onDone }: { name: string; fix: string; onDone: () => void }): ReactNode {
  const { run } = useStore();
  const is = (verb: string): boolean => fix === `claude-loop ${verb} ${name}`;
  const cure = CURES.find(({ verb }) => is(verb));
  if (cure)
    return (
      <VerbButton
        look="primary"
        label={cure.label}
        pendingLabel="Fixing…"
        title={fix}
        run={() => run(`loop.${cure.verb}`, { name }).then(onDone)}
      />
    );
  if (is('attach')) return <Link to={{ page: 'loop', name, tab: 'terminal' }}>Open the terminal</Link>;
  return is('health') ? null : <Command text={fix} />;
}

function faultOf({ status, checks }: HealthReport): string {
  const fault = status === 'ok' ? undefined : checks.find((check) => check.status === status);
  return fault ? `${fault.name}: ${fault.detail}` : 'No fault';
}

function Timeline({ history, now }: { history: HealthRecord[]; now: HealthReport }): ReactNode {
  const reports = [...history, now];
  const verdicts = (report: HealthReport | undefined): string | undefined =>
    report?.checks
      .filter(({ fix }) => fix !== null)
      .map(({ name, status }) => name + status)
      .join();
  const changes = reports.filter((report, at) => verdicts(report) !== verdicts(reports[at - 1]));
  const spans = changes.map((report, at) => ({
    report,
    lastedMs: Math.max(0, Date.parse(changes[at + 1]?.at ?? now.at) - Date.parse(report.at)),
  }));
  return (
    <>
      <div className="timeline" aria-hidden="true">
        <div>
          {spans.map(({ report, lastedMs }, at) => (
            <span
              key={at}
              data-tone={GRADES[report.status].mark}
              style={{ flexGrow: lastedMs + 1 }}
              title={`${moment(report.at)}\n${faultOf(report)}`}
            />
          ))}
        </div>
        <span className="hint">{moment(changes[0]?.at ?? now.at)}</span>
        <span className="hint">Now</span>
      </div>
      <ol className="rows checks" aria-label="Changes of health">
        {spans
          .slice(-CHANGES_LISTED)
          .reverse()
          .map(({ report, lastedMs }, at) => (
            <li key={at}>
              <Grade status={report.status} />
              <time dateTime={report.at}>{moment(report.at)}</time>
              <p className="muted">
                {faultOf(report)} · {at === 0 ? 'still so' : `for ${duration(lastedMs)}`}
              </p>
            </li>
          ))}
      </ol>
    </>
  );
}

export function HealthTab({ loop: { name, state, pids, problems } }: { loop: LoopStatus }): ReactNode {
  const phase = state === 'busy' ? 'idle' : state;
  const asked = useAnswer('health.check', { name }, JSON.stringify([phase, pids, problems]));
  return (
    <Loaded asked={asked} what="Its health">
      {({ now, history }) => (
        <Sheet label="Health">
          <Section
            title="Checks"
            actions={
              <>
                <span className="hint">Checked at {clock(now.at)}</span>
                <button onClick={asked.askAgain}>Check again</button>
              </>
            }
          >
            <Checks
              checks={now.checks}
              drawFix={(fix) => <Fix name={name} fix={fix} onDone={asked.askAgain} />}
            />
          </Section>
          <Section title="History">
            <Timeline history={history} now={now} />
          </Section>
        </Sheet>
      )}
    </Loaded>
  );
}
