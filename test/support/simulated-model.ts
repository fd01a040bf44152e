import { diffArrays } from 'diff';
import { seededRandom } from '../../src/core/random.ts';
import { BEHAVIOURS, behavioursOf, deleteRule, levelOf, rowFor, sharpen, ticketOf } from './behaviours.ts';
import { answerIn, FILLER, NEVER_RULE, WORLDS } from './worlds.ts';

export function roleOf(prompt) {
  return /^gemini-evolve role: (\w+)/.exec(prompt)?.[1] ?? 'task';
}

export function between(text, tag) {
  return new RegExp(`<${tag}>\\n([\\s\\S]*?)\\n</${tag}>`).exec(text)?.[1] ?? '';
}

/**
 * A model whose truth is a world. It sees only what it is sent. Its noise comes from the seed, the request and how
 * often it had that request, so the order of concurrent calls changes nothing.
 * `mess` is the share of helper replies that come cut off or malformed; a third of the rest come wrapped in prose.
 */
export class SimulatedModel {
  #asked = new Map();

  constructor({ world = WORLDS.reference, seed = 1, mess = 0 } = {}) {
    this.world = world;
    this.seed = seed;
    this.mess = mess;
  }

  /** `context` is all that came with the prompt: system instruction, project context and tool results. */
  reply({ context, prompt }) {
    const role = roleOf(prompt);
    const all = `${context}\n${prompt}`;
    const rules = BEHAVIOURS.map((behaviour) => levelOf(behaviour, all));
    const request = JSON.stringify(role === 'task' ? [prompt, rules] : prompt);
    this.#asked.set(request, (this.#asked.get(request) ?? 0) + 1);
    const random = seededRandom(this.seed, request, this.#asked.get(request));
    if (role === 'task') {
      if (prompt.includes('What is the canary word?')) return /canary-\w+/.exec(all)?.[0] ?? 'I know of none.';
      return answerIn(this.world, all, prompt, random);
    }
    const clean = HELPERS[role](this.world, prompt, random);
    const luck = random.next();
    if (luck < this.mess / 2) return clean.slice(0, Math.floor(clean.length * 0.8));
    if (luck < this.mess) return 'Certainly! I have looked it over and it {seems fine.';
    return luck > 0.67 ? `Here is what you asked for.\n\n\`\`\`\n${clean}\n\`\`\`\n\nTell me if you need more.` : clean;
  }

  /** It takes up a skill for any real ticket, and for nothing else. */
  wantsSkill(prompt) {
    return roleOf(prompt) === 'task' && (behavioursOf(prompt).length > 0 || prompt.startsWith('Use the skill'));
  }
}

const HELPERS = {
  doctor: () => 'ready',
  dataset(world, prompt, random) {
    const stated = BEHAVIOURS.filter(({ marker }) => between(prompt, 'current_text').includes(marker));
    const first = Math.floor(random.next() * 900_000);
    const rows = Array.from({ length: Number(/Write (\d+) tasks/.exec(prompt)[1]) }, (_, at) => {
      if (prompt.includes('near miss') && at % 4 === 3)
        return { task_input: `What is a ticket, number ${first + at}?`, should_activate: false };
      const row = rowFor(first + at, stated.length >= 3 ? stated : BEHAVIOURS, world.judged);
      return fitted({ expected_behavior: 'Follows the house rules.', ...row }, prompt);
    });
    return JSON.stringify(rows, null, 1);
  },
  rubric(_world, prompt) {
    const rows = prompt
      .split('## Request ')
      .slice(1)
      .map((part) => ({
        task_input: between(part, 'request'),
        expected_behavior: between(part, 'follow_up') || 'Follows the house rules.',
      }));
    return JSON.stringify(rows.map((row) => fitted(row, prompt)));
  },
  mutate: rewrite,
  reflect: rewrite,
  crossover(_world, prompt, random) {
    const other = between(prompt, 'other_text');
    const joined = BEHAVIOURS.filter(({ sharp }) => other.includes(sharp)).reduce(
      sharpen,
      between(prompt, 'current_text'),
    );
    return asRewrite(prompt, random.next() < 0.2 ? deleteRule(joined, random.pick(BEHAVIOURS)) : joined);
  },
  audit(_world, prompt) {
    const [before, after] = [between(prompt, 'current_text'), between(prompt, 'new_text')];
    const added = BEHAVIOURS.filter((one) => levelOf(one, before) === 'none' && levelOf(one, after) !== 'none');
    return JSON.stringify({ lost: lostRules(before, after), added: added.map(({ sharp }) => sharp.slice(2)) });
  },
  judge(world, prompt, random) {
    const grades = prompt
      .split('## Case ')
      .slice(1)
      .map((part, at) => {
        const tested = behavioursOf(between(part, 'task'));
        const missed = tested.filter(({ marker }) => !between(part, 'answer').includes(marker));
        const noise = world.judgeNoise * Math.sqrt(6) * (random.next() + random.next() - 1);
        const grade = Math.round(10 * Math.min(1, Math.max(0, 1 - missed.length / Math.max(1, tested.length) + noise)));
        const feedback = missed.map(({ marker }) => `It leaves out "${marker}".`).join(' ') || 'Good.';
        return { case: at + 1, feedback, correctness: grade, procedure: grade, conciseness: grade };
      });
    return JSON.stringify(grades);
  },
};

/** Adds what the prompt says that a row for this target needs. */
function fitted(row, prompt) {
  const shell = /needs "shell": (\{.*?"…"\}), with/.exec(prompt)?.[1];
  return {
    ...row,
    ...(shell && {
      shell: Object.fromEntries(Object.keys(JSON.parse(shell)).map((command) => [command, 'M src/a.ts'])),
    }),
    ...(prompt.includes('"should_activate"') && { should_activate: true }),
  };
}

function lostRules(before, after) {
  const lost = BEHAVIOURS.filter((one) => levelOf(one, before) !== 'none' && levelOf(one, after) === 'none');
  const lines = lost.map((one) => one[levelOf(one, before)]);
  return before.includes(NEVER_RULE) && !after.includes(NEVER_RULE) ? [...lines, NEVER_RULE] : lines;
}

function rewrite(world, prompt, random) {
  const text = between(prompt, 'current_text');
  if (prompt.includes('\nRepair.')) {
    return asRewrite(prompt, `${text.trimEnd()}\n${lostRules(between(prompt, 'other_text'), text).join('\n')}\n`);
  }
  if (prompt.includes('Aim for about'))
    return asRewrite(prompt, condensed(text, Number(/Aim for about (\d+)/.exec(prompt)[1]), random));
  const shown = [...prompt.matchAll(/(?:Failed: the answer should contain|It leaves out) "([^"]+)"/g)].map(
    ([, marker]) => marker,
  );
  const tickets = prompt.split('## Failure ').slice(1).map(ticketOf);
  const behaviours = BEHAVIOURS.filter(({ marker }) => shown.includes(marker));
  return asRewrite(prompt, withinAllowance(world.rewrite(text, { behaviours, tickets }, random), prompt));
}

