import { reportChannels } from '../../contract/channels/report.ts';
import { isoTime } from '../../core/clock.ts';
import { periodSince } from '../../core/report/period.ts';
import { reportMarkdown } from '../../core/report/print.ts';
import { readAwake } from '../awake/keep-awake.ts';
import { lastAbsence } from '../supervisor/comeback.ts';
import { findStalls, leaveNow } from '../leaving.ts';
import { makeReport } from '../report.ts';
import { feature } from './feature.ts';

const RETURN_FRESH_MS = 4 * 3_600_000;

export const reportFeature = feature(reportChannels, ({ root, env, fleet }) => ({
  async 'report.read'({ since }) {
    const report = await makeReport(root, periodSince(since, Date.now()));
    return { report, markdown: reportMarkdown(report) };
  },
  'report.leftAt'() {
    const absence = lastAbsence(root);
    const agoMs = Date.now() - (absence?.toMs ?? 0);
    return absence !== null && agoMs >= 0 && agoMs < RETURN_FRESH_MS ? isoTime(absence.fromMs) : null;
  },
  'leaving.leave': () => leaveNow(root, fleet),
  'leaving.stalls': () => findStalls(root, env),
  'awake.state': () => readAwake(root),
}));
