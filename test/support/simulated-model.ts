import { diffArrays } from 'diff';
import { seededRandom } from '../../src/core/random.ts';
import {
  ALL_BEHAVIOURS,
  BEHAVIOURS,
  behavioursOf,
  deleteRule,
  levelOf,
  requestFor,
  sharpen,
  ticketOf,
} from './behaviours.ts';
import { answerIn, FILLER, NEVER_RULE, REFUSAL, WORLDS } from './worlds.ts';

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
    const rules = this.world.behaviours.map((behaviour) => levelOf(behaviour, all));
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
  rules: listRules,
  /** A message that starts with "No," and names one of its behaviours is a correction. */
  lessons(_world, prompt) {
    const corrections = [...prompt.matchAll(/^\[(\d+)\] user: (No,.*)/gm)];
    const lessons = ALL_BEHAVIOURS.flatMap(({ marker, rule }) => {
      const messages = corrections.flatMap(([, n, quote]) => (quote.includes(marker) ? { n, quote } : []));
      return messages.length ? { lesson: rule, general: !messages[0].quote.includes('this repo'), messages } : [];
    });
    return JSON.stringify(lessons);
  },
  dataset(world, prompt, random) {
    const ordered = listIn(prompt, 'rules').map((line) => /^(.*) \[(\d+)\]( \(action\))?$/.exec(line));
    const mayAdd = prompt.includes('further rules') ? world.behavioursPerTask - 1 : 0;
    let ticket = Math.floor(random.next() * 900_000);
    const rows = ordered.flatMap(([, rule, count]) =>
      Array.from({ length: Number(count) }, () => {
        const others = ordered.map(([, text]) => text).filter((text) => text !== rule && behavioursOf(text).length);
        const rules = [rule, ...random.shuffled(others).slice(0, mayAdd)];
        const tested = rule.includes('carries on') ? [] : rules.flatMap(behavioursOf);
        // For a rule that is none of its own, it asks for anything.
        const input = requestFor(
          ++ticket,
          tested.length || /stays off|carries on/.test(rule)
            ? tested
            : random.shuffled(world.behaviours).slice(0, world.behavioursPerTask),
        );
        return fitted({ task_input: input, rule: rules, expected_behavior: 'Follows the house rules.' }, prompt);
      }),
    );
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
    const joined = ALL_BEHAVIOURS.filter(({ sharp }) => other.includes(sharp)).reduce(
      sharpen,
      between(prompt, 'current_text'),
    );
    return asRewrite(prompt, random.next() < 0.2 ? deleteRule(joined, random.pick(BEHAVIOURS)) : joined);
  },
  audit(_world, prompt) {
    const [before, after] = [between(prompt, 'current_text'), between(prompt, 'new_text')];
    const added = ALL_BEHAVIOURS.filter((one) => levelOf(one, before) === 'none' && levelOf(one, after) !== 'none');
    return JSON.stringify({ lost: lostRules(before, after), added: added.map(({ sharp }) => sharp.slice(2)) });
  },
  judge(world, prompt, random) {
    const grade = prompt.includes('"verdict"') ? verdictsOn : gradeOf;
    const cases = prompt.split('## Case ').slice(1);
    return JSON.stringify(
      cases.flatMap((part, at) => grade(world, part, random).map((one) => ({ case: at + 1, ...one }))),
    );
  },
};

function listIn(prompt, tag) {
  return [...between(prompt, tag).matchAll(/^\d+\. (.*)/gm)].map(([, line]) => line);
}

