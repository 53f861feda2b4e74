// What processes use, as /proc tells it.
import { readdirSync, readFileSync } from 'node:fs';
import { sum } from './samples.ts';

const read = (pid: number, file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');

function ofThreads(pid: number, file: string): string[] {
  return readdirSync(`/proc/${pid}/task`).map((thread) => read(pid, `task/${thread}/${file}`));
}

function memoryMb(pids: readonly number[], field: RegExp): number {
  const lines = pids.flatMap((pid) => [...read(pid, 'smaps_rollup').matchAll(field)]);
  return sum(lines.map(([, kb]) => Number(kb))) / 1024;
}

/** The pages that no other process maps. */
export const privateMb = (pids: readonly number[]): number =>
  memoryMb(pids, /^Private_(?:Clean|Dirty): +(\d+)/gm);

/** PSS: each page divided among the processes that map it. */
export const proportionalMb = (pids: readonly number[]): number => memoryMb(pids, /^Pss: +(\d+)/gm);

/** From the scheduler, which counts nanoseconds where `stat` counts ticks of 10 ms. */
export function cpuMs(pids: readonly number[]): number {
  return sum(pids.flatMap((pid) => ofThreads(pid, 'schedstat')).map((line) => parseInt(line))) / 1e6;
}

function childrenOf(pid: number): number[] {
  return ofThreads(pid, 'children').flatMap((line) => line.split(' ').filter(Boolean).map(Number));
}

export function family(pid: number): number[] {
  return [pid, ...childrenOf(pid).flatMap(family)];
}

/** Changes when a process starts another, however brief: a child that has gone leaves its page faults on its parent's account. */
export function offspringMark(pid: number): string {
  const reapedFaults = read(pid, 'stat')
    .replace(/^.*\) /s, '')
    .split(' ')[8];
  return JSON.stringify([reapedFaults, childrenOf(pid)]);
}
