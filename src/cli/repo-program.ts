import type { Command } from 'commander';
import { declare, exitingWith } from './declare.ts';
import { collect, seconds, text, wholeNumber } from './values.ts';

export function declareRepo(program: Command): void {
  declare(
    program,
    'repo [folder]',
    'evolve a git repository against a score',
    'repo --mutate ./mutate.sh --evaluate ./bench.sh --data ../runs.json --iterations 50',
  )
    .requiredOption('--mutate <command>', 'changes the files of a checkout', text)
    .requiredOption('--evaluate <command>', 'prints the score as its last line', text)
    .requiredOption('--data <file>', 'holds the commits and scores; an existing one is resumed', text)
    .option('--minimize', 'a lower score is better')
    .option('--protect <glob>', 'reject a step that changes these files; repeatable', collect)
    .option('--selection <name>', 'rank, tournament or best', 'rank')
    .option('--jobs <n>', 'steps at once; more than one disturbs timing scores', wholeNumber(1, 64), 1)
    .option('--iterations <n>', 'stop after this many steps (none: until Ctrl-C)', wholeNumber(0, 1e9))
    .option('--max-time <time>', 'stop after this long, as in 90s, 10m or 6h', seconds(0.1))
    .option('--timeout <seconds>', 'for one command', seconds(0.1), 3600)
    .option('--seed <n>', 'for the choice of bases (a new one each run)', wholeNumber(0, 2 ** 32))
    .option('--branch <name>', 'create this branch at the winner', text)
    .option('--json', 'print only the result, as JSON')
    .action(exitingWith(async (folder, flags) => (await import('./commands/repo.ts')).run(folder, flags)));
}
