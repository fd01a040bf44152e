import { expect, test } from 'vitest';
import { GLOBAL } from '../support/sandbox.ts';
import { agentFor, occurrences, sandbox, snapshot } from '../support/testing.ts';

test('as --agent-command, the real CLI loads a global candidate once and writes nothing through the links', async () => {
  const box = await sandbox({ real: true, script: () => 'Fine.' });
  box.write('.gemini/tmp/earlier/logs.json', '[]');
  const agent = agentFor(box.write(GLOBAL, 'ON-DISK'), { agentCommand: 'gemini -m flash -p {prompt}' });
  const before = snapshot(box.home);
  await agent.trial('CANDIDATE');
  await agent.helper('Hello.');
  const seen = box.api.requests.map(({ context }) =>
    ['CANDIDATE', 'ON-DISK'].map((text) => occurrences(context, text)),
  );
  expect([seen.flat(), snapshot(box.home)]).toEqual([[1, 0, 0, 0], before]);
});
