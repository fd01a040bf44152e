import { join } from 'node:path';
import type { AgentRequest } from '../agents/agent.ts';
import { createAgent } from '../agents/create-agent.ts';
import { Workspace } from '../agents/workspace/workspace.ts';
import { PROBE_PROMPT } from '../calls/helper-prompt.ts';
import { explain } from '../core/errors.ts';
import { groupBy } from '../core/lists.ts';
import type { Gate } from '../gates/gate.ts';
import { stopFor } from '../gemini/errors.ts';
import { geminiHome } from '../gemini/home.ts';
import { findGemini, versionOf } from '../gemini/program.ts';
import { targetOf } from '../targets/load.ts';
import type { Target } from '../targets/target.ts';
import type { Options } from './options.ts';
import { checkCanary } from './prepare/canary.ts';

/** The global GEMINI.md as a trial would stage it, whether or not there is one. */
export function globalTarget(): Target {
  const text = 'Be brief.\n';
  return targetOf(join(geminiHome(), 'GEMINI.md'), { text, bytes: Buffer.from(text) });
}

/** Checks the set-up step by step, with one small call for each model. It stops where the rest could only fail too. */
export async function* examine(target: Target, options: Options): AsyncIterable<Gate> {
  const cli = await check('cli', async () => `Gemini CLI ${await versionOf(findGemini())} at ${findGemini()}`);
  yield cli;
  if (!cli.passed) return;

  const workspace = new Workspace(target, options);
  const agent = createAgent(target, options, workspace);
  // One try each, so that a fault is explained instead of waited out.
  const callOnce = (request: AgentRequest) => agent.run(request, new AbortController().signal);

  try {
    const { trial, mutator, dataset, judge, reflection } = options.models;
    const named = { name: mutator, isDefault: false };
    const roles = Object.entries({ mutator: named, trials: { ...named, name: trial }, dataset, judge, reflection });
    let isLoggedIn = false;
    for (const [model, uses] of groupBy(roles, ([, { name }]) => name)) {
      const result = await callOnce({ model, prompt: PROBE_PROMPT });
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
        if (!isLoggedIn) return;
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
    yield await check('canary', async () => {
      await checkCanary({ target, options }, async (request) => {
        const result = await callOnce(request);
        if ('fault' in result) throw stopFor(result.fault, trial);
        return result.transcript;
      });
      return 'a word in a staged GEMINI.md reached the model';
    });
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
