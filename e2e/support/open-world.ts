// A small world for a test or a benchmark: a scratch HOME and state root, the scripted API, and the real command.
import { execFile, execFileSync } from 'node:child_process';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { prepareSandbox } from '../../kernel/claude/scratch-home.ts';
import {
  type ApiRequest,
  type Script,
  type ScriptedApi,
  sideAnswer,
  startScriptedApi,
  type Step,
} from '../../kernel/claude/scripted-api.ts';
import type { LoopStatus } from '../../kernel/contract/status.ts';
import { findExecutable } from '../../kernel/platform/processes/processes.ts';

export const REPOSITORY = join(import.meta.dirname, '..', '..');
export const COMMAND = join(REPOSITORY, 'dist', 'claude-loop.js');
export const TMUX = findExecutable('tmux', process.env) ?? 'tmux';
/** A user's lasts from one command to the next, while each world has a TMPDIR of its own. */
const NODE_COMPILE_CACHE = join(REPOSITORY, 'node_modules', '.cache', 'compiled');
const DEADLINE_MS = 60_000;

/** Waits until `ask` gives something truthy, and gives that. */
export async function until<T>(
  what: string,
  ask: () => T | Promise<T>,
  deadlineMs = DEADLINE_MS,
): Promise<NonNullable<T>> {
  const endMs = performance.now() + deadlineMs;
  // Many of the questions start a process, which takes time from what is being waited for.
  for (let gapMs = 30; ; gapMs = Math.min(gapMs * 1.3, 150)) {
    const answer = await ask();
    if (answer) return answer;
    if (performance.now() > endMs) throw new Error(`Gave up waiting for ${what}`);
    await delay(gapMs);
  }
}

