import type { ReactNode } from 'react';
import { useAnswer } from '../state/use-answer.ts';
import { Checks } from '../ui/checks.tsx';
import { Command } from '../ui/command.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';

export function Doctor(): ReactNode {
  const asked = useAnswer('machine.examine', {});
  return (
    <Page title="This machine" actions={<button onClick={asked.askAgain}>Check again</button>}>
      <Loaded asked={asked} what="The checks">
        {({ checks }) => <Checks checks={checks} drawFix={(fix) => <Command text={fix} />} />}
      </Loaded>
    </Page>
  );
}
