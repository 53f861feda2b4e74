import { mkdirSync } from 'node:fs';
import { LoopError } from '../contract/errors.ts';
import type { Notice } from '../contract/fleet-api.ts';
import type { LoopStatus } from '../contract/status.ts';
import type { KeyedNotice } from '../core/notices.ts';
import { serveSocket } from '../loop/socket-server.ts';
import { type Lock, tryLock } from '../store/lock.ts';
import { openLog } from '../store/log.ts';
import { loopPaths } from '../store/paths.ts';
import { supervisorPaths } from '../store/supervisor-files.ts';
import { pollFor } from '../store/waiting.ts';
import { watchFolder } from '../store/watch.ts';
import { HealthSampler } from './health/sampler.ts';
import { loopEnvironment } from './kernels.ts';
import { loopNames, openLoop } from './loops.ts';
import { BEAT_MS, Minder } from './minder.ts';
import { Notifier } from './notifier.ts';
import {
  askSupervisor,
  type SupervisorInfo,
  type SupervisorRequest,
  supervisorRequestSchema,
} from './supervisor-link.ts';
import { JournalIndexer } from './trace/indexer.ts';

export interface SupervisorOptions {
  root: string;
  env: NodeJS.ProcessEnv;
  host: SupervisorInfo['host'];
  onLoops(loops: LoopStatus[]): void;
  onNotice(notice: Notice): void;
  /** A daemon has been asked to exit. */
  onYield?(): void;
  /** A daemon has been asked to keep running even with no loops. */
  onStay?(): void;
}

export interface Supervisor {
  close(): Promise<void>;
}

/** Long enough to outlast a kernel that is only trying the lock. */
const DAEMON_LOCK_WAIT_MS = 300;
const TAKEOVER_MS = 20_000;

async function takeLock({ root, host }: SupervisorOptions): Promise<Lock> {
  const paths = supervisorPaths(root);
  mkdirSync(paths.dir, { recursive: true, mode: 0o700 });
  const lock = await pollFor(host === 'app' ? TAKEOVER_MS : DAEMON_LOCK_WAIT_MS, async () => {
    const taken = tryLock(paths.lock);
    if (taken === null && host === 'app') await askSupervisor(root, 'yield');
    return taken;
  });
  if (lock !== null) return lock;
  throw new LoopError(`The loops in ${root} already have a supervisor. See: claude-loop daemon status`);
}

/** Watches over every loop in a state root. It holds no truth of its own, so any supervisor can follow any other. */
export async function supervise(options: SupervisorOptions): Promise<Supervisor> {
  const { root, env, host } = options;
  const paths = supervisorPaths(root);
  const lock = await takeLock(options);
  const log = openLog(paths.log);
  const minders = new Map<string, Minder>();
  const notifier = new Notifier(paths.notified, (notice) => {
    log('info', 'notice', notice.title);
    options.onNotice(notice);
  });
  let ownNotices: KeyedNotice[] = [];
  const sampler = new HealthSampler(root, env, log, (notice) => {
    ownNotices = [notice];
    changed();
  });

  let announcing: NodeJS.Immediate | undefined;
  let announced: string | null = null;
  const announce = (): void => {
    announcing = undefined;
    notifier.update([...ownNotices, ...[...minders.values()].flatMap((minder) => minder.notices)]);
    const loops = [...minders.keys()].sort().flatMap((name) => minders.get(name)?.status ?? []);
    if (JSON.stringify(loops) === announced) return;
    announced = JSON.stringify(loops);
    sampler.update(loops);
    options.onLoops(loops);
  };
  const changed = (): void => {
    announcing ??= setImmediate(announce);
  };
  const rescan = (touched: string | null): void => {
    const names = loopNames(root);
    for (const [name, minder] of minders) {
      // A folder that was removed and made again needs a new watch.
      if (names.includes(name) && name !== touched) continue;
      minder.close();
      minders.delete(name);
    }
    for (const name of names.filter((candidate) => !minders.has(candidate))) {
      const minder = new Minder(loopPaths(root, name), env, log, changed);
      minders.set(name, minder);
      minder.review();
    }
    changed();
  };

  const remember = async (name = ''): Promise<unknown> => loopEnvironment(openLoop(root, name), env);

  const stopServing = await serveSocket<SupervisorRequest, SupervisorInfo>(
    paths.socket,
    supervisorRequestSchema,
    {
      message: (peer, request) => {
        if (request?.verb === 'stay') options.onStay?.();
        const answer = (): void => peer.send({ host, pid: process.pid });
        if (request?.verb === 'remember') return void remember(request.name).then(answer, answer);
        answer();
        if (request?.verb === 'yield' && host === 'daemon') setImmediate(() => options.onYield?.());
      },
      closed: () => undefined,
    },
  );
  const unwatch = watchFolder(root, rescan);
  const indexer = new JournalIndexer(root, log);
  const beat = setInterval(() => {
    void indexer.catchUp();
    for (const minder of minders.values()) minder.beat();
  }, BEAT_MS);
  rescan(null);
  clearImmediate(announcing);
  announce();
  log('info', 'supervisor', `The ${host} is supervising, as process ${process.pid}`);

  return {
    close: () => {
      clearInterval(beat);
      clearImmediate(announcing);
      unwatch();
      stopServing();
      sampler.close();
      notifier.close();
      for (const minder of minders.values()) minder.close();
      lock.release();
      return Promise.resolve();
    },
  };
}
