/** What keeps a whole file from reaching the model. */
export type Obstacle = 'misplaced' | 'shadowed' | 'disabled' | 'misread';

const SIGNS: [Obstacle, RegExp][] = [
  ['misplaced', /^Gemini CLI does not load /],
  ['shadowed', / has the same name\b| is built into Gemini CLI/],
  ['disabled', /^The skill is disabled/],
  ['misread', /^Gemini CLI misreads /],
];

/** The obstacle that a target's warning or error tells of. A warning about a part, such as an import, tells of none. */
export function obstacleIn(message: string): Obstacle | undefined {
  return SIGNS.find(([, sign]) => sign.test(message))?.[0];
}

/** Whether Gemini CLI loads a target that has these warnings. */
export function loads(warnings: string[]): boolean {
  return !warnings.some(obstacleIn);
}
