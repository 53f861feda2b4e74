import type { ReactNode } from 'react';
import { countdown } from '../format.ts';
import { useNow } from '../state/use-now.ts';

export function Countdown({ until }: { until: string }): ReactNode {
  const nowMs = useNow(500);
  return <time dateTime={until}>{countdown(until, nowMs)}</time>;
}
