import { Menu, nativeImage, Tray, type MenuItemConstructorOptions, type NativeImage } from 'electron';
import type { Tone } from '../../kernel/contract/bridge.ts';
import { messageOf } from '../../kernel/contract/errors.ts';
import type { FleetApi } from '../../kernel/contract/fleet-api.ts';
import type { LoopStatus } from '../../kernel/contract/status.ts';
import { resourcePath } from '../../kernel/store/install.ts';
import type { MainWindow } from '../window.ts';
import { aggregateTone, tooltip } from './aggregate.ts';
import { menuModel, type LoopAction, type MenuAction, type MenuEntry } from './menu-model.ts';

export interface LoopTray {
  update(loops: LoopStatus[]): void;
}

interface TrayOptions {
  fleet: FleetApi;
  window: MainWindow;
  quit: () => void;
}

function iconOf(tone: Tone): NativeImage {
  return nativeImage.createFromPath(resourcePath('icons', `${tone}.png`));
}

function template(entry: MenuEntry, run: (action: MenuAction) => void): MenuItemConstructorOptions {
  if (entry.type === 'separator') return { type: 'separator' };
  const { label } = entry;
  if (entry.type === 'text') return { label, enabled: false };
  if (entry.type === 'submenu') {
    return { label, icon: iconOf(entry.tone), submenu: entry.entries.map((child) => template(child, run)) };
  }
  const click = (): void => {
    run(entry.action);
  };
  return entry.type === 'choice' ? { label, click, type: 'radio', checked: entry.checked } : { label, click };
}

export function createTray({ fleet, window, quit }: TrayOptions): LoopTray {
  let tone: Tone = 'stopped';
  let model: MenuEntry[] = [];
  const tray = new Tray(iconOf(tone));

  function rebuildMenu(): void {
    tray.setContextMenu(Menu.buildFromTemplate(model.map((entry) => template(entry, run))));
  }

  async function runVerb(action: LoopAction): Promise<void> {
    try {
      await (action.verb === 'afk' ? fleet.afk(action.name, action.mode) : fleet[action.verb](action.name));
    } catch (error) {
      // A radio item ticks itself when clicked, and now tells a lie.
      rebuildMenu();
      window.show({ route: { page: 'loop', name: action.name }, failure: messageOf(error) });
    }
  }

  function run(action: MenuAction): void {
    if (action.verb === 'quit') quit();
    else if (action.verb === 'show') window.show();
    else if (action.verb === 'open') window.show({ route: { page: 'loop', name: action.name } });
    else void runVerb(action);
  }

  function update(loops: LoopStatus[]): void {
    const nextTone = aggregateTone(loops);
    if (nextTone !== tone) tray.setImage(iconOf(nextTone));
    tone = nextTone;

    // The menu's first line holds the tooltip's counts, so the two change together.
    const nextModel = menuModel(loops);
    if (JSON.stringify(nextModel) === JSON.stringify(model)) return;
    model = nextModel;
    tray.setToolTip(tooltip(loops));
    rebuildMenu();
  }

  // On macOS a click opens the menu.
  if (process.platform !== 'darwin') {
    tray.on('click', (): void => {
      window.show();
    });
  }
  update([]);
  return { update };
}
