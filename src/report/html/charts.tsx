import type { Estimate } from '../../core/statistics.ts';
import { signed } from '../../core/text.ts';

export interface Point {
  x: number;
  y: number;
}

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [440, 190, 58, 14, 12, 30];

/** A line that steps from point to point of `line`, over any further `dots`. */
export function StepChart({
  line,
  dots = line,
  unit,
  label,
}: {
  line: Point[];
  dots?: Point[];
  unit: string;
  label: string;
}) {
  const [xs, ys] = [range(dots.map(({ x }) => x).concat(0)), range(dots.map(({ y }) => y))];
  const left = (x: number) => scale(x, xs, LEFT, WIDTH - RIGHT);
  const top = (y: number) => scale(y, ys, HEIGHT - BOTTOM - 8, TOP);
  const path = line.map(({ x, y }, at) => (at ? `H${left(x)}V${top(y)}` : `M${left(x)} ${top(y)}`)).join('');
  return (
    <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={label}>
      <path class="axis" fill="none" d={`M${LEFT} ${TOP}V${HEIGHT - BOTTOM}H${WIDTH - RIGHT}`} />
      {[...new Set(ys)].map((y) => (
        <text key={y} x={LEFT - 6} y={top(y) + 4} text-anchor="end">
          {Number(y.toPrecision(4))}
        </text>
      ))}
      <text x={LEFT} y={HEIGHT - 10}>
        0
      </text>
      <text x={WIDTH - RIGHT} y={HEIGHT - 10} text-anchor="end">{`${xs[1]} ${unit}`}</text>
      <path class="trend" d={`${path}H${left(xs[1])}`} />
      {dots.map(({ x, y }, at) => (
        <circle key={at} cx={left(x)} cy={top(y)} r={dots === line ? 4 : 2} />
      ))}
    </svg>
  );
}

/** The gain and its interval, against zero. */
export function IntervalChart({ gain }: { gain: Estimate }) {
  const [low, high] = [Math.max(-1, gain.low), Math.min(1, gain.high)];
  const left = (value: number) => scale(value, range([low, high, 0]), 40, WIDTH - 40);
  return (
    <svg viewBox={`0 0 ${WIDTH} 66`} role="img" aria-label="The gain and its interval">
      <path class="axis" d={`M10 34H${WIDTH - 10}M${left(0)} 20V48`} />
      <text x={left(0)} y="14" text-anchor="middle">
        no change
      </text>
      <path class="trend" d={`M${left(low)} 27v14m0-7H${left(high)}m0-7v14`} />
      <circle cx={left(gain.mean)} cy="34" r="5" />
      <text x={left(low)} y="60" text-anchor="end">
        {signed(low * 100)}
      </text>
      <text x={left(high)} y="60">
        {signed(high * 100)}
      </text>
    </svg>
  );
}

function range(values: number[]): [number, number] {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

function scale(value: number, [least, most]: [number, number], from: number, to: number): number {
  return Math.round(from + (most === least ? 0.5 : (value - least) / (most - least)) * (to - from));
}
