import { elapsedMs } from '../samples.ts';
import type { Row } from '../stage.ts';

export const demo: Row = async (stage) => {
  const world = await stage.world();
  const ms = await elapsedMs(async () => {
    await world.ok(['demo']);
    await world.loop('demo').until('a take-over', ({ wakes, presence }) => wakes >= 2 && presence === 'stop');
  });
  const name = 'The demo shows two wakes and a take-over';
  return [{ name, value: ms / 1000, unit: 's', target: { of: 'value', atMost: 60 } }];
};