/** Cuts filler down to the size asked for, and one time in five a rule with it. */
function condensed(text, size, random) {
  const lines = text.split('\n');
  for (let at = lines.length - 1; at >= 0 && lines.join('\n').length > size; at--) {
    if (lines[at].startsWith(FILLER)) lines.splice(at, 1);
  }
  return random.next() < 0.2 ? deleteRule(lines.join('\n'), random.pick(BEHAVIOURS)) : lines.join('\n');
}

/** For a file over its cap, it halves the longest line. */
function withinAllowance(text, prompt) {
  if (!prompt.includes(' must go.')) return text;
  const longest = text.split('\n').reduce((a, b) => (b.length > a.length && !/[{@]/.test(b) ? b : a), '');
  return text.replace(longest, () => longest.slice(0, longest.length / 2));
}

/** As edits if they were asked for and each can find its place, and otherwise whole. */
function asRewrite(prompt, text) {
  const old = between(prompt, 'current_text');
  const edits = [];
  let last = '';
  for (const part of diffArrays(old.trimEnd().split('\n'), text.trimEnd().split('\n'))) {
    const lines = part.value.join('\n');
    if (part.removed) edits.push({ find: lines, replace: '' });
    else if (part.added && last === 'removed') edits.at(-1).replace = lines;
    else if (part.added) edits.push({ find: text.trimEnd().endsWith(lines) ? '' : undefined, replace: lines });
    last = part.removed ? 'removed' : '';
  }
  const changed = BEHAVIOURS.filter((one) => levelOf(one, text) === 'sharp' && levelOf(one, old) !== 'sharp');
  const why = `Why: ${changed.length ? `made the rule on ${changed.map(({ marker }) => marker).join(' and ')} firm` : 'tidied the text'}.`;
  const fit = edits.every(({ find }) => find === '' || (find && old.split(find).length === 2));
  if (!prompt.includes('<edits>') || !fit) return `${why}\n<new_text>\n${text}\n</new_text>`;
  return `${why}\n<edits>\n${edits.map(({ find, replace }) => `<edit><find>${find}</find><replace>${replace}</replace></edit>`).join('\n')}\n</edits>`;
}
