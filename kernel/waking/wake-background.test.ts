// Waiting for background work, against a model of the pane.
import { expect, test, vi } from 'vitest';
import { box, DONE, openPane, pass, useFakeClock } from '../../e2e/support/model-pane.ts';
import { DEFAULT_CONFIG } from '../contract/settings.ts';

useFakeClock();

const MANAGE = '  ⏸ manual mode on · 1 shell · ↓ to manage';

/** A Claude whose turn has left these tasks in the background, and whose every later turn lists them again. */
function besideBackground(tasks: string[], options = {}) {
  const pane = openPane(options);
  const stop = () => {
    pane.hook('Stop', { background_tasks: tasks.map((id) => ({ id })) });
    pane.session = { status: 'shell' };
    pane.paint(box([`${DONE} · 1 shell still running`]));
  };
  const turn = (prompt: string) => {
    pane.hook('UserPromptSubmit', { prompt });
    pane.session = { status: 'busy' };
    pane.paint(box(['✻ Thinking…']));
    setTimeout(stop, 5000);
  };
  pane.report('working');
  pane.onKeys = turn;
  turn('start the server');
  return Object.assign(pane, { turn });
}

test('a server in the background holds the queue for ten minutes, and only once', async () => {
  const pane = besideBackground(['server']);
  pane.send('first');
  pane.send('second');
  await pass(600_000);
  const held = { reason: 'background', until: new Date(Date.now() + 5000).toISOString() };
  expect([pane.typed, pane.wakeController.decision]).toMatchObject([[], { state: 'busy', held }]);
  await pass(30_000);
  expect([pane.typed.length, pane.queue, pane.outcomes()]).toEqual([2, [], Array(3).fill('finished')]);
  await pass(3_600_000);
  expect([pane.wakeController.decision.state, pane.outcomes().length]).toEqual(['idle', 3]);
});

test('new work beside an old server is waited for, until wake lifts that', async () => {
  const tasks = ['server'];
  const pane = besideBackground(tasks, { config: { backgroundWaitSeconds: 60 } });
  await pass(70_000);
  tasks.push('build');
  pane.turn('build');
  pane.send('task');
  await pass(50_000);
  expect([pane.typed, pane.wakeController.decision.held.reason]).toEqual([[], 'background']);
  pane.wakeController.askWake();
  await pass(3000);
  expect(pane.queue).toEqual([]);
});

test("a monitor's notices do not start the wait again", async () => {
  const pane = besideBackground(['monitor']);
  pane.send('task');
  for (let minute = 0; minute < 11; minute++) {
    await pass(60_000);
    pane.turn('<task-notification>');
  }
  expect(pane.queue).toEqual([]);
});

test('a turn that a Stop hook carries on is not ended over its background work', async () => {
  const pane = besideBackground(['server'], { config: { backgroundWaitSeconds: 10 } });
  pane.send('task');
  await pass(6000);
  pane.paint(box(['✻ Thinking…']));
  await pass(3_600_000);
  expect([pane.typed, pane.outcomes(), pane.wakeController.decision.state]).toEqual([[], [], 'busy']);
});

test.each(['shell', 'busy'])(
  'a new kernel finds background work in a session that says %s',
  async (status) => {
    const pane = openPane({ capture: box([`${DONE} · 1 shell still running`]) });
    pane.session = { status };
    pane.report('working');
    pane.behave();
    pane.send('task');
    await pass(590_000);
    expect([pane.typed, pane.wakeController.decision.held.reason]).toEqual([[], 'background']);
    await pass(20_000);
    expect([pane.queue, pane.outcomes()[0]]).toEqual([[], 'finished']);
  },
);

test('a server whose turn was interrupted is known by the footer, and holds the queue no longer', async () => {
  const pane = openPane({ capture: box(['  ⎿  Interrupted · What should Claude do instead?'], '', MANAGE) });
  pane.report('working');
  pane.behave();
  pane.send('task');
  await pass(10_000);
  expect(pane.wakeController.decision.held.reason).toBe('background');
  await pass(600_000);
  expect(pane.queue).toEqual([]);
});

test('a turn beside an old server is seen, though the report stays at working and no hook comes', async () => {
  const pane = besideBackground(['server'], { config: { backgroundWaitSeconds: 10 } });
  await pass(30_000);
  pane.session = { status: 'busy' };
  pane.capture = box(['✻ Thinking…']);
  for (let looks = 0; looks < 2; looks++)
    await Promise.all([pane.wakeController.turnTracker.sampler.look(), pass(2000)]);
  expect(pane.wakeController.turnTracker.activity).toBe('working');
});

test('the wait for background work ends at its time, also after a sleep', async () => {
  const pane = besideBackground(['server']);
  pane.send('task');
  await pass(10_000);
  vi.setSystemTime(Date.now() + 3_600_000);
  pane.wakeController.clockStepped(3_600_000);
  await pass(5000);
  expect(pane.queue).toEqual([]);
});

test("with no hooks, a background task's turn does not pass for a wake that was dropped", async () => {
  const pane = openPane({ remembered: { hooksSeen: false } });
  pane.capture = box([DONE], '', MANAGE);
  pane.session = { status: 'idle' };
  pane.send('task');
  await pass(1000);
  pane.paint(box(['❯ <task-notification>', '✻ Thinking…']));
  await pass(3000);
  expect([pane.typed.length, pane.wakeController.turnTracker.busy, pane.queue]).toEqual([1, true, ['task']]);
});

test('a check is not asked while background work runs, and is when that ends', async () => {
  const pane = openPane();
  const ask = vi.fn();
  Object.assign(pane.inbox, { polled: true, ask });
  pane.wakeController.scheduler.startTicking();
  pane.session = { status: 'shell' };
  pane.capture = box([`${DONE} · 1 shell still running`]);
  pane.hook('UserPromptSubmit', { prompt: 'build' });
  pane.hook('Stop', { background_tasks: [{}] });
  await pass(3 * DEFAULT_CONFIG.intervalSeconds * 1000);
  expect(ask).not.toHaveBeenCalled();
  pane.hook('Stop');
  expect(ask.mock.calls).toEqual([['turn-end']]);
});