export function alive(pid: number | null) {
  try {
    return !/^\d+ \(.*\) Z/s.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** The live processes whose environment holds this text. */
export function processesWith(text: string) {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((pid) => {
      try {
        if (!readFileSync(`/proc/${pid}/environ`, 'utf8').includes(text)) return [];
        return [
          { pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ') },
        ];
      } catch {
        return [];
      }
    });
}

export interface RunOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string;
}

export interface RunResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** One loop, as a user or a script sees it. */
export class LoopHandle {
  readonly world: World;
  readonly name: string;
  readonly dir: string;

  constructor(world: World, name: string) {
    this.world = world;
    this.name = name;
    this.dir = join(world.root, name);
  }

  /** By the command, which makes the kernel look at the pane afresh. */
  status(): Promise<LoopStatus> {
    return this.world.json(['status', this.name]);
  }

  /** From the snapshot, which shows what the kernel has noticed by itself. */
  published(): LoopStatus {
    return JSON.parse(readFileSync(join(this.dir, 'snapshot.json'), 'utf8')).status;
  }

  history() {
    return JSON.parse(readFileSync(join(this.dir, 'snapshot.json'), 'utf8')).history;
  }

  until(what: string, test: (status: LoopStatus) => unknown, deadlineMs?: number): Promise<LoopStatus> {
    const ask = () => {
      const status = this.published();
      return test(status) ? status : null;
    };
    return until(`${this.name}: ${what}`, ask, deadlineMs);
  }

  idle() {
    return this.until('idle', ({ state }) => state === 'idle');
  }

  heldBy(reason: string) {
    return this.until(`a hold by ${reason}`, ({ held }) => held?.reason === reason);
  }

  events(type?: string) {
    const lines = readFileSync(join(this.dir, 'events.jsonl'), 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line)).filter((event) => type === undefined || event.type === type);
  }

  /** Like `events`, less the wakes that the proxy refused, and so never typed, as Claude's state had just changed. */
  wakeEvents(type: 'wake.typed' | 'wake.withdrawn') {
    const all = this.events();
    const refused = all.filter(({ why }) => why === 'the proxy refused: report').map(({ nonce }) => nonce);
    return all.filter((event) => event.type === type && !refused.includes(event.nonce));
  }

  /** Waits until this many turns have ended. */
  turns(count: number, deadlineMs?: number) {
    return until(`${this.name}: ${count} turns`, () => this.events('turn.ended').length >= count, deadlineMs);
  }

  tmux(...args: string[]) {
    const plate = JSON.parse(readFileSync(join(this.dir, 'plate.json'), 'utf8'));
    const { tmux } = plate.session ?? plate;
    return execFileSync(TMUX, ['-u', '-S', tmux.socket, ...args], {
      encoding: 'utf8',
      env: this.world.env,
      stdio: 'pipe',
    });
  }

  screen() {
    return this.tmux('capture-pane', '-p');
  }

  shows(text: string) {
    return until(`${this.name} to show ${text}`, () => this.screen().includes(text));
  }

  option(name: string) {
    return this.tmux('show-options', '-gv', name).trimEnd();
  }

  /** Types as a human does: through the terminal, not through the kernel. */
  type(text: string) {
    this.tmux('send-keys', '-l', '--', text);
  }

  press(...keys: string[]) {
    this.tmux('send-keys', ...keys);
  }

  /** Types a prompt, waits to see it, and submits it. */
  async submit(text: string) {
    this.type(text);
    await this.shows(`❯\u00a0${text}`);
    this.press('Enter');
  }

  send(text: string) {
    return this.world.ok(['send', this.name, '-'], { input: text });
  }
}

export class World {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'cl-')));
  readonly home = join(this.dir, 'home');
  readonly project = join(this.dir, 'project');
  readonly trusted = join(this.dir, 'more');
  root = join(this.dir, 'state');
  env: Record<string, string> = {};
  command = COMMAND;
  /** Every request that the API received, side requests included. */
  readonly requests: ApiRequest[] = [];
  /** Answers for the next requests of the conversation, in order. */
  readonly steps: Step[] = [];
  /** The answer once `steps` has run out. */
  script: Script = () => ({});
  sideScript: Script = sideAnswer;
  api: ScriptedApi | undefined;

  /** The prompts of the conversation, as the API received them. */
  get prompts() {
    return this.requests
      .filter(({ kind, prompt }) => kind === 'main' && prompt !== '')
      .map(({ prompt }) => prompt);
  }

  received(text: string) {
    return until(`the API to receive ${text}`, () => this.prompts.find((prompt) => prompt.includes(text)));
  }

  /** Writes a file, relative to the project unless the path is absolute. */
  write(path: string, content: string, mode?: number) {
    const full = path.startsWith('/') ? path : join(this.project, path);
    mkdirSync(dirname(full), { recursive: true });
    writeFileSync(full, content, { mode });
    return full;
  }

  /** Makes another project folder. Claude trusts it for its parent: a running Claude would undo an edit of its list. */
  folder(name: string) {
    const path = join(this.trusted, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  run(args: string[], { env, cwd = this.project, input = '' }: RunOptions = {}): Promise<RunResult> {
    return new Promise((resolve) => {
      const options = { cwd, env: { ...this.env, ...env }, maxBuffer: 64 * 1024 * 1024 };
      const child = execFile(process.execPath, [this.command, ...args], options, (error, stdout, stderr) => {
        resolve({ code: error === null ? 0 : Number(error.code ?? -1), stdout, stderr });
      });
      child.stdin?.on('error', () => undefined).end(input);
    });
  }

  /** Runs the command, insists that it succeeds, and gives what it printed. */
  async ok(args: string[], options?: RunOptions) {
    const { code, stdout, stderr } = await this.run(args, options);
    if (code !== 0) throw new Error(`claude-loop ${args.join(' ')} exited ${code}: ${stderr}`);
    return stdout;
  }

  async json(args: string[], options?: RunOptions) {
    return JSON.parse(await this.ok([...args, '--json'], options));
  }

  loop(name: string) {
    return new LoopHandle(this, name);
  }

  /** Starts a loop in the background, and waits for its boot. */
  async start(name: string, args: string[] = [], options?: RunOptions) {
    await this.ok(['start', name, '--no-attach', ...args], options);
    return this.loop(name);
  }

  /** Everything that this world started: its scratch folder is in the environment of each. */
  processes() {
    return processesWith(this.dir);
  }

  describe() {
    const names = readdirSync(this.root).filter((name) => !name.startsWith('.'));
    const attempt = (read: () => string) => {
      try {
        return read().replace(/\n{2,}/g, '\n');
      } catch {
        return '(none)';
      }
    };
    const log = (name: string) =>
      readFileSync(join(this.root, name, 'timer.log'), 'utf8')
        .split('\n')
        .slice(-40)
        .join('\n');
    return names
      .map((name) => `--- ${name}\n${attempt(() => this.loop(name).screen())}\n${attempt(() => log(name))}`)
      .join('\n');
  }

  /** Ends its processes and its API, and leaves its files. */
  async halt() {
    await until('the world to end', () => {
      const left = this.processes();
      for (const { pid } of left) {
        try {
          process.kill(pid, 'SIGKILL');
        } catch {
          // It ended by itself.
        }
      }
      return left.length === 0;
    });
    this.api?.close();
  }

  async destroy() {
    await this.halt();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Makes a world, which the caller must destroy. Claude Code gets nothing of this machine's environment. */
export async function openWorld() {
  const world = new World();
  const api = await startScriptedApi((request) => {
    world.requests.push(request);
    return request.kind === 'main'
      ? (world.steps.shift() ?? world.script(request))
      : world.sideScript(request);
  });
  world.api = api;
  mkdirSync(world.project);
  const path = [join(REPOSITORY, 'node_modules', '.bin'), dirname(TMUX), '/usr/bin', '/bin'].join(':');
  const trusted = [world.project, world.trusted];
  const sandbox = prepareSandbox({ home: world.home, apiUrl: api.url, trusted, path });
  // A bus that is not there, so that no test keeps this machine awake.
  const bus = { DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${join(world.dir, 'system-bus')}` };
  world.env = { ...sandbox, ...bus, CLAUDE_LOOP_STATE_ROOT: world.root, NODE_COMPILE_CACHE };

  return world;
}
