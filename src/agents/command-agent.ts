import { homedir } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { split } from 'shlex';
import { InputError, orUndefined } from '../core/errors.ts';
import { findProgram, runProcess, succeeded } from '../core/process.ts';
import { byteSize } from '../core/text.ts';
import type { CallResult } from '../core/transcript.ts';
import { emptyTranscript } from '../core/transcript.ts';
import { cliVariables, overlayEnvironment } from '../gemini/environment.ts';
import { classify } from '../gemini/errors.ts';
import { overlaySettings } from '../gemini/overlay-settings.ts';
import { EDIT_TOOLS } from '../gemini/policy.ts';
import { settingsAt } from '../gemini/settings.ts';
import type { Target } from '../targets/target.ts';
import type { Agent, AgentOptions, AgentRequest } from './agent.ts';
import { MAX_AGENT_OUTPUT } from './agent.ts';
import { Copier } from './workspace/copier.ts';
import { LinkedHome } from './workspace/linked-home.ts';
import type { Workspace } from './workspace/workspace.ts';

const PROMPT = '{prompt}';
/** Linux refuses a longer argument. */
const MAX_ARGUMENT_BYTES = 130_000;

/** Any CLI that takes a prompt and prints its answer. */
export function commandAgent(target: Target, options: AgentOptions, workspace: Workspace): Agent {
  const [name, ...args] = orUndefined(() => split(options.agentCommand ?? '')) ?? [];
  if (!name)
    throw new InputError('--agent-command is empty or has an unclosed quote. Write it like: "agent --print {prompt}".');
  const program = findProgram(name);
  if (!program)
    throw new InputError(`--agent-command: ${name} was not found on PATH. Install it, or give its full path.`);
  const takesArgument = args.some((arg) => arg.includes(PROMPT));
  const settings = settingsAt(target.place);
  const variables = { HOME: homedir(), ...cliVariables() };
  const linkedHome = target.place.home && new LinkedHome(target, target.place.home, new Copier(options));

  async function ask(prompt: string, cwd: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<CallResult> {
    // A prompt that starts with a dash would be taken for a flag.
    const filled = args.map((arg) => arg.replaceAll(PROMPT, () => prompt.replace(/^-/, ' -').replaceAll('\0', '')));
    const result = await runProcess(program as string, filled, {
      cwd,
      env,
      maxOutputBytes: MAX_AGENT_OUTPUT,
      input: takesArgument ? undefined : prompt,
      timeoutMs: options.timeoutSeconds * 1000,
      signal,
    });
    const answer = stripVTControlCharacters(result.stdout).trim();
    if (result.printedTooMuch) return { transcript: emptyTranscript('endless') };
    if (!succeeded(result) || !answer) return { fault: { ...classify(result, undefined, 1), agent: name } };
    return { transcript: { ...emptyTranscript('done'), answer } };
  }

  async function run(request: AgentRequest, signal: AbortSignal): Promise<CallResult> {
    const prompt = 'trial' in request ? request.trial.prompt : request.prompt;
    if (takesArgument && byteSize(prompt) > MAX_ARGUMENT_BYTES) {
      return {
        fault: { cause: 'setup', message: `a prompt is too long for ${PROMPT}; let the agent read stdin`, requests: 0 },
      };
    }
    // The command may well be Gemini CLI, which then runs in the overlay too and leaves the real home alone.
    const call = { model: request.model, maxTurns: 30, allowedTools: options.allowEdits ? EDIT_TOOLS : [] };
    const { experimental, modelConfigs, mcpServers, ...forAnyModel } = overlaySettings(settings, call);
    return workspace.run(request, { '.gemini/settings.json': JSON.stringify(forAnyModel) }, (site) => {
      const env = overlayEnvironment(variables, site);
      const askWith = (moved: NodeJS.ProcessEnv) => ask(prompt, site.cwd, { ...env, ...moved }, signal);
      const overlay = 'trial' in request ? { home: site.home, files: request.trial.files } : undefined;
      return linkedHome ? linkedHome.use(overlay, env, askWith) : askWith({});
    });
  }

  return {
    notices: [`Our deny policy does not bind ${name}: it can do whatever its own settings allow, with your rights.`],
    canReplay: async () => false,
    run,
  };
}
