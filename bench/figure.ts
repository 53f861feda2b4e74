// A measured figure, and how it is held against its target.

export type Unit = 'ms' | 's' | 'µs' | 'MB' | 'MB/s' | 'ms/min' | '';

/** A bound on the figure itself, on its ratio to the baseline, or on what it adds to the baseline. */
export type Target = { of: 'value' | 'ratio' | 'added' } & ({ atMost: number } | { atLeast: number });

export interface Figure {
  name: string;
  value: number;
  unit: Unit;
  baseline?: { name: string; value: number };
  target: Target;
}

/** "Flat" allows this much for noise. */
export const FLAT: Target = { of: 'ratio', atMost: 1.25 };

export function ratioOf({ value, baseline }: Figure): number | null {
  return baseline === undefined ? null : value / baseline.value;
}

/** A figure that could not be computed meets nothing. */
export function isMet(figure: Figure): boolean {
  const { value, baseline, target } = figure;
  const judged = { value, ratio: ratioOf(figure) ?? NaN, added: value - (baseline?.value ?? NaN) }[target.of];
  return Number.isFinite(judged) && ('atMost' in target ? judged <= target.atMost : judged >= target.atLeast);
}
