// The stored files, for formats.md. Each version is read from the schema that checks it.
import { code, table } from './markdown.ts';
import type { Regions } from './regions.ts';
import { numberAt } from './source-numbers.ts';

type Row = [names: string, holds: string, version?: number];

const versionAt = (file: string, place = 'version.literal'): number => numberAt(`kernel/${file}.ts`, place);

const loopRows = (): Row[] => [
  ['plate.json', "How the loop was set up, with a goal's definition.", versionAt('contract/loop-spec')],
  [
    'snapshot.json',
    'Its status, its processes, and what its next kernel needs to carry on.',
    versionAt('contract/snapshot', 'snapshotSchema.version.literal'),
  ],
  [
    'events.jsonl',
    'The journal: one event on each line, with the text of every wake. It is only ever appended to. Each line has its version in `v`.',
    versionAt('contract/events', 'stampSchema.v.literal'),
  ],
  [
    'inbox/',
    'Queued messages, one in each file. A dropped message is kept for a day as `*.dropped`.',
    versionAt('platform/state/inbox'),
  ],
  [
    'requests.json',
    'What Claude asks of you, and what was refused while you were away.',
    versionAt('approvals/request-file'),
  ],
  [
    'spool/',
    "Events from Claude's hooks that came while no kernel ran.",
    versionAt('platform/state/spool', 'SPOOL_VERSION'),
  ],
  [
    'pane-fit.json',
    "The pane's own size, while it is fitted to a window.",
    versionAt('platform/tmux/fit-record'),
  ],
  [
    'kernel.leaving',
    'Which kernel last left on purpose, so that `health` waits for the next one.',
    versionAt('platform/state/kernel-leaving'),
  ],
  ['env env.local', "The loop's [variables](settings.md#variables), as bash assignments."],
  ['pings.yaml', 'A copy of the wake phrases.'],
  ['claude-settings.json', "The hooks and the status line, in Claude Code's own format."],
  ['timer.log polls.log', "The kernel's log, and a watch's. A full log moves to a `.1` file."],
  ['pane-captures/', 'Screens for `capture --last`, word for word.'],
  ['zen', 'Nothing. The loop is paused while this file exists.'],
  ['pulse', "Nothing. Its time is the kernel's last sign of life."],
  ['hooks-seen', "Nothing. It says that this Claude runs claude-loop's hooks."],
  ['guarded human-turn entered', 'Nothing. They tell a hook that finds no kernel whether to end the turn.'],
  [
    'timer.pid proxy-alive children/',
    'The process ids of the kernel, the proxy, and the commands that the kernel runs.',
  ],
  [
    'kernel.lock loop.sock tmux.sock',
    "The kernel's lock and socket, and the socket of the loop's tmux server.",
  ],
];

const goalRows = (): Row[] => [
  [
    'ledger.json',
    'The spend, the money reserved for requests, the conversations, the gates and the outcome.',
    versionAt('contract/goal-ledger', 'ledgerSchema.version.literal'),
  ],
  [
    'retries/',
    'What `retry` and `resume` have asked of the kernel, in the format of `inbox/`.',
    versionAt('platform/state/inbox'),
  ],
  [
    'landings.json landings.lock',
    'What has landed, is in conflict or has a pull request.',
    versionAt('contract/landings'),
  ],
  [
    'set-ups/',
    "Each worktree's port, and whether its set-up command has run.",
    versionAt('workspaces/set-up/set-up'),
  ],
  [
    'loop-file.json',
    "A hash of the goal's file, and whether the agent left that file unchanged.",
    versionAt('loops/goal/file-record'),
  ],
  ['loop-source-v1.txt', 'The `.loop.ts` file as the run took it. The version is in the name.'],
  [
    'check-at-start-v1/',
    "Outside a repository, the verifier's files as the run found them. The version is in the name.",
  ],
  ['flights/', 'The prompt and the output of each running Claude, until its cost is charged.'],
  ['ignored', 'What git ignored when the run began, which no checkpoint takes.'],
  ['mcp.json', "The goal's `mcp_servers`, in Claude Code's own format."],
  [
    'worktrees/',
    'The git worktrees. Each lists its copied files in `claude-loop-copied`, in its git folder.',
  ],
  ['landing/', 'Notes on the worktree in which work is combined with its target branch.'],
  ['recheck/', 'Scratch copies, while a pass is checked again.'],
  ['sandboxes/', "Each sandbox's temporary files, caches and git settings."],
];

