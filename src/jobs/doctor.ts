import { basename, join } from 'node:path';
import type { AgentRequest } from '../agents/agent.ts';
import { createAgent } from '../agents/create-agent.ts';
import { Workspace } from '../agents/workspace/workspace.ts';
import { PROBE_PROMPT } from '../calls/helper-prompt.ts';
import { explain, MeasureError } from '../core/errors.ts';
import { groupBy } from '../core/lists.ts';
import { makeScratch } from '../core/scratch.ts';
import type { CallResult, Transcript } from '../core/transcript.ts';
import type { Gate } from '../gates/gate.ts';
import { stopFor } from '../gemini/errors.ts';
import { geminiHome } from '../gemini/home.ts';
import { findGemini, versionOf } from '../gemini/program.ts';
import { forItsAgent, targetOf } from '../targets/load.ts';
import type { Target } from '../targets/target.ts';
import type { Options } from './options.ts';
import { checkCanary } from './prepare/canary.ts';
import type { Job } from './run.ts';

const USUAL_NAMES = ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'];

/** Checks the set-up step by step, with a few small calls. It stops where the rest could only fail too. */
export function examine(target: Target | undefined, options: Options): AsyncIterable<Gate> {
  if (options.agentCommand) return examineOtherAgent(target, options);
  return examineGemini({ target: target ?? sampleAt(join(geminiHome(), 'GEMINI.md')), options });
}

async function* examineGemini(job: Job): AsyncIterable<Gate> {
  const cli = await check('cli', async () => `Gemini CLI ${await versionOf(findGemini())} at ${findGemini()}`);
  yield cli;
  if (cli.passed && (yield* examineModels(job))) yield await canaryGate(job);
}

/** One call for each model. Returns whether the login works. */
async function* examineModels(job: Job): AsyncGenerator<Gate, boolean> {
  const { trial, mutator, dataset, judge, reflection } = job.options.models;
  const named = { name: mutator, isDefault: false };
  const roles = Object.entries({ mutator: named, trials: { ...named, name: trial }, dataset, judge, reflection });
  let isLoggedIn = false;
  for (const [model, uses] of groupBy(roles, ([, { name }]) => name)) {
    const result = await callOnce(job, { model, prompt: PROBE_PROMPT });
    const fault = 'fault' in result ? result.fault : undefined;
    const problem = fault && stopFor(fault, model).message;
    const answers = 'transcript' in result && `${result.transcript.models.join(', ')} answers`.trim();
    if (!isLoggedIn) {
      isLoggedIn = !fault || ['model', 'quota', 'rate-limit'].includes(fault.cause);
      yield {
        name: 'login',
        passed: isLoggedIn,
        detail: isLoggedIn ? 'the service knows this account' : (problem ?? ''),
      };
      if (!isLoggedIn) return false;
    }
    const givesWay =
      (fault?.cause === 'model' || fault?.cause === 'quota') && uses.every(([, { isDefault }]) => isDefault);
    const state = givesWay ? `is not available, so ${mutator} will stand in` : (problem ?? answers);
    yield {
      name: 'model',
      passed: !problem || givesWay,
      detail: `${model} (${uses.map(([role]) => role).join(', ')}): ${state}`,
    };
  }
  return true;
}

/** With no file named, it tries the usual ones in an empty project, until the agent reads one. */
async function* examineOtherAgent(named: Target | undefined, options: Options): AsyncIterable<Gate> {
  const project = makeScratch();
  try {
    const targets = named ? [named] : USUAL_NAMES.map((name) => sampleAt(join(project.path, name)));
    const jobs = targets.map((target) => forItsAgent({ target, options }));
    const agent = await check('agent', async () => {
      await answerTo(jobs[0] as Job, { model: options.models.trial, prompt: PROBE_PROMPT });
      return `${options.agentCommand} answers`;
    });
    yield agent;
    if (agent.passed) yield named ? await canaryGate(jobs[0] as Job) : await firstReadGate(jobs);
  } finally {
    project.remove();
  }
}

async function firstReadGate(jobs: Job[]): Promise<Gate> {
  for (const job of jobs) {
    const gate = await canaryGate(job);
    if (gate.passed) return gate;
  }
  const detail = `The agent told no word from a project's ${USUAL_NAMES.join(', ')}. Name the file that it loads: "gemini-evolve doctor FILE --agent-command …".`;
  return { name: 'canary', passed: false, detail };
}

function canaryGate(job: Job): Promise<Gate> {
  return check('canary', async () => {
    await checkCanary(job, (request) => answerTo(job, request));
    return `a word in a staged ${basename(job.target.path)} reached the model`;
  });
}

/** An instruction file as a trial would stage it, whether or not there is one. */
function sampleAt(path: string): Target {
  const text = 'Be brief.\n';
  return targetOf(path, { text, bytes: Buffer.from(text) });
}

async function answerTo(job: Job, request: AgentRequest): Promise<Transcript> {
  const result = await callOnce(job, request);
  if ('transcript' in result) return result.transcript;
  if (!job.options.agentCommand) throw stopFor(result.fault, request.model);
  throw new MeasureError(
    `The command gave no answer: ${result.fault.message.replace(/\.$/, '')}. Run it by hand: it must be logged in, ask nothing, and print its answer.`,
  );
}

/** One try, so that a fault is explained instead of waited out. */
async function callOnce({ target, options }: Job, request: AgentRequest): Promise<CallResult> {
  const workspace = new Workspace(target, options);
  try {
    return await createAgent(target, options, workspace).run(request, new AbortController().signal);
  } finally {
    workspace.close();
  }
}

function check(name: string, work: () => Promise<string>): Promise<Gate> {
  return work().then(
    (detail) => ({ name, passed: true, detail }),
    (error) => ({ name, passed: false, detail: explain(error).message }),
  );
}
