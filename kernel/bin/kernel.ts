// The kernel process: `kernel.js ROOT NAME [RUN]`.
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { Environment } from '../claude/environment.ts';
import type { LoopSpec } from '../contract/loop-spec.ts';
import type { Ending } from '../contract/snapshot.ts';
import { runDetached, spawnKernel } from '../loops/lifecycle/kernels.ts';
import { whatFollowsEnding } from '../loops/lifecycle/restart-policy.ts';
import { runEscalation } from '../loops/runtime/escalation.ts';
import { type Driver, LoopRuntime } from '../loops/runtime/loop-runtime.ts';
import { writeAtomic } from '../platform/files/files.ts';
import { openLog } from '../platform/files/log.ts';
import { watchFolder } from '../platform/files/watch.ts';
import { distPath } from '../platform/install.ts';
import { awaitLock } from '../platform/sqlite/lock.ts';
import { inspectSpec, readRunSnapshot, readSpec } from '../platform/state/loop-files.ts';
import { loopPaths, type LoopPaths } from '../platform/state/paths.ts';

/** This is long enough for a kernel that is exiting to release the lock. */
const LOCK_WAIT_MS = 1000;
/** An upgrade replaces several files, and a busy loop is asked again later. */
const UPGRADE_LOOK_MS = 2000;

const TERMINATED: Ending = { cause: 'terminated', text: 'Stopped by a signal', output: null };

async function open(paths: LoopPaths, spec: LoopSpec, env: Environment): Promise<[LoopRuntime, Driver]> {
  const log = openLog(paths.log, spec.config.logLevel);
  switch (spec.kind) {
    case 'session': {
      const { SessionDriver } = await import('../loops/session/driver.ts');
      const runtime = new LoopRuntime(paths, spec, env, log);
      return [runtime, new SessionDriver(runtime, spec)];
    }
    case 'watch': {
      const { WatchDriver } = await import('../loops/watch/driver.ts');
      const runtime = new LoopRuntime(paths, spec, env, log);
      return [runtime, new WatchDriver(runtime)];
    }
    case 'goal': {
      if (spec.schedule !== undefined) {
        const { ScheduleDriver } = await import('../loops/goal/schedule-driver.ts');
        const waiting = new LoopRuntime(paths, spec, env, log);
        return [waiting, new ScheduleDriver(waiting, spec.schedule)];
      }
      const [{ GoalDriver }, { InteractiveGoalDriver }] = [
        await import('../loops/goal/driver.ts'),
        await import('../loops/goal/interactive/driver.ts'),
      ];
      const runtime = new LoopRuntime(paths, spec, env, log);
      if (spec.session !== null) return [runtime, new InteractiveGoalDriver(runtime, spec.session)];
      return [runtime, new GoalDriver(runtime)];
    }
  }
}

/** Calls back once a new build is in place and the loop is at rest. */
function watchForUpgrade(runtime: LoopRuntime, driver: Driver, upgrade: () => void): void {
  let timer: NodeJS.Timeout | undefined;
  let told = false;
  const lookSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!runtime.outdated || runtime.closing) return;
      if (!told)
        runtime.log('info', 'upgrade', 'A new build is installed, and takes over once the loop is at rest');
      told = true;
      if (driver.atRest()) upgrade();
      else lookSoon();
    }, UPGRADE_LOOK_MS);
  };
  runtime.onClose(watchFolder(distPath(), lookSoon));
  // An upgrade that replaces the whole folder ends the watch on it.
  setInterval(lookSoon, 60_000);
}

/** Brings a crashed Claude back if the loop asks for that, and otherwise tells the user of work that is cut off. */
async function afterEnding({ paths, spec, env, log }: LoopRuntime, resume: () => void): Promise<void> {
  const last = readRunSnapshot(paths, spec);
  const next = last === null ? null : whatFollowsEnding(spec, last, Date.now());
  if (next === null) return;
  if (next.kind === 'escalate')
    return runEscalation(spec.config.escalateCommand, `${spec.name}: ${next.text}`, spec.cwd, env, log);
  await delay(next.delayMs);
  // The user may have stopped, removed or resumed it meanwhile.
  const now = inspectSpec(paths);
  if (
    now.kind === 'ours' &&
    now.spec.runId === spec.runId &&
    readRunSnapshot(paths, spec)?.ending?.cause === 'crashed'
  )
    resume();
}

/** The loop's spec. Null if its run has ended, or is not the run that this kernel was started for. */
function openRun(paths: LoopPaths, runId: string | undefined): LoopSpec | null {
  if (!existsSync(paths.spec)) return null;
  const spec = readSpec(paths);
  return (runId ?? spec.runId) === spec.runId && readRunSnapshot(paths, spec)?.ending == null ? spec : null;
}

async function main(root: string, name: string, runId: string | undefined): Promise<void> {
  const paths = loopPaths(root, name);
  const env = { ...process.env } as Environment;
  const runVerb = (verb: string, ...flags: string[]): void => {
    runDetached(paths, [verb, name, ...flags], env);
  };
  // This is checked before locking too, so that an unwanted kernel never keeps the lock from a wanted one.
  const lock = openRun(paths, runId) === null ? null : await awaitLock(paths.lock, LOCK_WAIT_MS);
  const spec = lock === null ? null : openRun(paths, runId);
  if (lock === null || spec === null) return;

  const [runtime, driver] = await open(paths, spec, env);
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => void runtime.end(TERMINATED));
  process.on('SIGHUP', () => runVerb('restart')).on('SIGUSR2', () => runVerb('reload'));
  const successor = { wanted: false };
  watchForUpgrade(runtime, driver, () => {
    successor.wanted = true;
    runtime.retire();
  });
  try {
    writeAtomic(paths.pid, `${process.pid}\n`);
  } catch {
    // A full disk is reported in the status, and must not keep the kernel from running.
  }
  const ending = await runtime.run(driver);
  lock.release();
  if (successor.wanted) spawnKernel(paths, env);
  else if (ending !== null) await afterEnding(runtime, () => runVerb('resume', '--after-crash'));
}

await main(process.argv[2] ?? '', process.argv[3] ?? '', process.argv[4]);
process.exit(0);
