// A scripted mutator: reverses one stretch of the route, chosen by the step's seed.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';

const route = readFileSync('route.txt', 'utf8').trim().split(/\s+/);
const [first, second] = createHash('sha256').update(process.env.GEMINI_EVOLVE_SEED).digest();
const start = first % (route.length - 1);
const length = 2 + (second % (route.length - start - 1));
route.splice(start, 0, ...route.splice(start, length).reverse());
writeFileSync('route.txt', `${route.join('\n')}\n`);
