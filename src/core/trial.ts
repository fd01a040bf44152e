import type { Task } from './task.ts';
import { fingerprint } from './text.ts';
import type { Transcript } from './transcript.ts';

/** What the agent may do in a trial, besides reading. */
export interface ToolAccess {
  mode: 'plan' | 'default';
  edit: boolean;
  /** The shell tool is offered. A command is recorded, and never run. */
  shell: boolean;
  /** The tools of `--allow-tool`. */
  extra: string[];
}

/** A text under test. Null is the set-up without the target. */
export interface Version {
  text: string | null;
  /** The files that it imports, by real path, where they differ from those on disk. */
  imports?: Record<string, string>;
}

export interface TrialRequest extends Version {
  task: Task;
}

/** Everything that decides what the agent is given. Two trials with one hash are the same trial. */
export interface Trial extends TrialRequest {
  tools: ToolAccess;
  /** Whether tool calls are recorded. */
  trace: boolean;
  model: string;
  /** A hash of the files that the agent can see, imports included, and of how the text reaches it. */
  workspace: string;
  /** Tells repeats of the same trial apart, from 0. */
  sample: number;
}

export interface FinishedTrial extends Trial {
  transcript: Transcript;
}

export function trialHash({ text, imports, task, tools, trace, model, workspace, sample }: Trial): string {
  return fingerprint([text, imports, task.key, tools, trace, model, workspace, sample]);
}

export function requestsFor(version: Version, tasks: Task[]): TrialRequest[] {
  return tasks.map((task) => ({ ...version, task }));
}

/** The most API requests that one trial may make. */
export function turnsFor({ edit }: ToolAccess): number {
  return edit ? 30 : 10;
}

/** For every prompt that must know what a trial allows. */
export function describeAccess({ edit, shell }: ToolAccess): string {
  const files = edit
    ? 'It can read and change files, but a change to a build file such as package.json or a Makefile may be denied: trying it counts as making it'
    : 'It can read files but not change them';
  const commands = shell
    ? 'It can call a shell, but each command is only recorded and shown as denied: calling it counts as running it.'
    : 'It has no shell and no network, so it can only say which commands it would run.';
  return `The agent gets one message with no follow-up. ${files}. ${commands}`;
}

/** The same for some trials, of which only those about actions may have had more tools. */
export function describeAccessOf(trials: Trial[]): string {
  const [acting, other] = [true, false].map((edit) => trials.find(({ tools }) => tools.edit === edit)?.tools);
  const widest = trials.find(({ tools }) => tools.shell)?.tools ?? acting;
  if (!widest || !other) return describeAccess((widest ?? other) as ToolAccess);
  return `In the cases that show a diff: ${describeAccess(widest)} In the others: ${describeAccess(other)}`;
}
