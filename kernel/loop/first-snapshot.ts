import type { Plate } from '../contract/plate.ts';
import { historySchema, pilotMemorySchema, type Snapshot } from '../contract/snapshot.ts';
import type { LoopStatus } from '../contract/status.ts';
import { hold } from '../core/holds.ts';

/** The status of a loop about which nothing is known yet. */
export function blankStatus(name: string, cwd: string, since: string): LoopStatus {
  return {
    name,
    kind: 'session',
    cwd,
    state: 'boot',
    since,
    detail: null,
    presence: 'boot',
    afk: { mode: 'away', until: null },
    held: hold('boot', 'Claude is starting'),
    problems: [],
    wakesOn: [],
    queued: 0,
    workWaiting: false,
    wakes: 0,
    lastWakeAt: null,
    nextCheckAt: null,
    guard: 'proxy',
    pids: { kernel: null, proxy: null, claude: null },
    tmux: null,
    spendUsd: 0,
    outcome: null,
    agent: null,
    aiball: null,
    foreign: false,
  };
}

/** The stored snapshot if it is of this run; otherwise a new one, which keeps the loop's history. */
export function snapshotOfRun(plate: Plate, stored: Snapshot | null): Snapshot {
  if (stored?.runId === plate.runId) return stored;
  const history = stored?.history ?? historySchema.parse({});
  const { spendUsd, wakes, lastWakeAt } = history;
  const guard = plate.proxied ? 'proxy' : 'best-effort';
  return {
    version: 1,
    runId: plate.runId,
    writtenAtMs: 0,
    build: '',
    status: {
      ...blankStatus(plate.name, plate.cwd, plate.startedAt),
      tmux: plate.tmux,
      guard,
      spendUsd,
      wakes,
      lastWakeAt,
    },
    processes: { kernel: null, proxy: null, claude: null },
    pilot: pilotMemorySchema.parse({}),
    history,
    ending: null,
  };
}
