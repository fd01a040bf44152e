// Runs --agent-command with the real Codex CLI, with no network but loopback: npm run test:agent [-- VERSION]
import { findProgram } from '../src/core/process.ts';
import { runWithPackage } from './support/installed.ts';

const [version = '0.169.0'] = process.argv.slice(2);
if (!findProgram('unshare') || !findProgram('ip'))
  throw new Error('This needs unshare and ip, to cut the agent off from the network. Run it on Linux, with iproute2.');

await runWithPackage(`@openai/codex@${version}`, 'CODEX_BIN_FOLDER', [
  ...['unshare', '--net', ...(process.getuid() === 0 ? [] : ['--map-root-user'])],
  ...['sh', '-c', 'ip link set lo up && exec vitest run --config test/codex/vitest.config.ts'],
]);
