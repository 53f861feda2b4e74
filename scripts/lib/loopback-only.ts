import { outputOf } from '../bootstrap/process.js';
import { SBIN, which } from './which.ts';

type Command = [program: string, args: string[]];

/** The same command in a network namespace with only loopback up, or null where one cannot be made. */
export function loopbackOnly(command: readonly string[]): Command | null {
  const ip = which('ip', SBIN);
  if (!ip) return null;
  const wrap = (inner: readonly string[]): Command => [
    'unshare',
    ['-n', 'sh', '-c', '"$0" link set lo up && exec "$@"', ip, ...inner],
  ];
  return outputOf(...wrap(['true'])) === null ? null : wrap(command);
}
