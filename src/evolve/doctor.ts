import { join } from 'node:path';
import type { Fault } from '../agents/agent.ts';
import { findGemini, versionOf } from '../agents/gemini/program.ts';
import { ROLE_LINE } from '../agents/helper-prompt.ts';
import { createAgent } from '../agents/registry.ts';
import { type CallRecord, Scheduler } from '../agents/scheduler.ts';
import { stopFor } from '../agents/stops.ts';
import { geminiHome } from '../core/config.ts';
import { explain } from '../core/errors.ts';
import { groupBy } from '../core/lists.ts';
import type { Gate } from '../gates/gate.ts';
import { instructions } from '../targets/instructions.ts';
import type { Target } from '../targets/target.ts';
import { checkCanary } from './canary.ts';
import type { Options } from './options.ts';

/** The global GEMINI.md as a trial would stage it, whether or not there is one. */
export function globalTarget(): Target {
  const path = join(geminiHome(), 'GEMINI.md');
  const text = 'Be brief.\n';
  return {
    ...instructions.open(path, text),
    type: instructions.type,
    maxBytes: instructions.maxBytes,
    path,
    file: { text, bytes: Buffer.from(text) },
  };
}

/** Checks the set-up step by step, with one small call for each model. It stops where the rest could only fail too. */
export async function* examine(target: Target, options: Options): AsyncIterable<Gate> {
  const cli = await check('cli', async () => `Gemini CLI ${await versionOf(findGemini())} at ${findGemini()}`);
  yield cli;
  if (!cli.passed) return;

  const agent = createAgent(target, options);
  /** A scheduler for one try, whose fault comes back explained instead of retried. */
  const once = async (
    model: string,
    work: (scheduler: Scheduler) => Promise<unknown>,
  ): Promise<{ fault?: Fault; problem?: string }> => {
    let fault: Fault | undefined;
    const journal = {
      read: () => [],
      append(_key: string, record: CallRecord) {
        if ('fault' in record) fault = record.fault;
      },
    };
    const scheduler = new Scheduler({
      agent,
      journal,
      concurrency: 1,
      onUsage() {},
      onNotice() {},
      wait: async () => {},
    });
    scheduler.limit = 1;
    return work(scheduler).then(
      () => ({}),
      (error) => ({ fault, problem: fault ? stopFor(fault, model).message : explain(error).message }),
    );
  };

  try {
    const { trial, mutator, dataset, judge, reflection } = options.models;
    const named = { name: mutator, isDefault: false };
    const roles = Object.entries({ mutator: named, trials: { ...named, name: trial }, dataset, judge, reflection });
    let isLoggedIn = false;
    for (const [model, uses] of groupBy(roles, ([, { name }]) => name)) {
      const prompt = `${ROLE_LINE}doctor\n\nReply with the one word: ready`;
      const { fault, problem } = await once(model, (scheduler) =>
        scheduler.call({ request: { role: 'doctor', model, prompt }, identity: model }),
      );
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
      const state = givesWay ? `is not available, so ${mutator} will stand in` : (problem ?? 'answers');
      yield {
        name: 'model',
        passed: !problem || givesWay,
        detail: `${model} (${uses.map(([role]) => role).join(', ')}): ${state}`,
      };
    }
    const { problem } = await once(trial, (scheduler) => checkCanary({ target, scheduler, options }));
    yield { name: 'canary', passed: !problem, detail: problem ?? 'a word in a staged GEMINI.md reached the model' };
  } finally {
    agent.close();
  }
}

function check(name: string, work: () => Promise<string>): Promise<Gate> {
  return work().then(
    (detail) => ({ name, passed: true, detail }),
    (error) => ({ name, passed: false, detail: explain(error).message }),
  );
}
