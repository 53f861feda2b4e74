import type { ReactNode } from 'react';
import { dollars } from '../format.ts';
import { Meter } from '../ui/meter.tsx';

interface MetersProps {
  spendUsd: number;
  budgetUsd: number;
  iterations: number;
  maxIterations: number;
}

export function Meters({ spendUsd, budgetUsd, iterations, maxIterations }: MetersProps): ReactNode {
  return (
    <div className="meters">
      <Meter
        label="Spend"
        text={`${dollars(spendUsd)} of ${dollars(budgetUsd)}`}
        share={spendUsd / budgetUsd}
      />
      <Meter
        label="Iterations"
        text={`${iterations} of ${maxIterations}`}
        share={iterations / maxIterations}
      />
    </div>
  );
}