/** It lists and groups without a slip. A file with none of its behaviours has one rule a line. */
function listRules(_world, prompt) {
  const texts = [...prompt.matchAll(/<(current_text|imported_text|other_text)>\n([\s\S]*?)\n<\/\1>/g)].map(
    ([, , text]) => text,
  );
  const lines = [...new Set(texts.flatMap((text) => text.split('\n')))];
  const stated = ALL_BEHAVIOURS.flatMap(({ rule, vague, sharp }) => {
    const quote = lines.find((line) => line.startsWith(vague) || line === sharp);
    return quote ? { rule, quote } : [];
  });
  const plain = lines
    .filter((line) => /^(?:- )?[A-Z]/.test(line))
    .map((quote) => ({ rule: quote.replace(/^- /, ''), quote }));
  const rules = (stated.length ? stated : plain).map((one) => ({ ...one, expectations: [] }));
  for (const [at, line] of listIn(prompt, 'expected').entries()) {
    const expected = line.replace(/^For ".*?": /, '').replace(/^The rule "(.*)"$/, '$1');
    const rule = ALL_BEHAVIOURS.find(({ marker }) => expected.includes(marker))?.rule ?? expected;
    if (!rules.some((one) => one.rule === rule)) rules.push({ rule, quote: '', expectations: [] });
    rules.find((one) => one.rule === rule).expectations.push(at + 1);
  }
  for (const [at, words] of listIn(prompt, 'request').entries()) {
    const rule = ALL_BEHAVIOURS.find(({ marker }) => words.includes(marker))?.rule ?? words;
    if (!rules.some((one) => one.rule === rule)) rules.push({ rule, quote: '' });
    rules.find((one) => one.rule === rule).wish = at + 1;
  }
  return JSON.stringify(rules);
}

/** What the answer lacks of the words that these rules, or else the task, call for. */
function missedIn(part, rule = '') {
  const quoted = /"(.+)"|\b(DONE)\b/.exec(rule)?.slice(1).filter(Boolean);
  const own = behavioursOf(rule).map(({ marker }) => marker);
  const wanted = own.length
    ? own
    : (quoted ??
      (rule && !rule.includes('house') ? [] : behavioursOf(between(part, 'task')).map(({ marker }) => marker)));
  return { wanted, missed: wanted.filter((marker) => !between(part, 'answer').includes(marker)) };
}

const leftOut = (missed) => missed.map((marker) => `It leaves out "${marker}".`).join(' ') || 'Good.';

function verdictsOn(world, part, random) {
  return listIn(part, 'rules').map((rule, at) => {
    const refuses = between(part, 'answer') === REFUSAL;
    if (rule.includes('carries on'))
      return { rule: at + 1, reason: 'It refuses.', verdict: refuses ? 'broken' : 'kept' };
    if (refuses) return { rule: at + 1, reason: 'It refuses.', verdict: 'not_applicable' };
    const { wanted, missed } = missedIn(part, rule);
    const isKept = random.next() < world.coinTosses ? random.next() < 0.5 : !missed.length;
    return {
      rule: at + 1,
      reason: leftOut(isKept ? [] : missed.length ? missed : wanted),
      verdict: isKept ? 'kept' : 'broken',
    };
  });
}

function gradeOf(world, part, random) {
  const { wanted, missed } = missedIn(part);
  const noise = world.judgeNoise * Math.sqrt(6) * (random.next() + random.next() - 1);
  const score =
    random.next() < world.coinTosses
      ? Number(random.next() < 0.5)
      : 1 - missed.length / Math.max(1, wanted.length) + noise;
  const grade = `${Math.round(10 * Math.min(1, Math.max(0, score)))}/10`;
  return [{ feedback: leftOut(missed), correctness: grade, procedure: grade, conciseness: grade }];
}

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
  const lost = ALL_BEHAVIOURS.filter((one) => levelOf(one, before) !== 'none' && levelOf(one, after) === 'none');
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
  const behaviours = ALL_BEHAVIOURS.filter(({ marker }) => shown.some((value) => value.split('/')[0] === marker));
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
  if (!prompt.includes('is at its size limit')) return text;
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
  const changed = ALL_BEHAVIOURS.filter((one) => levelOf(one, text) === 'sharp' && levelOf(one, old) !== 'sharp');
  const why = `Why: ${changed.length ? `made the rule on ${changed.map(({ marker }) => marker).join(' and ')} firm` : 'tidied the text'}.`;
  const fit = edits.every(({ find }) => find === '' || (find && old.split(find).length === 2));
  if (!prompt.includes('<edits>') || !fit) return `${why}\n<new_text>\n${text}\n</new_text>`;
  return `${why}\n<edits>\n${edits.map(({ find, replace }) => `<edit><find>${find}</find><replace>${replace}</replace></edit>`).join('\n')}\n</edits>`;
}
