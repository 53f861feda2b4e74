function twoDigits(value: number): string {
  return String(value).padStart(2, '0');
}

/** The time left, as 9:41 or 1:02:03. */
export function countdown(until: string, nowMs: number): string {
  const total = Math.max(0, Math.floor((Date.parse(until) - nowMs) / 1000));
  const hours = Math.floor(total / 3600);
  const minutes = Math.floor(total / 60) % 60;
  const head = hours > 0 ? `${hours}:${twoDigits(minutes)}` : String(minutes);
  return `${head}:${twoDigits(total % 60)}`;
}

export function ago(then: string, nowMs: number): string {
  const minutes = Math.floor((nowMs - Date.parse(then)) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return `${String(Math.floor(minutes / (24 * 60)))} days ago`;
}

export function shortPath(path: string, home: string): string {
  const rest = path.slice(home.length);
  return home !== '' && path.startsWith(home) && /^($|[/\\])/.test(rest) ? `~${rest}` : path;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