const rootRows = (): Row[] => [
  [
    'config.json',
    "[The fleet's settings](settings.md#fleet-settings). The version may be left out.",
    versionAt('contract/fleet-settings', 'FLEET_CONFIG_VERSION'),
  ],
  [
    'hosts.json',
    'Your [other machines](hosts.md), and where claude-loop is on each.',
    versionAt('hosts/hosts-file'),
  ],
  [
    '.limits/NAME.json',
    "A loop's reading of the quota, its spend for the day and its overrides. It outlives the loop.",
    versionAt('contract/limits'),
  ],
  [
    '.requests/',
    'The answer to each request that had [an id](routes.md#repeating-a-request-safely).',
    versionAt('commands/core/request-log'),
  ],
  [
    '.trash/ID/',
    'One entry of the trash. Its commits are the parents of `refs/claude-loop/trash/ID` in the repository.',
    versionAt('workspaces/trash/entries'),
  ],
  [
    '.landed/',
    'The tasks that have landed and could not be ticked in their list.',
    versionAt('tasks/landed-tasks'),
  ],
  ['.ports/', 'Which worktree has each port.', versionAt('workspaces/set-up/ports')],
  [
    '.supervisor/fleet.db',
    "[The database](#the-database). The version is SQLite's `user_version`.",
    versionAt('platform/sqlite/database', 'MIGRATIONS'),
  ],
  [
    '.supervisor/notified.json',
    'Which notifications have been sent, and which are on their way.',
    versionAt('notifications/notice-record'),
  ],
  [
    '.supervisor/remote.json',
    'Whether remote access is on, and its token if you have set none.',
    versionAt('supervisor/remote-access/remote-file'),
  ],
  [
    '.supervisor/seen.json',
    'Your last sign of life, and your last absence.',
    versionAt('supervisor/away-report'),
  ],
  ['.supervisor/awake.json', 'Whether the machine is kept awake.', versionAt('supervisor/sleep/keep-awake')],
  ['.supervisor/hosts/NAME.json', "A host's loops, as they were last seen.", versionAt('hosts/known-hosts')],
  [
    '.supervisor/holder.json',
    'The process of the last supervisor, so that a suspended one is continued and a hung one ended.',
    versionAt('platform/state/supervisor-files'),
  ],
  ['.supervisor/daemon.log', "The daemon's log. The supervisor's lock and socket lie beside it."],
  ['.restored/', 'What `restore` could not put back in its old place.'],
  ['.recovery/', 'Empty files by which loops with the same trouble take turns to retry.'],
  ['.start-lock .adopt-lock .tasks.lock .hosts.lock', 'Locks by which two commands take turns.'],
  ['.app/ .demo/', "Electron's own files, and the demo's projects."],
];

const otherRows = (): [what: string, version: number][] => [
  [
    "A goal's checkpoint, `.claude-loop/NAME/checkpoint.json` on its branch",
    versionAt('contract/goal-ledger', 'checkpointSchema.version.literal'),
  ],
  [
    'The `account` of unsettled requests, inside `ledger.json` and `snapshot.json`',
    versionAt('contract/account'),
  ],
  ['[A fleet file](hosts.md#the-fleet-file)', versionAt('fleet-file/format', 'FLEET_FILE_VERSION')],
  ["Unsent text in the window's local storage", numberAt('renderer/state/drafts.ts', 'version.literal')],
  ['[The report](#the-report) as JSON', versionAt('contract/report', 'version')],
  ["[A webhook's body](#the-webhook)", versionAt('notifications/rules/webhook-body', 'version')],
  ['[The bug archive](#the-bug-archive)', versionAt('diagnostics/bug-report/manifest', 'ARCHIVE_VERSION')],
];

function fileTable(rows: Row[]): string {
  return table(
    ['File', 'What it holds', 'Version'],
    rows.map(([names, holds, version]) => [
      names.split(' ').map(code).join(', '),
      holds,
      String(version ?? ''),
    ]),
  );
}

export function formatRegions(): Regions {
  return {
    'loop-files': fileTable(loopRows()),
    'goal-files': fileTable(goalRows()),
    'root-files': fileTable(rootRows()),
    'other-formats': table(
      ['Format', 'Version'],
      otherRows().map(([what, version]) => [what, String(version)]),
    ),
  };
}
