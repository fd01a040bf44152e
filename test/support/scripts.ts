import { between } from './simulated-model.ts';

/** A script that makes these tool calls, one a turn, and then answers. */
export function callsInTurn(...calls) {
  return (request) => {
    const call = calls[request.results.length];
    return call ? { call: typeof call === 'function' ? call(request) : call } : 'Done.';
  };
}

export const BASELINE = '# Rules\n\n- Be helpful.\n';
export const RULE = '- End every answer with DONE.';
export const EVOLVED = `${BASELINE}${RULE}\n`;

/** A script with no noise: every rewrite adds `rule`, and a task is answered well only under it. */
export function learner(rule = RULE, answer = (obeys, _request) => (obeys ? 'Here it is. DONE' : 'Here it is.')) {
  return (request) => {
    const { role, prompt, context } = request;
    if (role === 'task' && !prompt.includes('canary word'))
      return answer(`${context}${prompt}`.includes(rule), request);
    if (!['reflect', 'mutate'].includes(role)) return undefined;
    const text = between(prompt, 'current_text');
    return `Why: added a rule.\n<new_text>\n${text.includes(rule) ? text : `${text.trimEnd()}\n${rule}`}\n</new_text>`;
  };
}

export function doneRows(count = 12) {
  return Array.from({ length: count }, (_, at) => ({
    task_input: `Question ${at}?`,
    checks: [{ type: 'contains', value: 'DONE' }],
  }));
}

export const never = () => new Promise(() => {});
