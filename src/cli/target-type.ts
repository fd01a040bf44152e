import { InputError } from '../core/errors.ts';
import { TARGET_KINDS } from '../targets/load.ts';

export function checkType<T extends string | undefined>(type: T): T {
  const types = TARGET_KINDS.map((kind) => kind.type).sort();
  if (type === undefined || types.includes(type)) return type;
  throw new InputError(`--type ${type} is unknown. Use one of: ${types.join(', ')}.`);
}
