import type { Page } from 'playwright-core';
import type { App, XDesktop } from '../e2e/support/x-desktop.ts';
import { hashOf, type Route } from '../kernel/contract/route.ts';
import type { Stage } from './stage.ts';

export interface OpenWindow extends App {
  page: Page;
}

export async function openWindow(
  stage: Stage,
  desktop: XDesktop,
  env: Record<string, string>,
  main?: string,
): Promise<OpenWindow> {
  const app = await desktop.launch(env, main);
  const child = app.electron.process();
  stage.onClose(() => child.kill('SIGKILL'));
  const page = await app.electron.firstWindow();
  await page.waitForLoadState('domcontentloaded');
  return { ...app, page };
}

export async function goTo(page: Page, route: Route): Promise<void> {
  await page.evaluate(`location.hash = ${JSON.stringify(hashOf(route))}`);
}

/** Opens a loop's terminal in a window of its own, and waits until it shows `text`. */
export async function popOut({ page, electron }: OpenWindow, name: string, text: string): Promise<Page> {
  await goTo(page, { page: 'loop', name });
  await page.getByRole('heading', { name, exact: true }).waitFor();
  const opened = electron.waitForEvent('window');
  await page.evaluate(`claudeLoop.request('desktop.popOut', { name: '${name}' })`);
  const alone = await opened;
  await alone.waitForLoadState('domcontentloaded');
  await terminalShows(alone, text);
  return alone;
}

/** Looks at every frame, where a locator would back off to twice a second. */
export async function terminalShows(page: Page, text: string): Promise<void> {
  await page.evaluate(`new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error('The terminal stayed without its text: ' + document.body.innerText)), 60000);
    const look = () => document.querySelector('.xterm-rows')?.textContent.includes(${JSON.stringify(text)})
      ? resolve() : requestAnimationFrame(look);
    look();
  })`);
}

/** Two frames at 60 Hz. */
export const SMOOTH_MS = 34;

/** Scrolls a list from its middle, 100 px a frame. One that is shorter than `heightPxMin` does not hold every row. */
export function scrollFramesMs(page: Page, selector: string, heightPxMin: number): Promise<number[]> {
  return page.evaluate<number[]>(`(async () => {
    const list = document.querySelector(${JSON.stringify(selector)});
    if (list.scrollHeight < ${heightPxMin}) throw new Error('The list does not hold every row');
    list.scrollTop = list.scrollHeight / 2;
    const frames = [];
    for (let lastMs = performance.now(); frames.length < 300; lastMs += frames.at(-1)) {
      list.scrollTop += 100;
      await new Promise(requestAnimationFrame);
      frames.push(performance.now() - lastMs);
    }
    return frames;
  })()`);
}
