import type { ReactNode } from 'react';
import { CheckField, TextField } from '../ui/fields.tsx';
import { Section } from '../ui/page.tsx';
import { EscalateField } from './session-fields.tsx';
import type { FormState } from './use-form.ts';

export function WatchFields({ form }: { form: FormState }): ReactNode {
  return (
    <Section title="Recovery">
      <TextField
        label="Look every"
        placeholder="30"
        hint="Seconds, or such as 5m"
        {...form.text('intervalSeconds')}
      />
      <TextField
        mono
        label="Command for when Claude has died"
        placeholder="claude --continue"
        hint="It is typed into the pane’s shell. Left empty, you are only told."
        {...form.text('resumeCommand')}
      />
      <EscalateField form={form} />
      <CheckField
        label="Dry run"
        hint="Log what would be typed, and type nothing."
        {...form.flag('dryRun')}
      />
    </Section>
  );
}
