import { Notification } from 'electron';
import { toneOf } from '../kernel/contract/bridge.ts';
import type { Notice } from '../kernel/contract/fleet-api.ts';
import type { LoopStatus } from '../kernel/contract/status.ts';
import { resourcePath } from '../kernel/store/install.ts';
import { notificationBody, oneLine } from './plain-text.ts';

export interface Notifier {
  show(notice: Notice): void;
  /** Takes down the notices of loops that have since been seen to, or removed. */
  withdrawSettled(loops: LoopStatus[]): void;
}

function isAlarming(loop: LoopStatus): boolean {
  const tone = toneOf(loop);
  return tone === 'needs-you' || tone === 'trouble';
}

export function createNotifier(open: (name: string) => void): Notifier {
  // One a loop. They are held because a collected notification no longer hears its click.
  const shown = new Map<string, Notification>();
  let alarming = new Set<string>();

  function withdraw(name: string): void {
    shown.get(name)?.close();
    shown.delete(name);
  }

  return {
    show({ loop, title, body }: Notice): void {
      if (!Notification.isSupported()) return;
      withdraw(loop);
      const notification = new Notification({
        title: oneLine(title, 80),
        body: notificationBody(body, process.platform),
        icon: resourcePath('icons', 'app.png'),
        // Whoever it is meant for is, as a rule, away.
        timeoutType: 'never',
      });
      notification.on('click', (): void => {
        open(loop);
      });
      shown.set(loop, notification);
      notification.show();
    },
    withdrawSettled(loops: LoopStatus[]): void {
      const still = new Set(loops.filter(isAlarming).map((loop) => loop.name));
      for (const name of alarming) if (!still.has(name)) withdraw(name);
      alarming = still;
    },
  };
}
