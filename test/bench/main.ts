import { cpus } from 'node:os';

const SECTIONS = ['search', 'gates', 'faults', 'speed', 'features', 'lint', 'repo'];
const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !SECTIONS.includes(name));
if (unknown) throw new Error(`There is no section "${unknown}". Use ${SECTIONS.join(', ')}.`);

console.log(`Every model in these figures is SIMULATED. Node ${process.version}, ${cpus().length} cores.`);
for (const name of chosen.length ? chosen : SECTIONS) {
  console.log(`\n== ${name}`);
  await (await import(`./${name}.ts`)).run();
}
