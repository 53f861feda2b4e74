import { UsageError } from '../contract/errors.ts';
import { text } from '../contract/values.ts';
import { visibleText } from '../core/text.ts';
import { isRecord, readYamlFile } from '../store/yaml-file.ts';

/** The wake phrases in a pings file: its `ping_messages`, or the file itself if it is a list. */
export function readPhrases(path: string): string[] {
  const file = readYamlFile(path, 'pings file');
  const key = isRecord(file.data) ? ['ping_messages'] : [];
  const list = isRecord(file.data) ? file.data.ping_messages : file.data;
  if (isRecord(file.data) && list == null && ('prompts' in file.data || 'wake_phrases' in file.data))
    return ['ping'];
  const entries: unknown[] = Array.isArray(list)
    ? list
    : key.length > 0 && typeof list === 'string'
      ? [list]
      : [];
  const phrases = entries.flatMap((entry, index) => {
    const phrase = text.safeParse(entry ?? '');
    if (phrase.success) return visibleText(phrase.data).trim() === '' ? [] : [phrase.data.trim()];
    const advice = typeof entry === 'string' ? 'Shorten it.' : 'Put quotes around one that holds a colon.';
    throw new UsageError(
      `${file.where([...key, index])}: a phrase ${phrase.error.issues[0]?.message ?? ''}. ${advice}`,
    );
  });
  if (phrases.length > 0) return phrases;
  throw new UsageError(`${file.where(key)}: no wake phrases. List at least one under ping_messages.`);
}
