import type { Passage } from '../core/rule.ts';
import type { Task } from '../core/task.ts';
import type { TextFile } from '../core/text-file.ts';
import type { Place } from '../gemini/place.ts';

/** How one trial differs from the user's real set-up. */
export interface Staging {
  /** Content by overlay path; null hides a file. */
  files: Record<string, string | null>;
  prompt: string;
  /** The prompt is `/name args`, which the CLI must expand. */
  isCommand?: boolean;
}

/** Everything that differs from one kind of target to the next. */
export interface TargetForm {
  /** Names the output folder. */
  name: string;
  place: Place;
  /** The text that evolves. */
  text: string;
  /** What keeps Gemini CLI from loading the file today, each with its cure. */
  warnings: string[];
  /** Files that the text draws in, which the overlay must hold. */
  companions: string[];
  /** Set for a file that does nothing but import these. */
  onlyImports?: string[];
  /** A skill's folder, and where it must stand for the CLI to load it. */
  folder?: { path: string; stagedAt: string };
  /** These tell a helper model what the text is, what of it must survive a rewrite, and what a task for it looks like. */
  about: string;
  rewriteGuide: string;
  taskGuide: string;
  /** Set for a skill: trials record whether it was activated. */
  skillName?: string;
  /** The lines of the description, if this file is the one that decides a skill's activation. */
  description?: Passage;
  /** The lines of the file that stand before the evolving text. */
  linesBefore?: number;
  /** The whole file, with `text` in place. */
  render(text: string): string;
  /** The evolving text of another version of the file. */
  extract(fileText: string): string;
  /** The text with what it draws in, where the CLI puts that in its place. */
  expand?(text: string): string;
  /** Null stages the set-up without this target. */
  stage(text: string | null, task: Task): Staging;
  /** One prompt that holds both the text and the task, for `--no-deploy-mode`. */
  inline(text: string, task: Task): string;
  /** What `text` lacks or adds, of the parts that must survive. */
  structureProblems(text: string): string[];
  /** Why the task cannot run on this version of the text, if it cannot. */
  taskProblem?(task: Task, text: string): string | undefined;
  /** The task that a past session holds for this target, if any. By default, its opening request. */
  taskIn?(session: { request: string; skills: string[] }): string | undefined;
}

export interface TargetKind {
  /** The value of `--type`. */
  type: string;
  maxBytes: number;
  /** The byte-order marks that Gemini CLI fails to honour in such a file. */
  misreadEncodings: string[];
  claims(path: string): boolean;
  open(path: string, text: string): TargetForm;
  /** The same for another agent: staged at its own path, and with no word on what Gemini CLI loads. */
  openInPlace?(path: string, text: string): TargetForm;
  /** The targets of this kind in a `.gemini` or `.agents` folder. */
  findIn(configFolder: string): string[];
}

export interface Target extends TargetForm {
  type: string;
  /** Absolute, with links unresolved. */
  path: string;
  /** The path as the user gave it, where Gemini CLI knows the file by another. */
  namedAs?: string;
  file: TextFile;
  maxBytes: number;
}

/** Compares the pieces that must survive, as often as they stood there. */
export function piecesChanged(
  before: string[],
  after: string[],
  noun: string,
  mayGo: (piece: string) => boolean = () => false,
): string[] {
  const left = [...after];
  const lost = before.filter((piece) => !left.includes(piece) || !left.splice(left.indexOf(piece), 1));
  return [
    ...lost.filter((piece) => !mayGo(piece)).map((piece) => `${noun} ${piece} is gone or changed`),
    ...left.map((piece) => `${noun} ${piece} was added`),
  ];
}

export function textThenTask(text: string, task: Task): string {
  return `Follow these instructions.\n\n${text.trim()}\n\n---\n\n${task.input}`;
}
