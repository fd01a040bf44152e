import { InputError } from '../core/errors.ts';
import { enabledExtensions } from './extensions.ts';
import type { Place } from './place.ts';
import { EDIT_TOOLS, ESCAPE_TOOLS } from './policy.ts';
import { type Settings, settingsAt } from './settings.ts';

export interface CallSettings {
  model: string;
  maxTurns: number;
  allowedTools: string[];
  /** A skill that must load even if the user disabled it. */
  skillName?: string;
}

/** The user's settings, without any that would run a program, write a file of theirs or change the model. */
export function overlaySettings(user: Settings, { model, maxTurns, allowedTools, skillName }: CallSettings): Settings {
  const { hooks, policyPaths, adminPolicyPaths, ui, output, ...rest } = user;
  // In plan mode the CLI falls back between Flash and Pro silently, and without end when both are out of quota.
  // A chain of one model stops that, and cuts the CLI's minutes of retries to one, so that ours are counted.
  const chain = [{ model, isLastResort: true, maxAttempts: 2, actions: {}, stateTransitions: {} }];
  const barred = [...ESCAPE_TOOLS, ...EDIT_TOOLS].filter((tool) => !allowedTools.includes(tool));
  return {
    ...rest,
    general: {
      topicUpdateNarration: user.general?.topicUpdateNarration,
      enableAutoUpdate: false,
      enableAutoUpdateNotification: false,
      sessionRetention: { enabled: false },
      plan: { modelRouting: false },
      // The CLI would join a retried stream to the failed one.
      maxAttempts: 1,
    },
    experimental: { dynamicModelConfiguration: true },
    modelConfigs: { ...user.modelConfigs, modelChains: { preview: chain, default: chain, lite: chain } },
    model: { ...user.model, name: model, maxSessionTurns: maxTurns },
    context: {
      ...user.context,
      includeDirectories: [],
      // The copy holds no ignored file of the project's, and what we add must not be taken for one.
      fileFiltering: { ...user.context?.fileFiltering, respectGitIgnore: false },
    },
    // Older CLIs would download ripgrep into every fresh home.
    tools: {
      core: user.tools?.core,
      exclude: [...(user.tools?.exclude ?? []), ...barred],
      sandbox: false,
      useRipgrep: false,
    },
    skills: skillName
      ? { enabled: true, disabled: user.skills?.disabled?.filter((name) => name !== skillName) }
      : user.skills,
    mcp: { excluded: user.mcp?.excluded },
    hooksConfig: { enabled: false },
    ide: { enabled: false },
    telemetry: { enabled: false },
    privacy: { usageStatisticsEnabled: false },
  };
}

/** The MCP servers that the tools of `--allow-tool` belong to. The CLI names such a tool `mcp_<server>_<tool>`. */
export function serversFor(allowTools: string[], place: Place): string[] {
  const tools = allowTools.filter((tool) => tool.startsWith('mcp_'));
  const manifests = enabledExtensions(place).map(({ manifest }) => manifest);
  const servers = [settingsAt(place), ...manifests].flatMap((source) => Object.keys(source.mcpServers ?? {}));
  return tools.map((tool) => {
    const server = servers.find((name) => tool.startsWith(`mcp_${name}_`));
    if (server) return server;
    throw new InputError(
      `--allow-tool ${tool} names none of your MCP servers (${servers.join(', ') || 'there are none'}). Write mcp_<server>_<tool>. A project's own servers are never started.`,
    );
  });
}

export function checkAllowedTools(tools: string[]): void {
  for (const tool of tools) {
    if (EDIT_TOOLS.includes(tool))
      throw new InputError(`--allow-tool ${tool} is refused. Use --allow-edits to let the agent write.`);
    if (ESCAPE_TOOLS.includes(tool) || !/^[a-z][\w.:-]*$/.test(tool)) {
      throw new InputError(
        `--allow-tool ${tool} is refused, since a trial never gets a shell. Name one other tool, such as web_fetch.`,
      );
    }
  }
}
