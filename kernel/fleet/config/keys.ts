// Tells a slip of the finger from a key that is simply aiball's and not ours.
import { distance } from 'fastest-levenshtein';
import { SETTINGS } from '../../contract/config.ts';
import { UsageError } from '../../contract/errors.ts';
import { oneLine } from '../../core/text.ts';
import { isRecord, type YamlFile } from '../../store/yaml-file.ts';

/** aiball's keys that resemble ours, or share a section with them. They pass, and do nothing here. */
const THEIRS: Record<string, string[]> = {
  claude_loop: [
    ...[
      'wake_in_flight_ttl_ms',
      'input_hot_ttl_ms',
      'pane_probe_fast_ms',
      'accept_grace_seconds',
      'user_grace_seconds',
    ],
    ...['ask_grace_seconds', 'bar', 'session', 'questions', 'on_repetitive_denied'],
  ],
  claude: ['session_mode', 'deny_tools', 'remote_control', 'config_dir'],
  colors: ['island_fg', 'afk_label_fg', 'prompt_input_fg', 'link_down_bg'],
};

const OURS = Object.values(SETTINGS).flatMap(({ key }) => (key === null ? [] : [key.split('.')]));
const SECTIONS = [...new Set(OURS.map(([section = '']) => section))];

function keysOf(section: string): string[] {
  return OURS.flatMap(([first, key]) => (first === section && key !== undefined ? [key] : []));
}

/** The known key that `written` was probably meant to be. */
export function likelyKey(written: string, known: string[]): string | null {
  const plain = (key: string): string => key.toLowerCase().replace(/[^a-z0-9]/g, '');
  const typed = plain(written.slice(0, 100));
  const sorted = (text: string): string => Array.from(text).sort().join('');
  const cost = (key: string): number => {
    const candidate = plain(key);
    if (typed === plain(key.replace(/_(?:seconds|ms|sec|cmd)$/, '')) || sorted(typed) === sorted(candidate))
      return 0.5;
    return distance(typed, candidate);
  };
  const [best] = known.toSorted((a, b) => cost(a) - cost(b));
  return best !== undefined && cost(best) <= Math.min(4, Math.max(1, Math.floor(best.length / 4)))
    ? best
    : null;
}

export function refuseMistypedKeys(file: YamlFile): void {
  const refuse = (key: string[], advice: string): never => {
    throw new UsageError(`${file.where(key)}: ${oneLine(key.join('.'), 100)} is not a setting. ${advice}`);
  };
  for (const [section, content] of Object.entries(isRecord(file.data) ? file.data : {})) {
    if (!SECTIONS.includes(section)) {
      const misplaced =
        keysOf('claude_loop').includes(section) && (section.includes('_') || section === 'gates');
      if (misplaced) refuse([section], `Indent it under "claude_loop:", as claude_loop.${section}.`);
      const meant = likelyKey(section, SECTIONS);
      if (meant !== null && isRecord(content)) refuse([section], `Did you mean ${meant}?`);
    } else if (section !== 'prompts' && isRecord(content)) {
      const known = [...keysOf(section), ...(THEIRS[section] ?? [])];
      for (const key of Object.keys(content).filter((written) => !known.includes(written))) {
        const meant = likelyKey(key, keysOf(section));
        if (meant !== null) refuse([section, key], `Did you mean ${meant}?`);
      }
    }
  }
}
