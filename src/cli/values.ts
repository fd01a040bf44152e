import { InvalidArgumentError } from 'commander';

/** Timers overflow a little above this. */
const MOST_SECONDS = 2_000_000;

export function wholeNumber(least: number, most: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value.trim()) && Number(value) >= least && Number(value) <= most) return Number(value);
    throw new InvalidArgumentError(`Use a whole number from ${least} to ${most}.`);
  };
}

export function percent(most: number): (value: string) => number {
  return (value) => {
    const amount = Number(/^(\d+(?:\.\d+)?|\.\d+)%?$/.exec(value.trim())?.[1]);
    if (amount <= most) return amount;
    throw new InvalidArgumentError(`Use a number from 0 to ${most}.`);
  };
}

/** Points out of 100, or a share of 1 as `metrics.json` gives it. */
export function score(value: string): number {
  const amount = percent(100)(value);
  return amount <= 1 && !value.includes('%') ? Math.round(amount * 1e6) / 1e4 : amount;
}

export function seconds(least: number): (value: string) => number {
  return (value) => {
    const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*([smhd]?)$/i.exec(value.trim()) ?? [];
    const total = Number(amount) * ({ m: 60, h: 3600, d: 86_400 }[unit?.toLowerCase() ?? ''] ?? 1);
    if (total >= least && total <= MOST_SECONDS) return total;
    throw new InvalidArgumentError(`Use seconds, or a time such as 90s, 10m, 6h or 2d, from ${least}s to 23d.`);
  };
}

export function bytes(value: string): number {
  const [, amount, unit = 'KB'] = /^(\d+(?:\.\d+)?)\s*(KB?|B)?$/i.exec(value.trim()) ?? [];
  const total = Math.floor(Number(amount) * (unit.toUpperCase() === 'B' ? 1 : 1024));
  if (total >= 1 && total <= 256 * 1024) return total;
  throw new InvalidArgumentError('Use KB, up to 256, or bytes with a B, as in 4000B.');
}

export function text(value: string): string {
  if (value.trim()) return value;
  throw new InvalidArgumentError('It must not be empty.');
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, text(value)];
}
